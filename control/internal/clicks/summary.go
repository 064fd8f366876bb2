package clicks

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	"stride/link"
)

// Totals are visits by people and by bots.
type Totals struct{ Clicks, Bots int64 }

func (t *Totals) add(more Totals) { t.Clicks, t.Bots = t.Clicks+more.Clicks, t.Bots+more.Bots }

// Count is one line of a breakdown.
type Count struct {
	Name   string
	Clicks int64
}

// Breakdown splits clicks by a name. Its lines add up to the clicks.
type Breakdown []Count

// The most lines of a breakdown: of one link's referrers, and of all others.
const (
	maxLinkReferrers = 100
	maxLines         = 1000
)

// add makes room in a full breakdown by moving its smaller half to link.Other.
func (b *Breakdown) add(name string, clicks int64, limit int) {
	for i := range *b {
		if (*b)[i].Name == name {
			(*b)[i].Clicks += clicks
			return
		}
	}
	if *b = append(*b, Count{name, clicks}); len(*b) <= limit {
		return
	}
	b.Sort()
	rest := int64(0)
	for _, line := range (*b)[limit/2:] {
		rest += line.Clicks
	}
	*b = (*b)[:limit/2]
	b.add(link.Other, rest, limit)
}

// Sort puts the largest line first.
func (b Breakdown) Sort() {
	slices.SortFunc(b, func(x, y Count) int { return cmp.Or(cmp.Compare(y.Clicks, x.Clicks), strings.Compare(x.Name, y.Name)) })
}

// Summary is all the visits to one link, or to several.
type Summary struct {
	Totals
	// Dropped is kept only for All.
	Dropped                                          int64
	Referrers, Countries, Devices, Browsers, Regions Breakdown
}

func (s *Summary) breakdowns() [5]*Breakdown {
	return [...]*Breakdown{&s.Referrers, &s.Countries, &s.Devices, &s.Browsers, &s.Regions}
}

func (s *Summary) count(group *link.Group, region string, visits int64, maxReferrers int) {
	if group.Bot {
		s.Bots += visits
		return
	}
	s.Clicks += visits
	s.Referrers.add(group.Referrer, visits, maxReferrers)
	s.Countries.add(group.Country, visits, maxLines)
	s.Devices.add(group.Device, visits, maxLines)
	s.Browsers.add(group.Browser, visits, maxLines)
	s.Regions.add(region, visits, maxLines)
}

// Add takes in the visits of another summary.
func (s *Summary) Add(other *Summary) {
	s.add(other.Totals)
	for i, breakdown := range other.breakdowns() {
		for _, line := range *breakdown {
			s.breakdowns()[i].add(line.Name, line.Clicks, maxLines)
		}
	}
}

// Values are made of uvarints:
//
//	totals     clicks | bots
//	breakdown  lines | for each: length | name | clicks
//	summary    totals | dropped | five breakdowns

func appendNumber[T int | int64](buf []byte, n T) []byte { return binary.AppendUvarint(buf, uint64(n)) }

func (t Totals) appendTo(buf []byte) []byte { return appendNumber(appendNumber(buf, t.Clicks), t.Bots) }

func (b Breakdown) appendTo(buf []byte) []byte {
	buf = appendNumber(buf, len(b))
	for _, line := range b {
		buf = appendNumber(append(appendNumber(buf, len(line.Name)), line.Name...), line.Clicks)
	}
	return buf
}

func (s *Summary) appendTo(buf []byte) []byte {
	buf = appendNumber(s.Totals.appendTo(buf), s.Dropped)
	for _, breakdown := range s.breakdowns() {
		buf = breakdown.appendTo(buf)
	}
	return buf
}

var errDamaged = errors.New("a count is damaged")

// reader gives zeros after its first error.
type reader struct {
	rest []byte
	err  error
}

func (r *reader) number() int64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || int64(n) < 0 {
		r.rest, r.err = nil, errDamaged
		return 0
	}
	r.rest = r.rest[size:]
	return int64(n)
}

// length reads a count of things that each take a byte or more.
func (r *reader) length() int {
	if n := r.number(); n <= int64(len(r.rest)) {
		return int(n)
	}
	r.rest, r.err = nil, errDamaged
	return 0
}

func (r *reader) totals() Totals { return Totals{r.number(), r.number()} }

func (r *reader) breakdown() Breakdown {
	b := make(Breakdown, r.length())
	for i := range b {
		size := r.length()
		b[i].Name, r.rest = string(r.rest[:size]), r.rest[size:]
		b[i].Clicks = r.number()
	}
	return b
}

func (r *reader) summary() (s Summary) {
	s.Totals, s.Dropped = r.totals(), r.number()
	for _, breakdown := range s.breakdowns() {
		*breakdown = r.breakdown()
	}
	return s
}
