package kv

import (
	"bytes"
	"crypto/sha256"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// A grouped key is '#', 15 bytes of hash, and a suffix that orders it within its group.
// Bloom filters are built on the group, so finding a group empty seldom reads a block.
const groupBytes = 16

// Group is the common start of the keys that belong to one subject.
type Group [groupBytes]byte

// GroupOf returns the group of a subject. No part but the last may hold a zero byte.
func GroupOf(class byte, parts ...string) Group {
	text := append(make([]byte, 0, 256), class)
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	group := Group{'#'}
	copy(group[1:], sum[:])
	return group
}

func comparer() *pebble.Comparer {
	c := *pebble.DefaultComparer
	c.Name = "stride.1"
	c.Compare, c.Equal = bytes.Compare, bytes.Equal
	c.Split = func(key []byte) int {
		if len(key) > groupBytes && key[0] == '#' {
			return groupBytes
		}
		return len(key)
	}
	return &c
}

// Prober looks up keys and groups that are likely absent. Unlike Read it uses the bloom filters
// of the lowest level, where most data lies. It sees the store as it was when it was made, and
// serves one goroutine.
type Prober struct {
	db   *DB
	iter *pebble.Iterator
}

// NewProber returns a Prober, which the caller must close.
func (db *DB) NewProber() (*Prober, error) {
	iter, err := db.NewIter(&pebble.IterOptions{UseL6Filters: true})
	return &Prober{db, iter}, db.explainRead(err)
}

// Get returns the value of an ungrouped key, valid until the next call.
func (p *Prober) Get(key []byte) (value []byte, found bool, err error) {
	if !p.iter.SeekPrefixGE(key) {
		return nil, false, p.db.explainRead(p.iter.Error())
	}
	value, err = p.iter.ValueAndErr()
	return value, err == nil, p.db.explainRead(err)
}

// ScanGroup visits a group's keys in order.
func (p *Prober) ScanGroup(group Group, visit Visitor) (err error) {
	for more := p.iter.SeekPrefixGE(group[:]); more; more = p.iter.Next() {
		if more, err = visit(p.iter.Key(), p.iter.Value()); !more || err != nil {
			break
		}
	}
	return errors.Join(err, p.db.explainRead(p.iter.Error()))
}

// Close releases the Prober. Any error was returned by the call that met it.
func (p *Prober) Close() { _ = p.iter.Close() }
