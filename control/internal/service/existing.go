package service

import (
	"context"

	"stride/control/internal/index"
	"stride/internal/api"
)

// findExisting ends the claims that the index can answer. If it may be stale, it is freshened
// before an alias is called taken; a free alias needs no such care, as the log decides.
func (s *Service) findExisting(ctx context.Context, pending []*claim, stale bool) error {
	view, err := s.Index.View()
	if err != nil {
		return err
	}
	defer view.Close()
	for _, c := range pending {
		if err := s.findInGroups(view, c); err != nil {
			return err
		}
		if c.done || !c.aliased {
			continue
		}
		holder, err := view.Get(c.Entry.Name())
		switch {
		case err != nil:
			return err
		case holder.Version > 0 && stale:
			s.Follower.Freshen(ctx, reuseTimeout)
			return s.findExisting(ctx, pending, false)
		case holder.Version > 0:
			s.meet(c, holder)
		}
	}
	return nil
}

func (s *Service) findInGroups(view index.View, c *claim) error {
	for _, group := range c.groups {
		name, err := view.Oldest(group)
		if err != nil {
			return err
		}
		if name == "" {
			continue
		}
		earlier, err := view.Get(name)
		if err != nil {
			return err
		}
		first := earlier
		if earlier.Version > 1 {
			if first, err = s.Index.At(earlier.Name(), 1); err != nil {
				return err
			}
		}
		switch {
		case c.imported:
			c.found(earlier)
		case earlier.Deleted, first.Erased: // it may have been erased since the view was taken
			c.fail(refuse(api.Gone, "the link %q, made with this idempotency_key, was deleted", earlier.Code))
		case first.URL != c.Entry.URL || first.Domain != c.Entry.Domain:
			c.fail(refuse(api.IdempotencyMismatch, "this idempotency_key made the link %q, for another URL or domain; use a new key", earlier.Code))
		default:
			c.found(earlier)
		}
		return nil
	}
	return nil
}

// meet ends a claim to an alias that is taken.
func (s *Service) meet(c *claim, holder index.Entry) {
	switch {
	case holder.Unreadable != nil: // it may be that very link
		c.fail(unreadable(&holder))
	case c.imported:
		c.found(holder)
	case holder.Deleted:
		c.fail(refuse(api.CodeTaken, "the code %q belongs to a deleted link, and codes are never given out again; choose another", holder.Code))
	// Another key's password is never compared, or a create would be a way to guess it.
	case (holder.CreatedBy == c.Entry.CreatedBy || c.seesAll && holder.PasswordHash == "") &&
		holder.Live() && holder.URL == c.Entry.URL && holder.Unlisted == c.Entry.Unlisted && s.sameOptions(holder.Options, c.Entry.Options, c.password):
		c.found(holder)
	default:
		c.fail(refuse(api.CodeTaken, "the code %q is taken by a link with another target or other settings; choose another", holder.Code))
	}
}
