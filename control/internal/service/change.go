package service

import (
	"context"
	"reflect"
	"slices"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

// Revision says what a change applies to, and why it is made.
type Revision struct {
	Ref
	// IfVersion, unless nil, lists the versions that the caller is willing to replace.
	IfVersion []uint64
	Reason    string
}

// Edit changes the fields that patch sets.
func (s *Service) Edit(ctx context.Context, caller Caller, revision Revision, patch *api.Patch) (index.Entry, error) {
	var hash *string
	if patch.Password != nil {
		hashed, problem := s.hashPassword(*patch.Password)
		if hash = &hashed; problem != nil {
			return index.Entry{}, problem
		}
	}
	return s.revise(ctx, caller, revision, func(e *index.Entry) error {
		if err := checkLive(e); err != nil {
			return err
		}
		// Only new targets are checked, so that a blocked link can still be tagged or disabled.
		asked := patched(&e.Options, patch)
		if patch.Rules == nil {
			asked.Rules = nil
		}
		options, problem := s.readOptions(asked)
		if problem == nil && patch.URL != nil {
			e.URL, problem = s.readTarget(*patch.URL)
		}
		if problem != nil {
			return problem
		}
		if options.PasswordHash = e.PasswordHash; patch.Rules == nil {
			options.Rules = e.Rules
		}
		set(&options.PasswordHash, hash)
		e.Options = options
		return nil
	})
}

// Revert gives a link the target and options, password included, that it had at a version.
func (s *Service) Revert(ctx context.Context, caller Caller, revision Revision, version uint64) (index.Entry, error) {
	return s.revise(ctx, caller, revision, func(e *index.Entry) error {
		if err := checkRestorable(e); err != nil {
			return err
		}
		old, err := s.Index.At(e.Name(), version)
		switch {
		case err != nil:
			return unavailable(err)
		case old.Unreadable != nil:
			return unreadable(&old)
		case old.Version == 0:
			return refuse(api.Invalid, "the link has no version %d; it is at version %d", version, e.Version)
		case old.Deleted:
			return refuse(api.Invalid, "version %d is a deletion; choose another, or delete the link", version)
		}
		e.URL, e.Options = old.URL, old.Options
		return s.revive(e)
	})
}

// Restore brings a deleted link back as it was. On a live link it changes nothing.
func (s *Service) Restore(ctx context.Context, caller Caller, revision Revision) (index.Entry, error) {
	return s.revise(ctx, caller, revision, func(e *index.Entry) error {
		if err := checkRestorable(e); err != nil || !e.Deleted {
			return err
		}
		return s.revive(e)
	})
}

func checkRestorable(e *index.Entry) error {
	if e.Unreadable != nil {
		return unreadable(e)
	}
	if e.Erased {
		return refuse(api.Gone, "the link %q was erased, so nothing is left to bring back", e.Name())
	}
	return nil
}

func (s *Service) revive(e *index.Entry) error {
	for _, target := range e.Targets() {
		if problem := s.checkTarget(target); problem != nil {
			return problem
		}
	}
	e.Deleted = false
	return nil
}

// Delete turns a link into a tombstone. With erase, its content and history are purged as well.
// Repeating it changes nothing.
func (s *Service) Delete(ctx context.Context, caller Caller, revision Revision, erase bool) (index.Entry, error) {
	return s.revise(ctx, caller, revision, func(e *index.Entry) error {
		switch {
		case erase:
			if !e.Erased {
				e.Link, e.Unreadable = link.Link{Counter: e.Counter, Deleted: true, Erased: true}, nil
			}
		case e.Unreadable != nil:
			return checkLive(e)
		default:
			e.Deleted = true
		}
		return nil
	})
}

// revise writes the next version of a link. When it loses a race it reads the winner and tries again.
func (s *Service) revise(ctx context.Context, caller Caller, revision Revision, change func(*index.Entry) error) (index.Entry, error) {
	name, err := s.linkName(ctx, caller, revision.Ref)
	if err != nil {
		return index.Entry{}, err
	}
	if problem := checkText("reason", revision.Reason, api.MaxReason); problem != nil {
		return index.Entry{}, problem
	}
	s.Follower.FreshenSettings(ctx)
	var next index.Entry
	err = s.supersede(ctx, link.KindLink, name, func() (uint64, link.Body, error) {
		current, err := s.Index.Get(name)
		if err != nil {
			return 0, nil, unavailable(err)
		}
		if current.Version == 0 {
			return 0, nil, notFound(name)
		}
		next = current
		if err := change(&next); err != nil {
			return 0, nil, err
		}
		if next.MaxClicks != current.MaxClicks || next.ImportedClicks != current.ImportedClicks || current.Deleted && !next.Deleted && !next.UsedUp {
			next.UsedUp = s.isUsedUp(&next)
		}
		if revision.IfVersion != nil && !slices.Contains(revision.IfVersion, current.Version) {
			return 0, nil, refuse(api.VersionMismatch, "the link is at version %d, which If-Match does not name; read it again", current.Version)
		}
		if reflect.DeepEqual(next, current) {
			return 0, nil, nil
		}
		next.Version++
		next.Change = link.Change{UpdatedAt: now(), UpdatedBy: caller.Name, Reason: revision.Reason}
		return next.Version, &next.Link, nil
	})
	return next, err
}

// supersede appends what build makes of the newest version of a subject, until that takes effect.
// A nil body means that there is nothing to write.
func (s *Service) supersede(ctx context.Context, kind link.Kind, name string, build func() (version uint64, body link.Body, err error)) error {
	ctx, cancel := writeContext(ctx)
	defer cancel()
	if err := s.Follower.CheckReady(); err != nil {
		return unavailable(err)
	}
	partition := (&link.Record{Kind: kind, Name: name}).Partition(s.Follower.Partitions())
	if err := s.Writer.Check(partition); err != nil {
		return unavailable(err)
	}
	release, err := s.changing.acquire(ctx, string(kind)+" "+name)
	if err != nil {
		return refuse(api.Unavailable, "an earlier change to %q is still waiting for the log", name)
	}
	defer release()
	if err := s.Follower.Barrier(ctx, partition); err != nil {
		return unavailable(err)
	}
	for ctx.Err() == nil {
		version, body, err := build()
		if err != nil || body == nil {
			return err
		}
		record, err := link.NewRecord(name, version, body)
		if err != nil {
			return invalid(api.Invalid, err)
		}
		won := false
		if err = s.Writer.Append(ctx, partition, [][]byte{record.Bytes()}); err == nil {
			won, err = s.Index.Won(&record)
		}
		if err != nil {
			return s.writeFailure(err, name)
		}
		if won {
			s.Written.Add(1)
			if s.AfterChange != nil {
				s.AfterChange(ctx)
			}
			return nil
		}
		s.Conflicts.Add(1)
	}
	return refuse(api.Conflict, "%q keeps being changed by others; try again", name)
}
