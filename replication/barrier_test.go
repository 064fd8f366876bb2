package replication

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"stride/link"
)

func TestBarrierSeesEveryAcknowledgedWrite(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := open(t)
		control, edge, ctx := ready(t, log, true), ready(t, log, false), within(t, patience)
		var results []<-chan error
		for writer := range 8 {
			results = append(results, async(t, func() error {
				for i := range 20 {
					name := fmt.Sprint(writer, "-", i)
					if err := errors.Join(control.write(ctx, name), edge.Barrier(ctx, link.Partition(name, edge.Partitions()))); err != nil {
						return err
					}
					if !edge.has(name) || !control.has(name) {
						return fmt.Errorf("%s is acknowledged but absent", name)
					}
				}
				return nil
			}))
		}
		for _, result := range results {
			must(t, <-result)
		}
	})
}

func (a *asker) hasNext(partition int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.next[partition] != nil
}

func TestBarrierJoinsTheNextRequest(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		releaseEnds, releaseFetches := log.endsGate.shut(t), log.fetchGate.shut(t)
		early := async(t, func() error { return n.Barrier(t.Context(), 0) })
		log.endsGate.awaitCaller(t) // its answer predates the write

		name := n.name("new")
		appendTo(t, log, 0, record(name))
		late := async(t, func() error {
			if err := n.Barrier(t.Context(), 0); err != nil || n.has(name) {
				return err
			}
			return errors.New("the barrier passed without the write")
		})
		eventually(t, "the late barrier awaits the next request", func() bool { return n.asker.hasNext(0) })
		releaseEnds()
		must(t, <-early)
		if n.Barrier(within(t, brief), 0) == nil {
			t.Error("a barrier passed while the follower was held")
		}
		releaseFetches()
		must(t, <-late)
	})
}

func TestBarriersAreCoalescedAndBounded(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		before, release := log.ends.Load(), log.endsGate.shut(t)
		var results []<-chan error
		for range maxWaiters {
			results = append(results, async(t, func() error { return n.Barrier(t.Context(), 0) }))
		}
		eventually(t, "all are waiting", func() bool { return n.waiters.Load() == maxWaiters })
		if err := n.Barrier(t.Context(), 0); !errors.Is(err, errBusy) {
			t.Errorf("one barrier too many: %v", err)
		}
		log.endsGate.awaitCaller(t)
		if got := log.ends.Load() - before; got != 1 {
			t.Errorf("%d requests are in flight, want 1", got)
		}
		released := time.Now()
		release()
		for _, result := range results {
			must(t, <-result)
		}
		// Two would do, but a waiter is counted before it joins, so only the rate limit is certain.
		if got := log.ends.Load() - before; got > 3+askBurst+int64(time.Since(released)/writerAskEvery) {
			t.Errorf("%d barriers made %d requests", maxWaiters, got)
		}
	})
}

func TestBarrierNeverPassesOnABadAnswer(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		refused := func(want error) {
			eventually(t, "a barrier fails with "+want.Error(), func() bool {
				err := n.Barrier(within(t, brief), 0)
				if err == nil || n.BarrierAll(within(t, brief)) == nil {
					t.Fatalf("a barrier passed, want %v", want)
				}
				return errors.Is(err, want)
			})
		}
		log.failEnds.Store(true)
		refused(errInjected)
		log.shortEnds.Store(true)
		log.failEnds.Store(false)
		refused(errShorter)
		log.shortEnds.Store(false)
		must(t, n.BarrierAll(t.Context()))
	})
}
