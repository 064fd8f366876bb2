package service

import (
	"context"
	"strconv"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

// Stale is true for an answer from this control's store that the log could not confirm.
// What the store holds is still given; that something is absent is never claimed.
type Stale bool

func notFound(name string) error { return refuse(api.NotFound, "there is no link %q", name) }

func unreadable(e *index.Entry) *api.Problem {
	return refuse(api.Unavailable, "the link %q cannot be read here: %v", e.Name(), e.Unreadable)
}

func checkLive(e *index.Entry) error {
	switch {
	case e.Unreadable != nil:
		return unreadable(e)
	case e.Deleted:
		return refuse(api.Gone, "the link %q was deleted", e.Name())
	}
	return nil
}

// read returns a link's current version, deleted or not.
func (s *Service) read(ctx context.Context, caller Caller, ref Ref) (index.Entry, Stale, error) {
	name, err := s.linkName(ctx, caller, ref)
	if err != nil {
		return index.Entry{}, false, err
	}
	if err := s.Follower.CheckReady(); err != nil {
		return index.Entry{}, false, unavailable(err)
	}
	_, code := link.SplitName(name)
	unconfirmed := s.Follower.Barrier(ctx, link.Partition(code, s.Follower.Partitions()))
	e, err := s.Index.Get(name)
	switch {
	case err != nil:
		return e, false, unavailable(err)
	case e.Version > 0 && !caller.maySee(&e):
		return index.Entry{}, false, refuse(api.Forbidden, "this key may read only the links that it made")
	case e.Version > 0:
		return e, unconfirmed != nil, nil
	case unconfirmed != nil:
		return e, false, unavailable(unconfirmed)
	}
	return e, false, notFound(name)
}

// Get returns a link that is not deleted.
func (s *Service) Get(ctx context.Context, caller Caller, ref Ref) (index.Entry, Stale, error) {
	e, stale, err := s.read(ctx, caller, ref)
	if err == nil {
		err = checkLive(&e)
	}
	return e, stale, err
}

// Listing is one page of links or versions.
type Listing struct {
	Entries []index.Entry
	// Next is the cursor of the following page, if there may be one.
	Next  string
	Stale Stale
}

// History returns a link's versions, oldest first.
func (s *Service) History(ctx context.Context, caller Caller, ref Ref, cursor string, limit int) (Listing, error) {
	from := uint64(1)
	if cursor != "" {
		var err error
		if from, err = strconv.ParseUint(cursor, 10, 64); err != nil {
			return Listing{}, badCursor()
		}
	}
	current, stale, err := s.read(ctx, caller, ref)
	if err != nil {
		return Listing{}, err
	}
	versions, err := s.Index.History(current.Name(), from, limit+1)
	if err != nil {
		return Listing{}, unavailable(err)
	}
	listing := Listing{Entries: versions, Stale: stale}
	if len(versions) > limit {
		listing.Entries, listing.Next = versions[:limit], strconv.FormatUint(versions[limit].Version, 10)
	}
	return listing, nil
}

// List returns live links, newest first.
func (s *Service) List(ctx context.Context, caller Caller, filter api.Filter) (Listing, error) {
	query, err := s.readFilter(ctx, caller, &filter)
	if err != nil {
		return Listing{}, err
	}
	if err := s.Follower.CheckReady(); err != nil {
		return Listing{}, unavailable(err)
	}
	unconfirmed := s.Follower.BarrierAll(ctx)
	page, err := s.Index.List(query)
	if err == nil && len(page.Entries) == 0 {
		err = unconfirmed
	}
	if err != nil {
		return Listing{}, unavailable(err)
	}
	return Listing{Entries: page.Entries, Next: s.cursorAt(caller, page.Next), Stale: unconfirmed != nil}, nil
}

func (s *Service) readFilter(ctx context.Context, caller Caller, filter *api.Filter) (query index.Query, err error) {
	query = index.Query{Limit: filter.Limit, Tag: storedTag(filter.Tag), Creator: filter.CreatedBy, Text: storedTag(filter.Text)}
	if problem := checkText("the filter", filter.Tag+filter.CreatedBy, 1000); problem != nil {
		return query, problem
	}
	if !caller.Has(api.ScopeRead) {
		if query.Creator != "" && query.Creator != caller.Name {
			return query, refuse(api.Forbidden, "this key may list only the links that it made")
		}
		query.Creator = caller.Name
	}
	if filter.Domain != "" || caller.Domain != "" {
		domain, problem := s.domainFor(ctx, caller, filter.Domain)
		if problem != nil {
			return query, problem
		}
		query.Domain = &domain.Name
	}
	if filter.URL != "" {
		if query.Target, err = parseAnyScheme(filter.URL); err != nil {
			return query, invalid(api.InvalidURL, err)
		}
	}
	if filter.Host != "" {
		if query.Host, err = link.ParseHost(filter.Host); err != nil {
			return query, invalid(api.Invalid, err)
		}
	}
	if filter.Cursor != "" {
		query.Before, err = s.placeOf(caller, filter.Cursor)
	}
	return query, err
}
