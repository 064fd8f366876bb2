package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"time"

	"stride/bench/internal/proc"
	"stride/bench/internal/report"
	"stride/internal/rig/node"
	"stride/link"
)

const importRounds = 3

type imported struct{ seconds, peakMiB, nextCreate float64 }

func (l *lab) importRow(ctx context.Context, s *report.Section) error {
	sizes := []int{l.links / 10, l.links}
	runs := make([][]imported, len(sizes))
	for range importRounds {
		for i, rows := range sizes {
			run, err := l.importOnce(ctx, rows)
			if err != nil {
				return err
			}
			l.say("  %s rows: %.1f s", count(rows), run.seconds)
			runs[i] = append(runs[i], run)
		}
	}
	figure := func(size int, of func(imported) float64) report.Figure {
		var values []float64
		for _, run := range runs[size] {
			values = append(values, of(run))
		}
		return report.Of(values...)
	}
	seconds := func(run imported) float64 { return run.seconds }
	s.Column("seconds", 1)
	s.Column("server's peak memory, MiB", 0)
	s.Column("the next create, s", 2)
	for i, rows := range sizes {
		s.Line(count(rows)+" rows", figure(i, seconds), figure(i, func(run imported) float64 { return run.peakMiB }), figure(i, func(run imported) float64 { return run.nextCreate }))
	}
	s.Note("`stride import` of a YOURLS table into a new `stride serve` on one core, %d times. The codes count from 0, so the next create steps over them all.", importRounds)
	ratio := figure(1, seconds).Over(figure(0, seconds))
	s.Judge("importing "+count(l.links)+" rows", "at most 12 × the time for a tenth", ratio.Text(1), ratio.Median <= 12, 0)
	return nil
}

func (l *lab) importOnce(ctx context.Context, rows int) (run imported, err error) {
	defer l.scope()()
	serve, err := l.startStride(ctx, l.cores.Server, node.Config{Role: "serve"})
	if err != nil {
		return run, err
	}
	l.onClose(func() { discard(serve) })
	var file bytes.Buffer
	table := csv.NewWriter(&file)
	_ = table.Write([]string{"keyword", "url", "title", "timestamp", "clicks"}) // writes to memory do not fail
	for i := range rows {
		created := time.Unix(1.5e9+int64(i)*60, 0).UTC().Format(time.DateTime)
		_ = table.Write([]string{link.Encode(uint64(i)), l.asked[i%len(l.asked)], "Page " + strconv.Itoa(i), created, strconv.Itoa(i % 50)})
	}
	table.Flush()
	command := exec.CommandContext(ctx, l.binary, "import", "-", "--json", "--server", serve.Admin, "--api-key", serve.Key)
	command.Stdin = &file
	began := time.Now()
	out, err := command.Output()
	run.seconds = time.Since(began).Seconds()
	var summary struct{ Created int }
	if err != nil || json.Unmarshal(out, &summary) != nil || summary.Created != rows {
		return run, errors.Join(fmt.Errorf("the import of %d rows printed %.300q", rows, out), err)
	}
	began = time.Now()
	next, err := serve.API().Create(ctx, node.NewLink{URL: "https://example.com/next"})
	run.nextCreate = time.Since(began).Seconds()
	if number, _ := link.Decode(next.Code); err == nil && number < uint64(rows) {
		err = fmt.Errorf("after %d rows the next code is %s", rows, next.Code)
	}
	memory, memoryErr := proc.ReadMemory(serve.PID())
	run.peakMiB = memory.Peak
	return run, errors.Join(err, memoryErr)
}
