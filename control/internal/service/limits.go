package service

import (
	"context"
	"maps"
	"time"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

// limitAuthor is the name under which a link is marked as used up. No key can have it.
const limitAuthor = "(max_clicks)"

// isUsedUp goes by the clicks that this control knows of, which are never too many.
func (s *Service) isUsedUp(e *index.Entry) bool {
	return e.MaxClicks > 0 && s.ownClicks(e)+e.ImportedClicks >= e.MaxClicks
}

// ownClicks is 0 if they cannot be read.
func (s *Service) ownClicks(e *index.Entry) int64 {
	if s.Reports.Fleet == nil {
		return 0
	}
	totals, _ := s.Reports.Fleet.Clicks.Totals(e.Name())
	return totals.Clicks
}

// EnforceLimits marks links that have had their max_clicks, until ctx ends. Every control does; the
// version rule lets one of them write. What a crash makes it forget, the link's next click brings back.
func (s *Service) EnforceLimits(ctx context.Context) {
	if s.Reports.Fleet == nil {
		return
	}
	counts, pending := s.Reports.Fleet.Clicks, map[string]bool{}
	for {
		var retry <-chan time.Time
		if len(pending) > 0 {
			retry = time.After(time.Second)
		}
		select {
		case <-counts.News():
		case <-retry:
		case <-ctx.Done():
			return
		}
		maps.Copy(pending, counts.TakeLimited())
		maps.DeleteFunc(pending, func(name string, _ bool) bool { return ctx.Err() == nil && s.enforceLimit(ctx, name) == nil })
	}
}

func (s *Service) enforceLimit(ctx context.Context, name string) error {
	domain, code := link.SplitName(name)
	if err := s.Follower.CheckReady(); err != nil {
		return err
	}
	e, err := s.Index.Get(name)
	if err == nil && e.MaxClicks == 0 { // the edge may be ahead of this control
		if err = s.Follower.Barrier(ctx, link.Partition(code, s.Follower.Partitions())); err == nil {
			e, err = s.Index.Get(name)
		}
	}
	if err != nil || !e.Live() || e.UsedUp || !s.isUsedUp(&e) {
		return err
	}
	author := Caller{Name: limitAuthor, Scopes: []string{string(api.ScopeWrite)}}
	_, err = s.revise(ctx, author, Revision{Ref: Ref{Domain: domain, Code: code}, Reason: "used up"}, func(e *index.Entry) error {
		e.UsedUp = e.UsedUp || e.Live() && s.isUsedUp(e)
		return nil
	})
	return err
}
