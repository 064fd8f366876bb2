package service

import (
	"context"
	"errors"
	"time"

	"stride/control/internal/clicks"
	"stride/control/internal/index"
	"stride/internal/api"
)

// freshClicks takes in every report that has been sent.
func (s *Service) freshClicks(ctx context.Context) (*clicks.Store, Stale, error) {
	counts, err := s.knownClicks()
	if err != nil {
		return nil, false, err
	}
	return counts, s.Reports.Follower.BarrierAll(ctx) != nil, nil
}

func (s *Service) knownClicks() (*clicks.Store, error) {
	if s.Reports.Fleet == nil {
		return nil, unavailable(errors.New("this process could not open its click log, so it has no statistics; see what it logged at its start"))
	}
	if err := s.Reports.Follower.CheckReady(); err != nil {
		return nil, refuse(api.Unavailable, "the clicks cannot be read yet: %v", err)
	}
	return s.Reports.Fleet.Clicks, nil
}

// Totals returns a link's visits as far as they are known, without asking the log.
func (s *Service) Totals(e *index.Entry) (clicks.Totals, error) {
	counts, err := s.knownClicks()
	if err != nil {
		return clicks.Totals{}, err
	}
	return counts.Totals(e.Name())
}

// Stats returns the clicks of a link, which may be deleted.
func (s *Service) Stats(ctx context.Context, caller Caller, ref Ref, period api.Period) (api.Stats, Stale, error) {
	e, _, err := s.read(ctx, caller, ref)
	if err == nil && e.Erased {
		err = refuse(api.Gone, "the link %q was erased", e.Name())
	}
	if err != nil {
		return api.Stats{}, false, err
	}
	total, stale, err := s.newSum(ctx, period)
	if err != nil {
		return api.Stats{}, false, err
	}
	if _, err := total.add(e.Name()); err != nil {
		return api.Stats{}, false, err
	}
	total.imported = e.ImportedClicks
	return total.show(), stale, nil
}

// sum adds up the clicks of links.
type sum struct {
	counts   *clicks.Store
	summary  clicks.Summary
	series   clicks.Series
	interval string
	imported int64
}

func (s *Service) newSum(ctx context.Context, period api.Period) (*sum, Stale, error) {
	step, points := 24*time.Hour, 30
	if period.Interval == "hour" {
		step, points = time.Hour, 48
	}
	last := now()
	if !period.To.IsZero() {
		last = period.To.UTC()
	}
	last = last.Truncate(step)
	first := last.Add(-time.Duration(points-1) * step)
	if !period.From.IsZero() {
		first = period.From.UTC().Truncate(step)
	}
	switch points = int(last.Sub(first)/step) + 1; {
	case first.Year() < 1970 || last.Year() > 9999:
		return nil, false, refuse(api.Invalid, "the series must lie in the years 1970 to 9999")
	case first.After(last):
		return nil, false, refuse(api.Invalid, "from is later than to, which is now unless it is given")
	case points > api.MaxPoints:
		return nil, false, refuse(api.Invalid, "a series may have %d points; ask for a shorter time, or by the day", api.MaxPoints)
	}
	counts, stale, err := s.freshClicks(ctx)
	return &sum{counts: counts, interval: period.Interval, series: clicks.Series{From: first, Step: step, Points: make([]clicks.Totals, points)}}, stale, err
}

func (t *sum) add(name string) (clicks.Summary, error) {
	summary, err := t.counts.Summary(name)
	if err == nil && summary.Totals != (clicks.Totals{}) {
		t.summary.Add(&summary)
		err = t.counts.AddTo(&t.series, name)
	}
	if err != nil {
		return summary, unavailable(err)
	}
	return summary, nil
}

func (t *sum) show() api.Stats {
	s := &t.summary
	stats := api.Stats{
		Clicks: s.Clicks, Bots: s.Bots, ImportedClicks: t.imported, Interval: t.interval, Series: make([]api.Point, len(t.series.Points)),
		Referrers: lines(s.Referrers), Countries: lines(s.Countries), Devices: lines(s.Devices), Browsers: lines(s.Browsers), Regions: lines(s.Regions),
	}
	for i, point := range t.series.Points {
		stats.Series[i] = api.Point{Time: t.series.From.Add(time.Duration(i) * t.series.Step), Clicks: point.Clicks, Bots: point.Bots}
	}
	return stats
}

func lines(breakdown clicks.Breakdown) []api.Count {
	breakdown.Sort()
	counts := make([]api.Count, len(breakdown))
	for i, line := range breakdown {
		counts[i] = api.Count(line)
	}
	return counts
}
