package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"stride/control/internal/issuer"
	"stride/internal/api"
	"stride/link"
	"stride/replication"
)

// write appends first versions until each claim has won, failed, or met the holder of its alias.
func (s *Service) write(ctx context.Context, claims []*claim) {
	down := make([]error, s.Follower.Partitions())
	for partition := range down {
		down[partition] = s.Writer.Check(partition)
	}
	for len(claims) > 0 {
		if err := s.chooseCodes(ctx, claims, down); err != nil {
			failAll(claims, unavailable(err))
			return
		}
		failures := s.appendClaims(ctx, claims, down)
		if rival, lost := s.judge(claims, failures, down); lost {
			s.lostNumber(ctx, rival)
		}
		claims = slices.DeleteFunc(claims, func(c *claim) bool { return c.done })
		if ctx.Err() != nil {
			failAll(claims, refuse(api.Unavailable, "no free code could be claimed in time; try again"))
			return
		}
	}
}

// chooseCodes gives a new code, in a partition that is up, to each claim without an alias.
func (s *Service) chooseCodes(ctx context.Context, claims []*claim, down []error) (err error) {
	if !slices.Contains(down, nil) {
		return down[0]
	}
	var counted []*claim
	for _, c := range claims {
		switch {
		case c.aliased:
		case c.Entry.Unlisted:
			for c.Entry.Code = ""; c.Entry.Code == "" || down[link.Partition(c.Entry.Code, len(down))] != nil; {
				c.Entry.Code = link.RandomCode(min(max(cmp.Or(c.domain.RandomLength, link.UnlistedLength), 4), link.MaxCodeBytes))
			}
		default:
			counted = append(counted, c)
		}
	}
	if len(counted) > 0 {
		s.withIssuer(ctx, func(i *issuer.Issuer) { err = s.issue(i, counted, down) })
	}
	return err
}

func (s *Service) issue(numbers *issuer.Issuer, claims []*claim, down []error) error {
	view, err := s.Index.View()
	if err != nil {
		return err
	}
	defer view.Close()
	for _, c := range claims {
		e := &c.Entry
		e.Counter = s.Counter
		_, err := numbers.Next(func(number uint64) (bool, error) {
			if e.Code = padded(link.Encode(number), c.domain.MinLength); down[link.Partition(e.Code, len(down))] != nil {
				return false, nil
			}
			return view.Free(e.Name())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// padded adds leading zeros, which leave the code's number as it is.
func padded(code string, length int) string {
	return strings.Repeat("0", max(min(length, link.MaxCodeBytes)-len(code), 0)) + code
}

// appendClaims writes to all partitions at once, and returns the failure of each.
func (s *Service) appendClaims(ctx context.Context, claims []*claim, down []error) []error {
	records := make([][][]byte, len(down))
	last := 0
	for _, c := range claims {
		var err error
		if c.record, err = link.NewRecord(c.Entry.Name(), 1, &c.Entry.Link); err != nil {
			c.fail(invalid(api.Invalid, err))
			continue
		}
		last = c.record.Partition(len(down))
		records[last] = append(records[last], c.record.Bytes())
	}
	failures := make([]error, len(down))
	var wg sync.WaitGroup
	for partition := range records {
		if len(records[partition]) > 0 && partition != last {
			wg.Go(func() { failures[partition] = s.Writer.Append(ctx, partition, records[partition]) })
		}
	}
	if len(records[last]) > 0 {
		failures[last] = s.Writer.Append(ctx, last, records[last])
	}
	wg.Wait()
	return failures
}

// judge reads the outcome of an append. Claims left open need another code. It reports whether
// a number was lost to another issuer.
func (s *Service) judge(claims []*claim, failures, down []error) (rival link.Counter, lost bool) {
	for _, c := range claims {
		if c.done {
			continue
		}
		partition := c.record.Partition(len(down))
		if err := failures[partition]; err != nil {
			if c.aliased || !errors.Is(err, replication.ErrNotWritten) {
				c.fail(s.writeFailure(err, c.record.Name))
			}
			down[partition] = err
			continue
		}
		won, err := s.Index.Won(&c.record)
		if won {
			c.Created, c.done = true, true
			s.Written.Add(1)
			continue
		}
		holder, readErr := s.Index.Get(c.record.Name)
		if err = errors.Join(err, readErr); err != nil {
			c.fail(s.writeFailure(err, c.record.Name))
			continue
		}
		s.Conflicts.Add(1)
		if c.aliased {
			s.meet(c, holder)
		} else if holder.Counted() {
			rival, lost = holder.Counter, true
		}
	}
	return rival, lost
}
