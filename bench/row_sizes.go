package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"stride/bench/internal/report"
	"stride/internal/rig/node"
)

func (l *lab) sizesRow(ctx context.Context, s *report.Section) error {
	c, err := l.corpus(ctx, l.links)
	if err != nil {
		return err
	}
	defer l.scope()()
	serve, err := l.restartedServe(ctx)
	if err != nil {
		return err
	}
	kafka, err1 := fileBytes(filepath.Join(l.kafkaDir, "node0", "data", c.topic+"-*"), "*.log")
	local, err2 := bytesBeforeZeros(filepath.Join(serve.Dir, "log", "links.log"))
	control, err3 := fileBytes(filepath.Join(serve.Dir, "control"), "*.sst", "*.blob")
	edge, err4 := fileBytes(filepath.Join(serve.Dir, "edge"), "*.sst", "*.blob")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	targets := 0
	for _, e := range c.entries {
		targets += len(l.stored[e.target])
	}

	s.Column("bytes a link", 1)
	line := func(name string, total int64) { s.Line(name, report.Of(float64(total)/float64(l.links))) }
	line("the target alone", int64(targets))
	line("the Kafka log, one replica", kafka)
	line("the local log", local)
	line("the control's store", control)
	line("the edge's store", edge)
	s.Note("%s links, never edited. Only data counts: Kafka's segments without their indexes, the local log without the zeros "+
		"ahead of its end, and Pebble's tables without its write-ahead logs.", count(l.links))
	s.Note("The local log and both stores are those of a `stride serve` that took the links in API batches of %s, "+
		"was restarted and came to rest. No compaction is forced.", count(batchSize))
	noteAppended(s)
	s.Note("Kafka adds 61 bytes to each batch, which a link that is created alone bears alone.")
	if l.urls == "" {
		s.Note("**These URLs are generated: use -urls for real ones.**")
	}
	return nil
}

// restartedServe returns a stopped node whose links are all in Pebble's tables.
func (l *lab) restartedServe(ctx context.Context) (*node.Node, error) {
	l.say("  creating %s links in stride serve", count(l.links))
	serve, err := l.startStride(ctx, l.cores.Server, node.Config{Role: "serve"})
	if err != nil {
		return nil, err
	}
	l.onClose(func() { discard(serve) })
	var c corpus
	if err := l.grow(ctx, &c, serve.API(), l.links); err != nil {
		return nil, err
	}
	if err := serve.Restart(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(l.spotCheck(ctx, &c, serve), l.rest(ctx, serve.PID())); err != nil {
		return nil, err
	}
	return serve, serve.Stop()
}

// fileBytes sums the lengths of the files that match a name in the folders that match dir.
func fileBytes(dir string, names ...string) (total int64, err error) {
	for _, name := range names {
		paths, err := filepath.Glob(filepath.Join(dir, name))
		if err != nil {
			return 0, err
		}
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil {
				return 0, err
			}
			total += info.Size()
		}
	}
	if total == 0 {
		return 0, fmt.Errorf("%s holds no data in %v", dir, names)
	}
	return total, nil
}

// bytesBeforeZeros returns a file's length without the zeros at its end.
func bytesBeforeZeros(path string) (length int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	block := make([]byte, 1<<20)
	for offset := int64(0); ; {
		n, err := file.Read(block)
		if errors.Is(err, io.EOF) {
			return length, nil
		} else if err != nil {
			return 0, err
		}
		if data := bytes.TrimRight(block[:n], "\x00"); len(data) > 0 {
			length = offset + int64(len(data))
		}
		offset += int64(n)
	}
}
