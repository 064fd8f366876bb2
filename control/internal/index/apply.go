package index

import (
	"github.com/cockroachdb/pebble/v2"

	"stride/internal/ledger"
	"stride/link"
	"stride/replication"
)

// Apply takes a batch from the follower into the index.
func (x *Index) Apply(b *replication.Batch) error {
	update, err := ledger.NewUpdate(x.db, b.KV)
	if err != nil {
		return err
	}
	defer update.Close()
	issued := map[tally]uint64{}
	for i := range b.Records {
		r := &b.Records[i]
		previous, err := update.Put(r)
		switch {
		case err != nil:
			return err
		case !r.Supersedes(previous.Version):
			b.CountIgnored()
		case r.Kind == link.KindLink:
			before, after := EntryOf(&previous), EntryOf(r)
			reindex(b.KV, &before, &after)
			b.CountLinks(counts(&after) - counts(&before))
			noteIssued(issued, b.Partition, &after)
		}
	}
	return x.commitCounters(b.KV, issued, b.Commit)
}

// reindex cannot fail: writes to a batch without an index only append to memory.
func reindex(batch *pebble.Batch, before, after *Entry) {
	eachKey(before, func(key []byte) { _ = batch.Delete(key, nil) })
	eachKey(after, func(key []byte) { _ = batch.Set(key, nil, nil) })
}

func counts(e *Entry) int {
	if e.Version > 0 && !e.Deleted {
		return 1
	}
	return 0
}

// indexUnread indexes the links that have become readable through an upgrade.
func (x *Index) indexUnread() error {
	return x.db.Scan([]byte{'u'}, nil, func(key, _ []byte) (bool, error) {
		after, err := x.Get(string(key[1:]))
		if err != nil || after.Unreadable != nil {
			return true, err
		}
		batch := x.db.NewBatch()
		defer batch.Close()
		before := after
		before.Unreadable = link.ErrNewerFormat
		reindex(batch, &before, &after)
		return true, batch.Commit(pebble.NoSync)
	})
}
