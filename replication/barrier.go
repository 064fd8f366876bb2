package replication

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// maxWaiters bounds the barriers in progress on one node.
const maxWaiters = 4096

var (
	errBehind   = errors.New("this node has not applied the end of the log in time")
	errNoAnswer = errors.New("the log did not answer in time")
	errBusy     = errors.New("too many requests are waiting for the log")
)

type barrierCounts struct{ passed, failed, nanoseconds atomic.Int64 }

// freeEnder is a log whose end can be had without a request.
type freeEnder interface{ EndNow() int64 }

// Barrier returns once everything acknowledged in a partition before the call is applied here.
// After an error the store may lack it, so absence proves nothing.
func (f *Follower) Barrier(ctx context.Context, partition int) error {
	l := f.layout.Load()
	if l == nil || !l.partitions[partition].followed.Load() || !l.partitions[partition].at().CaughtUp {
		return cmp.Or(f.CheckReady(), errNotHeld)
	}
	return f.barrier(ctx, l.partitions[partition:partition+1], f.config.BarrierTimeout)
}

// BarrierAll is Barrier for every partition.
func (f *Follower) BarrierAll(ctx context.Context) error {
	if err := f.CheckReady(); err != nil {
		return err
	}
	return f.barrier(ctx, f.layout.Load().followed(), f.config.BarrierTimeout)
}

// FreshenSettings is Freshen for partition 0 alone.
func (f *Follower) FreshenSettings(ctx context.Context) {
	if l := f.layout.Load(); l != nil && l.partitions[0].failing(0) == nil {
		_ = f.Barrier(ctx, 0)
	}
}

// Freshen is a barrier for callers that go on either way. It leaves out the partitions that are
// known to be down, and waits no longer than limit.
func (f *Follower) Freshen(ctx context.Context, limit time.Duration) {
	if f.CheckReady() != nil {
		return
	}
	var up []*partition
	for _, p := range f.layout.Load().followed() {
		if p.failing(0) == nil {
			up = append(up, p)
		}
	}
	_ = f.barrier(ctx, up, limit)
}

func (f *Follower) barrier(ctx context.Context, partitions []*partition, limit time.Duration) error {
	if log, ok := f.log.(freeEnder); ok && len(partitions) == 1 {
		if reached, _, _ := partitions[0].reached(log.EndNow()); reached {
			f.barriers.passed.Add(1)
			return nil
		}
	}
	began := time.Now()
	err := errBusy
	if f.waiters.Add(1) <= maxWaiters {
		err = f.pass(ctx, partitions, limit)
	}
	f.waiters.Add(-1)
	f.barriers.nanoseconds.Add(int64(time.Since(began)))
	if err != nil {
		f.barriers.failed.Add(1)
	} else {
		f.barriers.passed.Add(1)
	}
	return err
}

func (f *Follower) pass(ctx context.Context, partitions []*partition, limit time.Duration) (failure error) {
	for _, p := range partitions {
		// An election is worth waiting for; an outage is not.
		if err := p.failing(limit); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if log, ok := f.log.(freeEnder); ok && len(partitions) == 1 {
		return partitions[0].await(ctx, log.EndNow())
	}
	for i, question := range f.asker.join(partitions) {
		if err := f.passOne(ctx, partitions[i], question); failure == nil {
			failure = err
		}
	}
	return failure
}

func (f *Follower) passOne(ctx context.Context, p *partition, q *question) error {
	failure := errNoAnswer
	for pause := (backoff{}); ; q = f.asker.join([]*partition{p})[0] {
		select {
		case <-q.answered:
		case <-ctx.Done():
			return failure
		}
		if failure = q.err; failure == nil {
			return p.await(ctx, q.end)
		}
		if permanent(p.failing(0)) || !pause.wait(ctx) {
			return failure
		}
	}
}
