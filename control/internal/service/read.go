package service

import (
	"context"
	"encoding/base64"
	"strconv"
	"strings"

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
func (s *Service) read(ctx context.Context, ref Ref) (index.Entry, Stale, error) {
	name, err := ref.name()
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
	case e.Version > 0:
		return e, unconfirmed != nil, nil
	case unconfirmed != nil:
		return e, false, unavailable(unconfirmed)
	}
	return e, false, notFound(name)
}

// Get returns a link that is not deleted.
func (s *Service) Get(ctx context.Context, ref Ref) (index.Entry, Stale, error) {
	e, stale, err := s.read(ctx, ref)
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

func badCursor() error {
	return refuse(api.Invalid, "the cursor is not valid; pass next_cursor from the previous page")
}

// History returns a link's versions, oldest first.
func (s *Service) History(ctx context.Context, ref Ref, cursor string, limit int) (Listing, error) {
	from := uint64(1)
	if cursor != "" {
		var err error
		if from, err = strconv.ParseUint(cursor, 10, 64); err != nil {
			return Listing{}, badCursor()
		}
	}
	current, stale, err := s.read(ctx, ref)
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
func (s *Service) List(ctx context.Context, filter api.Filter) (Listing, error) {
	query := index.Query{Limit: filter.Limit}
	var err error
	if filter.URL != "" {
		// A link stays findable when its scheme is no longer allowed.
		scheme, _, _ := strings.Cut(strings.TrimSpace(filter.URL), ":")
		if query.Target, err = link.ParseTarget(filter.URL, []string{strings.ToLower(scheme)}); err != nil {
			return Listing{}, invalid(api.InvalidURL, err)
		}
	}
	if filter.Cursor != "" {
		if query.Before, err = base64.RawURLEncoding.DecodeString(filter.Cursor); err != nil || !index.IsPlace(query.Before) {
			return Listing{}, badCursor()
		}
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
	return Listing{Entries: page.Entries, Next: base64.RawURLEncoding.EncodeToString(page.Next), Stale: unconfirmed != nil}, nil
}
