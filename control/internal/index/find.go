package index

import (
	"bytes"
	"errors"

	"github.com/cockroachdb/pebble/v2"

	"stride/internal/kv"
	"stride/internal/ledger"
	"stride/link"
)

// View is the index at one moment, for the lookups that precede a create. It serves one goroutine.
type View struct{ prober *kv.Prober }

// View returns a View, which the caller must close.
func (x *Index) View() (View, error) {
	prober, err := x.db.NewProber()
	return View{prober}, err
}

// Close releases the view.
func (v View) Close() { v.prober.Close() }

// Get returns a link's current version.
func (v View) Get(name string) (Entry, error) {
	r, err := ledger.Probe(v.prober, link.KindLink, name)
	return EntryOf(&r), err
}

// Oldest returns the first link of a group. Its version is 0 if the group is empty.
func (v View) Oldest(group kv.Group) (Entry, error) {
	name := ""
	err := v.prober.ScanGroup(group, func(key, _ []byte) (bool, error) {
		name = nameAt(key[len(group):])
		return false, nil
	})
	if err != nil || name == "" {
		return Entry{}, err
	}
	return v.Get(name)
}

// Query selects live links.
type Query struct {
	Target string
	Limit  int
	// Before is the Next of the previous page.
	Before []byte
}

// Page is one page of a listing, newest first.
type Page struct {
	Entries []Entry
	// Next is set if there may be more. It is a place, so links made or deleted since do not move it.
	Next []byte
}

// List returns a page of the links that match.
func (x *Index) List(q Query) (page Page, err error) {
	prefix := []byte{'t'}
	if q.Target != "" {
		group := TargetGroup(q.Target)
		prefix = group[:]
	}
	bounds := &pebble.IterOptions{LowerBound: prefix, UpperBound: kv.PrefixEnd(prefix)}
	if q.Before != nil {
		bounds.UpperBound = append(bytes.Clone(prefix), q.Before...)
	}
	iter, err := x.db.NewIter(bounds)
	if err != nil {
		return page, err
	}
	defer func() { err = errors.Join(err, iter.Close()) }()
	var place []byte
	for more := iter.Last(); more; more = iter.Prev() {
		if len(page.Entries) == q.Limit {
			page.Next = place
			break
		}
		place = bytes.Clone(iter.Key()[len(prefix):])
		e, err := x.Get(nameAt(place))
		if err != nil {
			return page, err
		}
		if e.Live() && (q.Target == "" || e.URL == q.Target) { // it may have changed since the scan began
			page.Entries = append(page.Entries, e)
		}
	}
	return page, nil
}
