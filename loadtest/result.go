package loadtest

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// The rate counts as kept when at most one request in a hundred left more than
// lateAfter behind its schedule, and none stayed unsent.
const lateAfter = 10 * time.Millisecond

// Result is what a run saw.
type Result struct {
	Format  int     `json:"format"`
	Seconds float64 `json:"seconds"`
	// OfferedRate is the schedule's rate; AchievedRate counts right answers.
	OfferedRate  float64 `json:"offered_rate"`
	AchievedRate float64 `json:"achieved_rate"`
	// KeptRate tells whether requests left on schedule; if not, Warning says why.
	KeptRate bool   `json:"kept_rate"`
	Warning  string `json:"warning,omitempty"`

	All     Stats `json:"all"`
	Hits    Stats `json:"hits"`
	Misses  Stats `json:"misses"`
	Creates Stats `json:"creates"`
	// SendDelay is the part of each latency that passed before the request left.
	SendDelay Latency   `json:"send_delay"`
	Failures  []Failure `json:"failures"`
}

// Stats covers one kind of request. Failed requests count in the latency too.
type Stats struct {
	Requests int64   `json:"requests"`
	Errors   int64   `json:"errors"`
	Latency  Latency `json:"latency"`
}

// Latency gives quantiles in microseconds, to three significant figures.
type Latency struct {
	P50  float64 `json:"p50_us"`
	P90  float64 `json:"p90_us"`
	P99  float64 `json:"p99_us"`
	P999 float64 `json:"p999_us"`
	Max  float64 `json:"max_us"`
}

// A Failure counts the requests that went wrong in one way.
type Failure struct {
	Cause   string `json:"cause"`
	Count   int64  `json:"count"`
	Example string `json:"example"`
}

// A tally gathers outcomes from all connections.
type tally struct {
	rate float64

	mu        sync.Mutex
	latency   [kinds]*hdrhistogram.Histogram
	errors    [kinds]int64
	sendDelay *hdrhistogram.Histogram
	failures  map[string]*Failure
	// queuedLate counts the generator's own delays; sentLate adds those of
	// waiting for a free connection.
	queuedLate, sentLate, neverSent int64
}

func newTally(rate float64) *tally {
	t := &tally{rate: rate, sendDelay: newHistogram(), failures: map[string]*Failure{}}
	for k := range t.latency {
		t.latency[k] = newHistogram()
	}
	return t
}

func newHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(64, int64(time.Hour), 3) }

func record(h *hdrhistogram.Histogram, d time.Duration) {
	_ = h.RecordValue(int64(min(max(d, 0), time.Hour))) // fails only out of range
}

func (t *tally) scheduled(late time.Duration) {
	if late > lateAfter {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.queuedLate++
	}
}

func (t *tally) unsent(k kind, waited time.Duration) {
	t.finished(k, waited, waited, failure{"never sent", "no connection came free in time"})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.neverSent++
}

func (t *tally) finished(k kind, sendDelay, latency time.Duration, failed failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	record(t.latency[k], latency)
	record(t.sendDelay, sendDelay)
	if sendDelay > lateAfter {
		t.sentLate++
	}
	if failed.cause == "" {
		return
	}
	t.errors[k]++
	if t.failures[failed.cause] == nil {
		t.failures[failed.cause] = &Failure{Cause: failed.cause, Example: failed.example}
	}
	t.failures[failed.cause].Count++
}

func (t *tally) result(elapsed time.Duration) Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := Result{
		Format: 1, Seconds: elapsed.Seconds(), OfferedRate: t.rate,
		SendDelay: quantiles(t.sendDelay), Failures: []Failure{},
	}
	all := newHistogram()
	for k, stats := range [kinds]*Stats{hit: &r.Hits, miss: &r.Misses, create: &r.Creates} {
		*stats = Stats{t.latency[k].TotalCount(), t.errors[k], quantiles(t.latency[k])}
		all.Merge(t.latency[k])
		r.All.Errors += t.errors[k]
	}
	r.All.Requests, r.All.Latency = all.TotalCount(), quantiles(all)
	if elapsed > 0 {
		r.AchievedRate = float64(r.All.Requests-r.All.Errors) / r.Seconds
	}
	for _, f := range t.failures {
		r.Failures = append(r.Failures, *f)
	}
	slices.SortFunc(r.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Cause, b.Cause))
	})
	r.Warning = t.warning(r.All.Requests)
	r.KeptRate = r.Warning == ""
	return r
}

func (t *tally) warning(requests int64) string {
	if t.sentLate*100 <= requests && t.neverSent == 0 {
		return ""
	}
	cause := "every connection was busy, so add connections, or else the server or this machine is at its limit"
	if t.queuedLate*2 > t.sentLate {
		cause = "the generator itself fell behind, so give it more CPU or lower the rate"
	}
	return fmt.Sprintf("the rate was not kept (of %d requests, %d waited over %v to leave and %d never left): %s",
		requests, t.sentLate, lateAfter, t.neverSent, cause)
}

func quantiles(h *hdrhistogram.Histogram) Latency {
	if h.TotalCount() == 0 {
		return Latency{}
	}
	at := func(percent float64) float64 { return float64(h.ValueAtPercentile(percent)) / 1e3 }
	return Latency{P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: float64(h.Max()) / 1e3}
}
