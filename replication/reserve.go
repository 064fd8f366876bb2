package replication

import (
	"errors"
	"math/bits"

	"stride/internal/ledger"
	"stride/link"
)

// reserveAhead adds an erased link that lies skip numbers ahead of every issuer. The records
// depend only on their input, so that a restore can be repeated.
func reserveAhead(into *scratch, highest map[link.Counter]uint64, skip uint64) error {
	// A stride that is not in use holds back every issuer of every other stride, also one that had
	// issued nothing when the backup was taken. This one is above any that a control accepts.
	const unusedStride = 1<<20 + 1
	var top, widest uint64
	for counter, number := range highest {
		top = max(top, number)
		if counter.Stride != unusedStride {
			widest = max(widest, counter.Stride)
		}
	}
	overflow, distance := bits.Mul64(skip, max(widest, 1))
	number, carry := bits.Add64(top, distance, 0)
	if overflow != 0 || carry != 0 {
		return errors.New("skipping that many numbers leaves none; lower --skip-numbers")
	}
	for ; ; number++ {
		holder, err := ledger.Current(into.DB, link.KindLink, link.Encode(number))
		if err != nil {
			return err
		}
		if holder.Version == 0 {
			break
		}
	}
	counter := link.Counter{Issuer: number % unusedStride, Stride: unusedStride}
	record, err := link.NewRecord(link.Encode(number), 1, &link.Link{Counter: counter, Deleted: true, Erased: true})
	if err != nil {
		return err
	}
	record.WriteID = "reserved"
	if record, err = record.WithoutContent(); err != nil {
		return err
	}
	return into.put([]link.Record{record})
}
