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
type View struct {
	index  *Index
	prober *kv.Prober
}

// View returns a View, which the caller must close.
func (x *Index) View() (View, error) {
	prober, err := x.db.NewProber()
	return View{x, prober}, err
}

// Close releases the view.
func (v View) Close() { v.prober.Close() }

// Get returns a link's current version.
func (v View) Get(name string) (Entry, error) {
	r, err := v.index.durable(ledger.Probe(v.prober, link.KindLink, name, false))
	return EntryOf(&r), err
}

// Free reports whether a counted code is unclaimed. It is fastest for codes in ascending order.
func (v View) Free(name string) (bool, error) {
	r, err := ledger.Probe(v.prober, link.KindLink, name, true)
	return r.Version == 0, err
}

// Oldest returns the name of the first link in a set, or "" if it is empty.
func (v View) Oldest(set Set) (string, error) {
	place, found, err := v.prober.First(append(v.prober.Key(), set.Prefix()...))
	if !found {
		return "", err
	}
	return nameAt(place), nil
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
		set := setOf(targetGroup(q.Target), 0)
		prefix = set.Prefix()
	}
	bounds := &pebble.IterOptions{LowerBound: prefix, UpperBound: kv.PrefixEnd(prefix)}
	if q.Before != nil {
		bounds.UpperBound = append(bytes.Clone(prefix), q.Before...)
	}
	iter, err := x.db.NewIter(bounds)
	if err != nil {
		return page, err
	}
	defer func() { err = errors.Join(err, x.db.ExplainRead(iter.Close())) }()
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
