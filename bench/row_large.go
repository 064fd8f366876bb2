package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"syscall"

	"stride/bench/internal/proc"
	"stride/bench/internal/report"
	"stride/bench/internal/wrk"
)

const maxBytesPerLink = 100

// fillVisits returns more links than the hot tier can hold: it counts only an
// entry's target and freecache's header, and adds a tenth.
func (l *lab) fillVisits(c *corpus) int {
	const header = 24
	sample, size := c.entries[:min(len(c.entries), len(l.asked))], 0
	for _, e := range sample {
		size += header + len(l.stored[e.target])
	}
	return (hotTierMiB << 20) / (size / len(sample)) * 11 / 10
}

func (l *lab) largeRow(ctx context.Context, s *report.Section) error {
	size := slices.Max(l.sizes())
	c, err := l.servedCorpus(ctx, size)
	if err != nil {
		return err
	}
	hotSet, err := l.headline(ctx)
	if err != nil {
		return err
	}
	hot := l.underWrk(hotSet.server, wrk.KeepAlive)
	hot.name = count(hotLinks) + " hot links"
	uniform := l.visiting(c, func(int) int { return rand.IntN(size) })
	if err := l.race(ctx, l.slices, uniform, hot); err != nil {
		return err
	}
	rateTable(s, "redirect", "hot", hot, uniform, hot)
	s.Note("Each slice draws its codes afresh from all the links. The hot tier starts empty; the store's files are in the page cache.")
	noteAppended(s)
	work := "uniform visits to " + count(size) + " links"
	if size < largeLinks {
		work += " (the target is for 10 million: use -large)"
	}
	judgeRate(s, work, uniform, 0.5, "the hot rate", hot)
	return nil
}

// visiting is a corpus's edge under wrk. pick gives the index of the link for
// the nth visit, counted over all slices.
func (l *lab) visiting(c *corpus, pick func(n int) int) *contender {
	visited, prepared := 0, 100_000
	return &contender{name: count(len(c.entries)) + " links", pids: []int{c.edge.PID()}, slice: func(ctx context.Context) (sample, error) {
		for {
			codes, picked := make([]string, prepared), make([]int, prepared)
			for i := range codes {
				picked[i] = pick(visited + i)
				codes[i] = c.entries[picked[i]].codeText()
			}
			s, err := l.wrkSlice(ctx, c.edge.Public, codes, wrk.KeepAlive)
			for _, i := range picked[:min(int(s.done), prepared)] {
				if visited++; !c.visited[i] {
					c.visited[i], c.distinct = true, c.distinct+1
				}
			}
			if err != nil || s.errors > 0 || int(s.done) <= prepared {
				return s, err
			}
			// wrk came round to codes that it had just made hot: take the slice again.
			prepared = int(s.done) * 3 / 2
		}
	}}
}

func (l *lab) memoryRow(ctx context.Context, s *report.Section) error {
	s.Column("peak while catching up, MiB", 0)
	s.Column("after the visits, MiB", 0)
	s.Column("peak of all, MiB", 0)
	s.Note("Resident memory, with a %d MiB hot tier and a %d MiB store cache. To fill them, every link is visited, "+
		"or more links than the hot tier can hold.", hotTierMiB, storeCacheMiB)
	noteAppended(s)
	for _, size := range l.sizes() {
		c, err := l.servedCorpus(ctx, size)
		if err != nil {
			return err
		}
		// A step that is a prime above any size reaches each link once, scattered.
		const step = 15_485_863
		filler := l.visiting(c, func(n int) int { return n * step % size })
		for enough := min(size, l.fillVisits(c)); c.distinct < enough; {
			if _, err := filler.take(ctx); err != nil {
				return err
			}
		}
		memory, err := proc.ReadMemory(c.edge.PID())
		if err != nil {
			return err
		}
		s.Line(filler.name, report.Of(c.edgeMemory.Peak), report.Of(memory.Now), report.Of(memory.Peak))
		judgeMemory(s, "edge memory at "+filler.name, memory.Peak, hotTierMiB, filler.errors)
	}
	return nil
}

func judgeMemory(s *report.Section, work string, peakMiB float64, hotMiB int, errors int64) {
	limit := hotMiB + storeCacheMiB + allowanceMiB
	s.Judge(work, fmt.Sprintf("at most its caches plus %d MiB (%d MiB)", allowanceMiB, limit),
		fmt.Sprintf("%.0f MiB at the peak", peakMiB), peakMiB <= float64(limit), errors)
}

func (l *lab) diskRow(ctx context.Context, s *report.Section) error {
	s.Column("after catching up, bytes a link", 1)
	s.Column("of which write-ahead logs", 1)
	s.Column("after a restart, bytes a link", 1)
	s.Note("Blocks allocated to the edge's store, once it is idle; no compaction is forced. The write-ahead logs do not grow " +
		"with the links, and a restart empties them. The target is judged on the larger total.")
	noteAppended(s)
	s.Note("A URL recurs only every %s links, so its copies seldom share a compressed block.", count(len(l.asked)))
	for _, size := range l.sizes() {
		c, err := l.servedCorpus(ctx, size)
		if err != nil {
			return err
		}
		store := filepath.Join(c.edge.Dir, "edge")
		running, logs, err := diskUse(store)
		if err != nil {
			return err
		}
		if err := c.edge.Restart(ctx); err != nil {
			return err
		}
		if err := errors.Join(l.spotCheck(ctx, c, c.edge), l.rest(ctx, c.edge.PID())); err != nil {
			return err
		}
		restarted, _, err := diskUse(store)
		if err != nil {
			return err
		}
		n := float64(size)
		s.Line(count(size)+" links", report.Of(running/n), report.Of(logs/n), report.Of(restarted/n))
		work := "edge disk at " + count(size) + " links"
		if l.urls == "" {
			work += " (generated URLs; the target is for real ones: use -urls)"
		}
		perLink := max(running, restarted) / n
		s.Judge(work, fmt.Sprintf("at most %d bytes a link", maxBytesPerLink), report.Number(perLink, 1), perLink <= maxBytesPerLink, 0)
	}
	return nil
}

// diskUse returns the bytes allocated under dir, and the part in Pebble's logs.
func diskUse(dir string) (total, logs float64, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var stat syscall.Stat_t
		if err := syscall.Lstat(path, &stat); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		total += float64(stat.Blocks * 512)
		if filepath.Ext(path) == ".log" {
			logs += float64(stat.Blocks * 512)
		}
		return nil
	})
	return total, logs, err
}
