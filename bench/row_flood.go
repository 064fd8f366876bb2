package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"stride/bench/internal/report"
	"stride/bench/internal/wrk"
	"stride/loadtest"
)

const (
	trickleRate = 2_000
	floodRate   = 20_000
	createRate  = 1_000
	// maxRequestsPerMiss is what "bounded" is taken to mean in a flood. An edge
	// that asked Kafka about each miss would score 1.
	maxRequestsPerMiss = 0.25
	// keepingUp is the share of the offered rate that must be answered. It is
	// below 1 because a slice includes the wait for its last answers.
	keepingUp = 0.9
)

func (l *lab) floodRow(ctx context.Context, s *report.Section) error {
	hot, err := l.headline(ctx)
	if err != nil {
		return err
	}
	defer l.scope()()
	control, err := l.startControl(ctx, l.cores.Rest, hot.corpus)
	if err != nil {
		return err
	}
	misses := func(rate int) *contender {
		return l.beside(hot, "beside "+count(rate)+" misses a second", loadtest.Config{
			Target: hot.url(), Mix: loadtest.Mix{Misses: 1}, Rate: float64(rate), Connections: 256,
		})
	}
	alone, trickle, flood := l.beside(hot, "alone", loadtest.Config{}), misses(trickleRate), misses(floodRate)
	creates := l.beside(hot, "beside "+count(createRate)+" creates a second", loadtest.Config{
		Admin: control.Admin, APIKey: control.Key, Mix: loadtest.Mix{Creates: 1}, Rate: createRate, Connections: 256,
	})
	rounds := (l.slices + 2) / 3
	trickle.rounds = (rounds + 2) / 3
	all := []*contender{alone, trickle, flood, creates}
	if err := l.race(ctx, rounds, all...); err != nil {
		return err
	}

	sideRate := func(s sample) float64 { return s.open.AchievedRate }
	kafkaRate := func(s sample) float64 { return s.logRequests }
	rateTable(s, "redirect", "alone", alone, all...)
	s.Column("misses or creates a second", 0)
	s.Column("their p99, ms", 1)
	s.Column("edge's requests to Kafka a second", 0)
	s.Note("%d rounds (%d at the lower rate of misses). The edge's CPU time for the other work is charged to the redirects.",
		rounds, trickle.rounds)
	if l.cores.Rest == l.cores.Load {
		s.Note("Kafka, the control and the second generator share wrk's core, so part of the loss is wrk's: see how busy the edge was.")
	}
	for i, c := range all {
		var rate, p99 report.Figure
		if c != alone {
			rate, p99 = c.figure(sideRate), c.figure(func(s sample) float64 { return s.open.All.Latency.P99 / 1e3 })
		}
		s.Lines[i].Figures = append(s.Lines[i].Figures, rate, p99, c.figure(kafkaRate))
		noteProblems(s, c)
	}
	loss := func(c *contender) float64 { return 100 * (1 - c.rate().Over(alone.rate()).Median) }
	perMiss := flood.figure(func(s sample) float64 { return s.logRequests / max(1, s.open.AchievedRate) }).Median
	answered := flood.figure(sideRate).Median
	s.Judge("hot redirects "+flood.name, fmt.Sprintf("no errors; the misses keep up; at most %g requests to Kafka for each miss", maxRequestsPerMiss),
		fmt.Sprintf("%.0f%% slower at %s misses a second; %.3f requests for each", loss(flood), report.Number(answered, 0), perMiss),
		answered >= keepingUp*floodRate && perMiss <= maxRequestsPerMiss, alone.errors+trickle.errors+flood.errors)
	made := creates.figure(sideRate).Median
	s.Judge("hot redirects "+creates.name, "no errors; the creates keep up",
		fmt.Sprintf("%.0f%% slower at %s creates a second", loss(creates), report.Number(made, 0)),
		made >= keepingUp*createRate, creates.errors)
	return nil
}

// beside is the hot edge under wrk, while the open-loop generator offers other
// work, if that has a rate, for just as long.
func (l *lab) beside(hot *hotSet, name string, other loadtest.Config) *contender {
	c := l.underWrk(hot.server, wrk.KeepAlive)
	visit := c.slice
	c.name = name
	c.slice = func(ctx context.Context) (sample, error) {
		before, err := logRequests(ctx, hot.edge)
		if err != nil {
			return sample{}, err
		}
		start := time.Now()
		stop := offer(ctx, other)
		s, err1 := visit(ctx)
		open, err2 := stop()
		after, err3 := logRequests(ctx, hot.edge)
		s.open, s.errors, s.logRequests = open, s.errors+open.All.Errors, (after-before)/time.Since(start).Seconds()
		return s, errors.Join(err1, err2, err3)
	}
	return c
}

// offer runs the generator until stop is called.
func offer(ctx context.Context, config loadtest.Config) (stop func() (loadtest.Result, error)) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		running sync.WaitGroup
		result  loadtest.Result
		err     error
	)
	if config.Rate > 0 {
		config.Duration, config.Seed = time.Minute, rand.Uint64()
		running.Go(func() { result, err = loadtest.Run(ctx, config) })
	}
	return func() (loadtest.Result, error) {
		cancel()
		running.Wait()
		return result, err
	}
}
