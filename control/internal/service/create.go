package service

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

// Result is the outcome of one create.
type Result struct {
	Entry index.Entry
	// Created is false if the link existed.
	Created bool
	Problem *api.Problem
}

// claim is one link on its way into the log.
type claim struct {
	Result
	done    bool
	aliased bool
	// groups are where an earlier link that satisfies the request would be, best first.
	groups []index.Set
	// twin is an earlier claim of the same call that shares a group.
	twin   *claim
	record link.Record
}

func (c *claim) fail(problem *api.Problem) { c.Problem, c.done = problem, true }

func (c *claim) found(e index.Entry) { c.Entry, c.done = e, true }

// Create makes links, and returns their results in order. One that fails does not stop the others.
func (s *Service) Create(ctx context.Context, caller Caller, requests []api.NewLink) []Result {
	ctx, cancel := writeContext(ctx)
	defer cancel()
	claims := make([]claim, len(requests))
	pending := make([]*claim, 0, len(requests))
	var groups []index.Set
	createdAt := now()
	for i := range requests {
		c := &claims[i]
		c.Entry.CreatedAt, c.Entry.CreatedBy = createdAt, caller.Name
		if problem := s.draft(c, &requests[i]); problem != nil {
			c.fail(problem)
			continue
		}
		pending, groups = append(pending, c), append(groups, c.groups...)
	}
	if release, err := s.creating.acquire(ctx, groups...); err != nil {
		failAll(pending, refuse(api.Unavailable, "an earlier request for the same link is still waiting for the log"))
	} else {
		defer release()
		s.settle(ctx, pending, len(groups) > 0)
	}
	results := make([]Result, len(claims))
	for i := range claims {
		results[i] = claims[i].Result
	}
	return results
}

func failAll(claims []*claim, problem *api.Problem) {
	for _, c := range claims {
		if !c.done {
			c.fail(problem)
		}
	}
}

// draft checks a request and fills in the claim.
func (s *Service) draft(c *claim, request *api.NewLink) (problem *api.Problem) {
	e := &c.Entry
	e.Version, e.Unlisted, e.Reason = 1, request.Unlisted, request.Reason
	if e.URL, problem = s.readTarget(request.URL); problem != nil {
		return problem
	}
	if problem = checkText("reason", request.Reason, api.MaxReason); problem != nil {
		return problem
	}
	if request.Domain != "" {
		return refuse(api.Invalid, "the domain %.100q is not registered", request.Domain)
	}
	if c.aliased = request.Code != ""; c.aliased {
		var err error
		if e.Code, err = link.ParseAlias(request.Code); err != nil {
			return invalid(api.InvalidCode, err)
		}
	}
	if request.IdempotencyKey != "" {
		if problem = checkText("idempotency_key", request.IdempotencyKey, api.MaxIdempotencyKey); problem != nil {
			return problem
		}
		sum := sha256.Sum256([]byte(request.IdempotencyKey))
		e.Idempotency = base64.RawURLEncoding.EncodeToString(sum[:18])
		c.groups = append(c.groups, index.Idempotent(e))
	}
	// A key is kept only in the link that it makes, so a request with one never takes an older link:
	// its repeat would get another once that link was edited.
	if !c.aliased && !e.Unlisted && e.Idempotency == "" && (request.Reuse == nil || *request.Reuse) {
		c.groups = append(c.groups, index.Reusable(e))
	}
	return nil
}

// settle brings every claim to an end. Claims that repeat an earlier one of the same call wait
// for it, and then find its link as a later request would.
func (s *Service) settle(ctx context.Context, pending []*claim, lookFirst bool) {
	if err := s.Follower.CheckReady(); err != nil {
		failAll(pending, unavailable(err))
		return
	}
	if lookFirst {
		s.Follower.Freshen(ctx, reuseTimeout)
	}
	for len(pending) > 0 {
		if err := s.findExisting(ctx, pending, !lookFirst); err != nil {
			failAll(pending, unavailable(err))
		}
		pending = slices.DeleteFunc(pending, func(c *claim) bool { return c.done })
		s.write(ctx, firstOfEachGroup(pending))
		for _, c := range pending {
			if !c.done && c.twin != nil && c.twin.Problem != nil && c.twin.Problem.Status >= 500 {
				c.fail(c.twin.Problem)
			}
		}
		pending = slices.DeleteFunc(pending, func(c *claim) bool { return c.done })
	}
}

func firstOfEachGroup(pending []*claim) []*claim {
	if len(pending) < 2 {
		return slices.Clone(pending)
	}
	first := make([]*claim, 0, len(pending))
	holders := make(map[index.Set]*claim, len(pending))
	for _, c := range pending {
		c.twin = nil
		for _, group := range c.groups {
			if holder := holders[group]; holder != nil {
				c.twin = holder
			}
		}
		if c.twin == nil {
			first = append(first, c)
			for _, group := range c.groups {
				holders[group] = c
			}
		}
	}
	return first
}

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
			c.meet(holder)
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
		case earlier.Deleted, first.Erased: // it may have been erased since the view was taken
			c.fail(refuse(api.Gone, "the link %q, made with this idempotency_key, was deleted", earlier.Code))
		case first.URL != c.Entry.URL:
			c.fail(refuse(api.IdempotencyMismatch, "this idempotency_key made the link %q, for another URL; use a new key", earlier.Code))
		default:
			c.found(earlier)
		}
		return nil
	}
	return nil
}

// meet ends a claim to an alias that is taken.
func (c *claim) meet(holder index.Entry) {
	switch {
	case holder.Unreadable != nil: // it may be that very link
		c.fail(unreadable(&holder))
	case holder.Deleted:
		c.fail(refuse(api.CodeTaken, "the code %q belongs to a deleted link, and codes are never given out again; choose another", holder.Code))
	case holder.Live() && holder.URL == c.Entry.URL && holder.Unlisted == c.Entry.Unlisted:
		c.found(holder)
	default:
		c.fail(refuse(api.CodeTaken, "the code %q is taken by a link with another target or other settings; choose another", holder.Code))
	}
}
