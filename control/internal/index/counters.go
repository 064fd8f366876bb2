package index

import (
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"stride/control/internal/issuer"
	"stride/link"
)

// tally is one issuer's count within one partition. Partitions are applied concurrently, so each
// writes keys of its own.
type tally struct {
	partition int
	counter   link.Counter
}

func (t tally) key() []byte {
	key := binary.BigEndian.AppendUint16([]byte{'n'}, uint16(t.partition))
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key, t.counter.Stride), t.counter.Issuer)
}

func (x *Index) loadCounters() error {
	return x.db.Scan([]byte{'n'}, nil, func(key, value []byte) (bool, error) {
		if len(key) != 19 || len(value) != 8 {
			return false, errors.New("a counter in the store is damaged")
		}
		counter := link.Counter{Stride: binary.BigEndian.Uint64(key[3:]), Issuer: binary.BigEndian.Uint64(key[11:])}
		x.highest[tally{int(binary.BigEndian.Uint16(key[1:])), counter}] = binary.BigEndian.Uint64(value)
		return true, nil
	})
}

func noteIssued(issued map[tally]uint64, partition int, e *Entry) {
	if number, ok := e.Number(e.Code); ok {
		t := tally{partition, e.Counter}
		issued[t] = max(issued[t], number)
	}
}

// commitCounters adds the counters that rose to a batch, and commits it.
func (x *Index) commitCounters(batch *pebble.Batch, issued map[tally]uint64, commit func() error) error {
	x.mu.Lock()
	for t, number := range issued {
		if known, ok := x.highest[t]; ok && known >= number {
			delete(issued, t)
		} else {
			_ = batch.Set(t.key(), binary.BigEndian.AppendUint64(nil, number), nil)
		}
	}
	x.mu.Unlock()
	if err := commit(); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for t, number := range issued {
		x.highest[t] = number
	}
	return nil
}

// Highest returns what each issuer has issued so far.
func (x *Index) Highest() issuer.Highest {
	x.mu.Lock()
	defer x.mu.Unlock()
	highest := issuer.Highest{}
	for t, number := range x.highest {
		highest[t.counter] = max(highest[t.counter], number)
	}
	return highest
}
