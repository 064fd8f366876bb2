package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"time"

	"stride/bench/internal/report"
	"stride/bench/internal/wrk"
	"stride/loadtest"
)

func (l *lab) latencyRow(ctx context.Context, s *report.Section) error {
	hot, nginxServer, err := l.strideAndNginx(ctx)
	if err != nil {
		return err
	}
	if l.nginxMax == 0 {
		flatOut := l.underWrk(nginxServer, wrk.KeepAlive)
		if err := l.race(ctx, min(l.slices, 5), flatOut); err != nil {
			return err
		}
		l.nginxMax = flatOut.rate().Median
	}
	rate := math.Round(l.nginxMax / 2)
	stride, nginx := atFixedRate(hot.server, rate), atFixedRate(nginxServer, rate)
	if err := l.race(ctx, l.slices, stride, nginx); err != nil {
		return err
	}

	p99 := func(s sample) float64 { return s.open.All.Latency.P99 }
	s.Column("p50, µs", 0)
	s.Column("p99, µs", 0)
	s.Column("p99 × nginx", 2)
	s.Column("p99.9, µs", 0)
	s.Column("p99 of the wait to be sent, µs", 0)
	s.Column("CPU per redirect, µs", 1)
	s.Column("errors", 0)
	for _, c := range []*contender{stride, nginx} {
		s.Line(c.name, c.figure(func(s sample) float64 { return s.open.All.Latency.P50 }),
			c.figure(p99), c.figure(p99).Over(nginx.figure(p99)),
			c.figure(func(s sample) float64 { return s.open.All.Latency.P999 }),
			c.figure(func(s sample) float64 { return s.open.SendDelay.P99 }),
			c.cpuMicros(), report.Of(float64(c.errors)))
	}
	s.Note("An open loop of %s requests a second, with every `Location` checked. Latency runs from when a request "+
		"was due, so it includes the generator's own wait to send.", report.Number(rate, 0))
	ratio := stride.figure(p99).Over(nginx.figure(p99))
	measured, behind := ratio.Text(2), max(noteProblems(s, stride), noteProblems(s, nginx))
	// A generator that lags makes any two servers look alike.
	valid := behind*2 < l.slices
	if !valid {
		measured += ", but the rate was not kept"
	}
	s.Judge(fmt.Sprintf("p99 at %s a second", report.Number(rate, 0)), "at most 1.2 × nginx's",
		measured, valid && ratio.Median <= 1.2, stride.errors+nginx.errors)
	return nil
}

func atFixedRate(s *server, rate float64) *contender {
	return &contender{name: s.name, pids: s.pids, finish: s.finish, slice: func(ctx context.Context) (sample, error) {
		runtime.GC() // so that the harness does not collect during the slice
		r, err := loadtest.Run(ctx, loadtest.Config{
			Target: s.url(), Links: s.links, Rate: rate, Duration: time.Second,
			Connections: wrk.Connections, Spin: true, Seed: rand.Uint64(),
		})
		return sample{done: r.All.Requests, errors: r.All.Errors, elapsed: time.Second, open: r}, err
	}}
}

// noteProblems tells what went wrong for the open-loop generator, and returns
// the number of slices in which it did not keep its rate.
func noteProblems(s *report.Section, c *contender) (behind int) {
	var warning string
	var failures []loadtest.Failure
	for _, slice := range c.samples {
		failures = append(failures, slice.open.Failures...)
		if slice.open.Warning != "" {
			behind, warning = behind+1, slice.open.Warning
		}
	}
	if behind > 0 {
		s.Note("%s, in %d of %d slices: %s.", c.name, behind, len(c.samples), warning)
	}
	if len(failures) > 0 {
		s.Note("%s, the first failure: %s (%s).", c.name, failures[0].Cause, failures[0].Example)
	}
	return behind
}
