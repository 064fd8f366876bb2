package model_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"stride/internal/rig/node"
	"stride/link"
	"stride/replication"
	"stride/replication/replicationtest"
)

// promise is a version that a control acknowledged. A delete has neither number nor URL.
type promise struct {
	code    string
	version replicationtest.Version
}

// request runs on a control, and returns what it was promised.
type request func(*controlNode) []promise

// flight is a request whose first append is held back.
type flight struct {
	release chan struct{}
	done    chan []promise
	died    atomic.Bool
}

// world is a cluster under a seeded schedule. One goroutine takes the steps.
type world struct {
	t        *testing.T
	random   *rand.Rand
	log      *replicationtest.Log
	controls []*controlNode
	edges    []*edgeNode
	flights  map[*controlNode]*flight
	down     atomic.Int64 // the partition that takes no appends, or -1
	targets  int
	promises []promise
	highest  uint64 // of the counted codes acknowledged
	happened map[string]int

	mu   sync.Mutex
	late []sending // appends that may land at any time, for the first time or again
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), log: replicationtest.NewLog(partitions),
		flights: map[*controlNode]*flight{}, happened: map[string]int{},
	}
	w.down.Store(-1)
	for _, counter := range []link.Counter{{Issuer: 0, Stride: 2}, {Issuer: 0, Stride: 2}, {Issuer: 1, Stride: 2}, {Issuer: 0, Stride: 1}} {
		w.controls = append(w.controls, startControl(t, w.log, t.TempDir(), counter))
	}
	w.edges = []*edgeNode{startEdge(t, w.log, t.TempDir()), startEdge(t, w.log, t.TempDir())}
	return w
}

func (w *world) step() {
	i := w.random.IntN(len(w.controls))
	c := w.controls[i]
	switch choice := w.random.IntN(200); {
	case w.flights[c] != nil && choice < 4:
		w.flights[c].died.Store(true)
		w.land(c)
		w.restart(i)
		w.happened["death in mid-append"]++
	case w.flights[c] != nil && choice < 100:
		w.land(c)
	case w.flights[c] != nil:
		w.visit()
	case choice < 3:
		w.restart(i)
	case choice < 4:
		i %= len(w.edges)
		w.edges[i].stop()
		w.edges[i] = startEdge(w.t, w.log, w.keptOrEmptied(w.edges[i].dir))
	case choice < 12:
		w.down.Store(max(w.random.Int64N(2*partitions)-partitions, -1))
	case choice < 36:
		w.landLate()
	default:
		w.send(c, w.request())
	}
}

func (w *world) keptOrEmptied(dir string) string {
	if w.random.IntN(2) == 0 {
		return w.t.TempDir()
	}
	return dir
}

// restart gives a control any place among 1, 2, 3 or 5 issuers, which may well be another's.
func (w *world) restart(i int) {
	old := w.controls[i]
	old.stop()
	counter := old.counter
	if w.random.IntN(2) == 0 {
		counter.Stride = []uint64{1, 2, 3, 5}[w.random.IntN(4)]
		counter.Issuer = w.random.Uint64N(counter.Stride)
	}
	w.controls[i] = startControl(w.t, w.log, w.keptOrEmptied(old.dir), counter)
	w.happened["restart"]++
}

func (w *world) keepForLater(s sending) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.late = append(w.late, s)
}

func (w *world) landLate() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.late) > 0 {
		i := len(w.late) - 1 - w.random.IntN(min(len(w.late), 8))
		w.log.Add(w.late[i].partition, w.late[i].records...)
		w.late = slices.Delete(w.late, i, i+1)
		w.happened["late append"]++
	}
}

// send starts a request, and returns once it has ended or its first append is held.
func (w *world) send(c *controlNode, do request) {
	f, held := &flight{release: make(chan struct{}), done: make(chan []promise, 1)}, make(chan struct{})
	fate, first := w.random.IntN(40), atomic.Bool{}
	c.wire.set(func(s sending) error {
		switch {
		case int64(s.partition) == w.down.Load():
			return fmt.Errorf("the partition is down (%w)", replication.ErrNotWritten)
		case first.Swap(true):
		case fate < 16:
			close(held)
			<-f.release
		case fate < 17:
			w.log.Add(s.partition, s.records...)
			return errors.New("the reply was lost")
		case fate < 18:
			w.keepForLater(s)
			return errors.New("the request timed out")
		case fate < 24:
			w.keepForLater(s)
		}
		if f.died.Load() { // nobody hears what the control answers
			w.keepForLater(s)
			return replication.ErrNotWritten
		}
		return nil
	})
	w.flights[c] = f
	go func() { f.done <- do(c) }()
	select {
	case <-held:
	case promises := <-f.done:
		f.done <- promises
		w.land(c)
	}
}

// land lets a control's request end.
func (w *world) land(c *controlNode) {
	f := w.flights[c]
	delete(w.flights, c)
	close(f.release)
	for _, p := range <-f.done {
		w.promises = append(w.promises, p)
		if number, ok := link.Decode(p.code); ok && p.version.Number == 1 {
			w.highest = max(w.highest, number)
		}
	}
}

func (w *world) target() string {
	w.targets++
	return fmt.Sprint("https://example.com/", w.targets)
}

// recent returns one of the codes last written, so that writers meet.
func (w *world) recent() string {
	return w.promises[len(w.promises)-1-w.random.IntN(min(len(w.promises), 4))].code
}

func (w *world) request() request {
	switch choice := w.random.IntN(10); {
	case choice < 5 || len(w.promises) == 0:
		links := make([]node.NewLink, 1+w.random.IntN(3))
		for i := range links {
			links[i] = node.NewLink{URL: w.target(), Reuse: new(w.random.IntN(2) == 0)}
		}
		return w.create(links...)
	case choice < 7: // an alias in the issuers' way
		return w.create(node.NewLink{URL: w.target(), Code: link.Encode(w.highest + w.random.Uint64N(4))})
	case choice < 9:
		code, target := w.recent(), w.target()
		return func(c *controlNode) []promise {
			edited, err := c.Edit(context.Background(), code, node.Change{URL: target})
			return w.answered(err, promise{code, replicationtest.Version{Number: edited.Version, URL: target}}, http.StatusGone)
		}
	}
	code := w.recent()
	return func(c *controlNode) []promise {
		return w.answered(c.Delete(context.Background(), code), promise{code: code}, http.StatusServiceUnavailable)
	}
}

func (w *world) create(links ...node.NewLink) request {
	return func(c *controlNode) (promises []promise) {
		results, err := c.Batch(context.Background(), links)
		if err != nil {
			w.t.Error(err)
		}
		for i, result := range results {
			p := promise{result.Link.Code, replicationtest.Version{Number: 1, URL: links[i].URL}}
			number, _ := link.Decode(p.code)
			switch counted := links[i].Code == ""; {
			case result.Error == nil && counted && number%c.counter.Stride != c.counter.Issuer:
				w.t.Errorf("issuer %+v issued the number %d", c.counter, number)
			case result.Error == nil:
				promises = append(promises, p)
			case counted:
				w.answered(result.Error, p, http.StatusServiceUnavailable)
			default:
				w.answered(result.Error, p, http.StatusConflict)
			}
		}
		return promises
	}
}

// answered returns the promise of a request that succeeded. It may fail with 503 or one other status.
func (w *world) answered(err error, p promise, refusal int) []promise {
	if err == nil {
		return []promise{p}
	}
	if status := node.StatusOf(err); status != refusal && status != http.StatusServiceUnavailable {
		w.t.Errorf("writing %+v: %v", p, err)
	}
	return nil
}
