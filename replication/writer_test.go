package replication

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"stride/replication/internal/logs"
)

func (w *Writer) queued(partition int) int {
	q := w.queues[partition].Load()
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

func wantOutcome(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) || errors.Is(err, ErrNotWritten) == errors.Is(err, ErrOutcomeUnknown) {
		t.Fatalf("got %v, want only: %v", err, want)
	}
}

func TestConcurrentWritesShareAppends(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n, ctx := ready(t, log, true), within(t, patience)
		before, release := log.appends.Load(), log.appendGate.shut(t)
		var results []<-chan error
		for i := range 51 {
			results = append(results, async(t, func() error { return n.write(ctx, n.name(fmt.Sprint(i))) }))
			log.appendGate.awaitCaller(t)
		}
		eventually(t, "the rest are queued", func() bool { return n.writer.queued(0) == 50 })
		release()
		for _, result := range results {
			must(t, <-result)
		}
		if appends, applied := log.appends.Load()-before, n.applied.Load(); appends != 2 || applied != 51 {
			t.Errorf("%d appends wrote %d records, want 2 and 51", appends, applied)
		}
	})
}

func TestLargeWritesAreSplitInOrder(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := open(t)
		n := ready(t, log, true)
		from := endOf(t, log, 0)
		var records [][]byte
		for i := range 7 {
			records = append(records, append(record(n.name(fmt.Sprint(i))), strings.Repeat(" ", logs.MaxAppendBytes/3)...))
		}
		must(t, n.writer.Append(within(t, patience), 0, records))
		if got := n.applied.Load(); got != 7 {
			t.Errorf("%d of 7 records were applied", got)
		}
		sameValues(t, readAll(t, log, 0, from, 1<<20), records)
	})
}

func TestARetryResendsTheSameBytes(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		from, r := endOf(t, log, 0), record(n.name("twice"))
		log.loseReplies.Store(1)
		log.refuse.Store(1)
		must(t, n.writer.Append(within(t, patience), 0, [][]byte{r}))
		sameValues(t, readAll(t, log, 0, from, 1<<20), [][]byte{r, r})
	})
}

func TestFailedWritesSayWhetherTheyMayLand(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		refused, sent, queued, doubtful := n.name("refused"), n.name("sent"), n.name("queued"), n.name("doubtful")
		log.refuse.Store(1)
		wantOutcome(t, n.write(within(t, patience), refused), ErrNotWritten)

		release := log.appendGate.shut(t)
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		inFlight := async(t, func() error { return n.write(ctx, sent) })
		log.appendGate.awaitCaller(t)
		behind := async(t, func() error { return n.write(ctx, queued) })
		eventually(t, "the second write is queued", func() bool { return n.writer.queued(0) == 1 })
		giveUp()
		wantOutcome(t, <-inFlight, ErrOutcomeUnknown)
		wantOutcome(t, <-behind, ErrNotWritten)
		release()
		n.writer.Wait()

		// Refusals of later attempts say nothing about the first.
		log.loseReplies.Store(1)
		log.refuse.Store(1000)
		ctx, giveUp = context.WithCancel(t.Context())
		defer giveUp()
		retried := async(t, func() error { return n.write(ctx, doubtful) })
		eventually(t, "two retries were refused", func() bool { return log.refuse.Load() <= 998 })
		giveUp()
		wantOutcome(t, <-retried, ErrOutcomeUnknown)

		must(t, n.Barrier(t.Context(), 0))
		for name, want := range map[string]bool{refused: false, queued: false, sent: true, doubtful: true} {
			if n.has(name) != want {
				t.Errorf("%s stored: %v, want %v", name, !want, want)
			}
		}
	})
}

func TestAWriteWaitsForTheFirstCheckOfTheSettings(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		old := withData(t, log.Log)
		release := log.checkGate.shut(t)
		n := start(t, log, old.db, true)
		patient := async(t, func() error { return n.write(within(t, patience), "patient") })
		wantOutcome(t, n.write(within(t, brief), "hasty"), ErrNotWritten)
		if got := log.appends.Load(); got != 0 {
			t.Errorf("%d appends before the check", got)
		}
		release()
		must(t, <-patient)
	})
}
