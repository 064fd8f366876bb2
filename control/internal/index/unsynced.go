package index

import (
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2"

	"stride/link"
)

// unsynced counts the edits and deletes that are being committed, by a hash of their names.
// Pebble shows a change before it is synced, and a crash would then turn back what a request saw.
type unsynced [1024]atomic.Int32

func (u *unsynced) of(r *link.Record) *atomic.Int32 {
	return &u[xxhash.Sum64String(r.Name)%uint64(len(u))]
}

func (u *unsynced) add(records []*link.Record, delta int32) {
	for _, r := range records {
		if r.Version > 1 {
			u.of(r).Add(delta)
		}
	}
}

// durable passes on the result of a read, once the record would outlast a crash.
func (x *Index) durable(r link.Record, err error) (link.Record, error) {
	if err == nil && r.Version > 1 && x.unsynced.of(&r).Load() > 0 {
		err = x.db.LogData(nil, pebble.Sync)
	}
	return r, err
}
