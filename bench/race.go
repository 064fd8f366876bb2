package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"stride/bench/internal/proc"
	"stride/bench/internal/report"
	"stride/loadtest"
)

// A sample is one slice of one contender.
type sample struct {
	done, errors int64 // operations
	elapsed, cpu time.Duration

	open        loadtest.Result // what the open-loop generator saw, if it ran
	logRequests float64         // an edge's requests to Kafka, a second
	peakMiB     float64
}

// A contender is one line of a table: some work for some processes.
type contender struct {
	name  string
	pids  []int
	slice func(context.Context) (sample, error)
	// finish, if set, waits for work that a slice has put off, such as reporting its clicks. Under
	// lasting load that work would take the core from visits, so its CPU time is added to the slice's length.
	finish func(context.Context) error
	// rounds, if above 0, leaves a contender that has no target out of later rounds.
	rounds int

	samples []sample
	errors  int64 // of all slices, the warm-up included
}

// race gives each contender a slice to warm up, and then one in each round.
func (l *lab) race(ctx context.Context, rounds int, contenders ...*contender) error {
	var pids []int
	for _, c := range contenders {
		pids = append(pids, c.pids...)
	}
	if err := l.rest(ctx, pids...); err != nil {
		return err
	}
	for _, c := range contenders {
		if _, err := c.take(ctx); err != nil {
			return err
		}
	}
	return takeRounds(ctx, rounds, contenders...)
}

func takeRounds(ctx context.Context, rounds int, contenders ...*contender) error {
	for round := range rounds {
		for _, i := range rand.Perm(len(contenders)) {
			c := contenders[i]
			if c.rounds > 0 && round >= c.rounds {
				continue
			}
			s, err := c.take(ctx)
			if err != nil {
				return err
			}
			c.samples = append(c.samples, s)
		}
	}
	return nil
}

// take runs a slice. Work that the slice leaves behind is waited for and charged
// to this contender's CPU time, so that it cannot slow the next one.
func (c *contender) take(ctx context.Context) (sample, error) {
	before, err := proc.CPUTime(c.pids...)
	if err != nil {
		return sample{}, fmt.Errorf("%s: %w", c.name, err)
	}
	s, err := c.slice(ctx)
	if err == nil && s.done == 0 {
		err = errors.New("a slice got nothing done")
	}
	atEnd, _ := proc.CPUTime(c.pids...) // a failure shows again below
	if err == nil && c.finish != nil {
		err = c.finish(ctx)
	}
	if err == nil {
		err = proc.Settle(ctx, 20*time.Millisecond, 10*time.Second, c.pids...)
	}
	after, gone := proc.CPUTime(c.pids...)
	if err := errors.Join(err, gone); err != nil {
		return s, fmt.Errorf("%s: %w", c.name, err)
	}
	if s.cpu += after - before; c.finish != nil {
		s.elapsed += after - atEnd
	}
	c.errors += s.errors
	return s, nil
}

func (c *contender) figure(of func(sample) float64) report.Figure {
	values := make([]float64, len(c.samples))
	for i, s := range c.samples {
		values[i] = of(s)
	}
	return report.Of(values...)
}

func (c *contender) rate() report.Figure {
	return c.figure(func(s sample) float64 { return float64(s.done) / s.elapsed.Seconds() })
}

func (c *contender) cpuMicros() report.Figure {
	return c.figure(func(s sample) float64 { return micros(s.cpu) / float64(s.done) })
}

// busy is the percentage of its core that the server used.
func (c *contender) busy() report.Figure {
	return report.Of(c.figure(func(s sample) float64 { return 100 * s.cpu.Seconds() / s.elapsed.Seconds() }).Median)
}

func micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// rateTable tabulates contenders' rates as multiples of base's.
func rateTable(s *report.Section, unit, baseName string, base *contender, contenders ...*contender) {
	s.Column(unit+"s a second", 0)
	s.Column("× "+baseName, 2)
	s.Column("CPU per "+unit+", µs", 1)
	s.Column("core busy, %", 0)
	s.Column("errors", 0)
	for _, c := range contenders {
		s.Line(c.name, c.rate(), c.rate().Over(base.rate()), c.cpuMicros(), c.busy(), report.Of(float64(c.errors)))
	}
}

// judgeRate sets ours against a target of at least so many times peer's rate.
func judgeRate(s *report.Section, work string, ours *contender, least float64, peerName string, peer *contender) {
	ratio := ours.rate().Over(peer.rate())
	s.Judge(work, fmt.Sprintf("at least %g × %s", least, peerName), ratio.Text(2), ratio.Median >= least, ours.errors+peer.errors)
}
