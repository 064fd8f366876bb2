package clicks

import (
	"maps"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"stride/link"
)

// Update gathers the clicks of one batch of the log. There may be only one at a time.
type Update struct {
	store     *Store
	summaries map[string]*Summary
	hours     map[linkHour]Totals // to be added to those stored
	limited   map[string]bool
}

type linkHour struct {
	name string
	hour int64 // Unix time
}

// NewUpdate returns an empty Update.
func (s *Store) NewUpdate() *Update {
	return &Update{store: s, summaries: map[string]*Summary{}, hours: map[linkHour]Totals{}, limited: map[string]bool{}}
}

// Add takes in the clicks of a report, unless they are malformed.
func (u *Update) Add(report *link.Report) error {
	c := report.Clicks
	if c == nil || !c.Valid() || len(report.Region) > 512 {
		return nil
	}
	byGroup := make([]int64, len(c.Groups))
	for _, l := range c.Links {
		if err := u.count(report, l.Name, l.Counts, maxLinkReferrers); err != nil {
			return err
		}
		for pair := range slices.Chunk(l.Counts, 2) {
			byGroup[pair[0]] += pair[1]
		}
		if l.Limited {
			u.limited[l.Name] = true
		}
	}
	var overall []int64
	for group, visits := range byGroup {
		if visits > 0 {
			overall = append(overall, int64(group), visits)
		}
	}
	if err := u.count(report, All, overall, maxLines); err != nil {
		return err
	}
	u.summaries[All].Dropped += c.Dropped
	return nil
}

func (u *Update) count(report *link.Report, name string, counts []int64, maxReferrers int) error {
	s := u.summaries[name]
	if s == nil {
		stored, err := u.store.Summary(name)
		if err != nil {
			return err
		}
		s, u.summaries[name] = &stored, &stored
	}
	before := s.Totals
	for pair := range slices.Chunk(counts, 2) {
		s.count(&report.Clicks.Groups[pair[0]], report.Region, pair[1], maxReferrers)
	}
	if s.Totals != before {
		at := linkHour{name, report.Clicks.Hour.Unix() / 3600 * 3600}
		added := u.hours[at]
		added.add(Totals{s.Clicks - before.Clicks, s.Bots - before.Bots})
		u.hours[at] = added
	}
	return nil
}

// Commit adds the changes to a batch, and calls commit.
func (u *Update) Commit(batch *pebble.Batch, commit func() error) error {
	if len(u.summaries) == 0 {
		return commit()
	}
	var buf []byte
	for name, s := range u.summaries {
		buf = s.appendTo(buf[:0])
		_ = batch.Set(summaryKey(name), buf, nil) // only appends to memory
	}
	for at, added := range u.hours {
		key := hourKey(at.name, time.Unix(at.hour, 0))
		totals, err := read(u.store, key, (*reader).totals)
		if err != nil {
			return err
		}
		totals.add(added)
		_ = batch.Set(key, totals.appendTo(buf[:0]), nil)
	}
	top, err := u.top()
	if err != nil {
		return err
	}
	_ = batch.Set([]byte(topKey), top.appendTo(nil), nil)
	if err := commit(); err != nil {
		return err
	}
	u.announce()
	return nil
}

// top is exact: counts only grow, so a link can enter the list only when it is visited.
func (u *Update) top() (Breakdown, error) {
	top, err := u.store.Top()
	top = slices.DeleteFunc(top, func(line Count) bool { return u.summaries[line.Name] != nil })
	for name, s := range u.summaries {
		if name != All && s.Clicks > 0 {
			top = append(top, Count{name, s.Clicks})
		}
	}
	top.Sort()
	return top[:min(len(top), MaxTop)], err
}

func (u *Update) announce() {
	if len(u.limited) == 0 {
		return
	}
	u.store.mu.Lock()
	defer u.store.mu.Unlock()
	maps.Copy(u.limited, u.store.limited)
	u.store.limited = u.limited
	select {
	case u.store.news <- struct{}{}:
	default:
	}
}
