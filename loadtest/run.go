package loadtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxBacklog bounds the requests that are due and wait for a connection.
const maxBacklog = 1 << 20

// Run offers the load and returns what it saw. Wrong answers are part of the
// Result; an error means that the run could not start. When ctx ends, no more
// requests fall due, and Run returns once the rest are answered or time out.
func Run(ctx context.Context, c Config) (Result, error) {
	c = c.withDefaults()
	if err := c.Check(); err != nil {
		return Result{}, err
	}
	if c.Mix.Hits > 0 && len(c.Links) == 0 {
		return Result{}, errors.New("hits need links to visit: give some, or leave hits out")
	}
	public, admin, err := c.endpoints()
	if err != nil {
		return Result{}, err
	}
	r := &run{config: c, script: newScript(c), tally: newTally(c.Rate)}
	r.visits, r.creates = newPool(c, public), newPool(c, admin)
	defer r.visits.close()
	defer r.creates.close()
	for _, p := range []pool{r.visits, r.creates} {
		if err := p.connect(ctx, c.Timeout); err != nil {
			return Result{}, err
		}
	}
	if c.Spin {
		if r.pacer.spin, err = newSpinner(); err != nil {
			return Result{}, fmt.Errorf("prepare to spin: %w", err)
		}
		defer r.pacer.spin.close()
	}
	return r.offer(ctx), nil
}

// A pool is the connections to one endpoint, and the requests waiting for them.
// A kind of request that the mix leaves out has an empty pool.
type pool struct {
	conns   []*conn
	backlog chan request
}

func newPool(c Config, to *endpoint) pool {
	if to == nil {
		return pool{backlog: make(chan request)}
	}
	size := min(c.Rate*min(c.Timeout, c.Duration).Seconds(), maxBacklog)
	p := pool{backlog: make(chan request, int(size)+1)}
	for range c.Connections {
		p.conns = append(p.conns, newConn(to))
	}
	return p
}

func (p pool) connect(ctx context.Context, timeout time.Duration) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for _, c := range p.conns {
		group.Go(func() error { return c.dial(ctx, time.Now().Add(timeout)) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("cannot connect (%w): check the address, and that the server is up", err)
	}
	return nil
}

func (p pool) close() {
	for _, c := range p.conns {
		c.close()
	}
}

type run struct {
	config          Config
	script          *script
	tally           *tally
	pacer           pacer
	visits, creates pool
}

func (r *run) offer(ctx context.Context) Result {
	var workers, reporter sync.WaitGroup
	r.pacer.start = time.Now().Add(5 * time.Millisecond) // time for the workers to start
	for _, p := range []pool{r.visits, r.creates} {
		for _, c := range p.conns {
			workers.Go(func() { r.work(c, p.backlog) })
		}
	}
	done := make(chan struct{})
	if r.config.Progress != nil {
		reporter.Go(func() { r.report(done) })
	}
	r.schedule(ctx)
	close(r.visits.backlog)
	close(r.creates.backlog)
	workers.Wait()
	elapsed := time.Since(r.pacer.start)
	close(done)
	reporter.Wait()
	return r.tally.result(elapsed)
}

// schedule queues each request when it falls due. It never waits for a server.
func (r *run) schedule(ctx context.Context) {
	chooser := newChooser(r.config)
	total := uint64(math.Ceil(r.config.Rate * r.config.Duration.Seconds()))
	for serial := range total {
		next := request{serial: serial, due: r.dueTime(serial)}
		next.kind, next.subject = chooser.next()
		now := r.pacer.wait(ctx, next.due)
		if ctx.Err() != nil {
			return
		}
		r.tally.scheduled(now - next.due)
		backlog := r.visits.backlog
		if next.kind == create {
			backlog = r.creates.backlog
		}
		select {
		case backlog <- next:
		default:
			r.tally.unsent(next.kind, r.config.Timeout)
		}
	}
	r.pacer.wait(ctx, r.config.Duration)
}

func (r *run) dueTime(serial uint64) time.Duration {
	return time.Duration(float64(serial) / r.config.Rate * float64(time.Second))
}

func (r *run) work(c *conn, backlog <-chan request) {
	var wire []byte
	start, timeout := r.pacer.start, r.config.Timeout
	for next := range backlog {
		wait := time.Since(start) - next.due
		if wait >= timeout {
			r.tally.unsent(next.kind, wait)
			continue
		}
		wire = r.script.appendRequest(wire[:0], c.to, next)
		resent, err := c.exchange(wire, start.Add(next.due+timeout))
		latency := time.Since(start) - next.due
		var failed failure
		switch {
		case err == nil:
			failed = r.script.judge(next, &c.answer, resent)
		case latency >= timeout:
			failed = failure{"timed out", fmt.Sprintf("no answer within %v", timeout)}
		default:
			failed = failure{"connection failed", fmt.Sprintf("%.200q", err)}
		}
		r.tally.finished(next.kind, wait, latency, failed)
	}
}

func (r *run) report(done <-chan struct{}) {
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-done:
			return
		case <-tick.C:
			r.config.Progress(r.tally.result(time.Since(r.pacer.start)))
		}
	}
}
