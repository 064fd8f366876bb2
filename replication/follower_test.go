package replication

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func TestFollowerResumesFromItsPosition(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := open(t)
		first := ready(t, log, true)
		for i := range 6 {
			must(t, first.write(within(t, patience), fmt.Sprint("before", i)))
		}
		first.stop()
		missed := first.name("missed")
		appendTo(t, log, 0, record(missed))

		held := &faulty{Log: log}
		release := held.fetchGate.shut(t)
		second := start(t, held, first.db, false)
		if !second.IsReady() {
			t.Error("a store that has caught up once should be ready without the log")
		}
		if second.Barrier(within(t, brief), 0) == nil {
			t.Error("a barrier passed before the missed record was applied")
		}
		release()
		must(t, second.BarrierAll(t.Context()))
		if got := second.applied.Load(); got != 1 || !second.has(missed) || !second.has("before0") {
			t.Errorf("applied %d records after the restart, want only the missed one", got)
		}
	})
}

func TestFollowerSkipsAndCountsJunk(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := created(t, open(t))
		appendTo(t, log, 0, []byte("junk before the header"))
		n := ready(t, log, true)
		good, misplaced, want := n.name("good"), n.name("misplaced"), int64(4)
		appendTo(t, log, 0, []byte{0xff}, []byte(`{"format":1}`), record(good), []byte("null"))
		if n.Partitions() > 1 {
			appendTo(t, log, 1, record(misplaced))
			want++
		}
		for _, each := range []*node{n, ready(t, log, false)} {
			must(t, each.BarrierAll(t.Context()))
			if s := each.Status(); s.Skipped != want || s.Lag != 0 || !each.has(good) || each.has(misplaced) {
				t.Errorf("want %d skipped and only the good record; status %+v", want, s)
			}
		}
		n.stop()
		if got := start(t, log, n.db, false).Status().Skipped; got != want {
			t.Errorf("after a restart %d are skipped, want %d", got, want)
		}
	})
}

// A broker answers at once, with no records, when compaction has emptied the batch at an offset.
func TestFollowerNamesEmptyPagesAndDoesNotSpin(t *testing.T) {
	onBothLogs(t, func(t *testing.T, open opener) {
		log := &faulty{Log: open(t)}
		n := ready(t, log, true)
		log.hideEntries.Store(true)
		before, began := log.fetches.Load(), time.Now()
		appendTo(t, log, 0, record(n.name("hidden")))
		if n.Barrier(within(t, 3*brief), 0) == nil {
			t.Error("a barrier passed without the record")
		}
		if got, limit := log.fetches.Load()-before, 10+int64(time.Since(began)/(20*time.Millisecond)); got > limit {
			t.Errorf("%d fetches, want at most %d", got, limit)
		}
		n.awaitProblem(t, "if this lasts, it was compacted")
		wantOutcome(t, n.write(within(t, patience), n.name("refused")), ErrNotWritten)
		log.hideEntries.Store(false)
		must(t, n.Barrier(t.Context(), 0))
	})
}

func TestDivergenceOutlastsFetchesInFlight(t *testing.T) {
	p := newPartition(0, position{})
	p.fail(errDiverged)
	p.advance(position{CaughtUp: true}, 0, time.Now())
	if err := p.failing(0); !errors.Is(err, errDiverged) || p.staleness() != never {
		t.Errorf("after a late page: %v, staleness %v", err, p.staleness())
	}
	p.fail(errInjected)
	if err := p.failing(0); !errors.Is(err, errDiverged) {
		t.Errorf("after a late failure: %v", err)
	}
}
