package main

import (
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadInputIsRefusedInOneLine(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for args, want := range map[string]string{
		"-faults junk,flood": `no fault "flood"; choose from kill-leader`,
		"-plant typo":        `no bug "typo" to plant; choose from ack-before-log`,
		"-duration 2h":       "duration must be from",
		"-seed x":            "-h lists the flags",
		"extra":              `unexpected argument "extra"`,
		"":                   "make build",
	} {
		var stdout, stderr strings.Builder
		status := run(t.Context(), append([]string{"-binary", missing}, strings.Fields(args)...), &stdout, &stderr)
		if got := stderr.String(); status != exitNoRun || stdout.Len() > 0 || !strings.Contains(got, want) || strings.Count(got, "\n") != 1 {
			t.Errorf("%q: status %d and %q, want %q", args, status, got, want)
		}
	}
}

func TestDefaultsYieldToFlags(t *testing.T) {
	for args, want := range map[string]time.Duration{
		"":                                 3 * time.Minute,
		"-plant skip-barrier":              plantedDuration,
		"-plant skip-barrier -duration 3m": 3 * time.Minute,
	} {
		o, err := parse(strings.Fields("-seed 0 -faults junk,cut-edge "+args), io.Discard)
		if err != nil || o.Duration != want || o.Seed != 0 || !slices.Equal(o.Faults, []string{"junk", "cut-edge"}) {
			t.Errorf("%q: got %+v, %v", args, o, err)
		}
	}
}
