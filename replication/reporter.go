package replication

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"stride/link"
)

const (
	// ReportEvery is the longest that a running node goes without a report.
	ReportEvery = 5 * time.Second
	// News is looked for once a second, and after an edit or a setting at once, but not more often
	// than reportGap allows.
	reportGap = 50 * time.Millisecond
)

// Reporter appends a node's reports to the click log, which is how controls know the fleet.
type Reporter struct {
	// Log is the click log, and Follower follows the links.
	Log      Log
	Follower *Follower
	// Node holds the fields that never change.
	Node link.Report
	// Problems, if set, adds to the follower's.
	Problems func() []string
	Logger   *slog.Logger

	run      string
	sequence uint64
	last     link.Report
	unsent   []byte // a report in doubt, which goes again before any other
	verified bool
}

// Report describes the node now.
func (r *Reporter) Report() link.Report {
	status, report := r.Follower.Status(), r.Node
	report.SentAt = time.Now().UTC().Truncate(time.Millisecond)
	report.LogID, report.Links, report.Lag, report.Ready, report.Problems = status.LogID, status.Links, status.Lag, status.Ready, status.Problems
	if r.Problems != nil {
		report.Problems = append(report.Problems, r.Problems()...)
	}
	report.Problems = report.Problems[:min(len(report.Problems), 10)]
	report.Positions = slices.Repeat([]int64{link.NotFollowed}, r.Follower.Partitions())
	for _, p := range status.Positions {
		if p.Partition < len(report.Positions) {
			report.Positions[p.Partition] = p.Position
		}
	}
	return report
}

// Run reports until ctx ends, and then says that the node has stopped.
func (r *Reporter) Run(ctx context.Context) {
	r.run = link.RandomCode(16)
	problems := newProblems(r.Logger)
	failures := 0
	for ctx.Err() == nil {
		wait := time.Second
		if err := r.sendNews(ctx, false); err == nil {
			failures = 0
		} else if failures++; failures < 20 { // the topic may be in the making
			wait = 200 * time.Millisecond
		} else if ctx.Err() == nil {
			problems.say(slog.LevelWarn, "cannot report to the fleet: "+err.Error())
		}
		sleep(ctx, reportGap)
		select {
		case <-r.Follower.changed:
		case <-time.After(wait - reportGap):
		case <-ctx.Done():
		}
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_ = r.sendNews(parting, true) // unheard, the node is listed as silent instead
}

func (r *Reporter) sendNews(ctx context.Context, stopped bool) error {
	if err := r.flush(ctx); err != nil {
		return err
	}
	report := r.Report()
	report.Stopped = stopped
	same := slices.Equal(report.Positions, r.last.Positions) && report.Ready == r.last.Ready && slices.Equal(report.Problems, r.last.Problems)
	if same && !stopped && report.SentAt.Sub(r.last.SentAt) < ReportEvery-time.Second/2 {
		return nil
	}
	record, err := link.NewRecord(r.run, r.sequence+1, &report)
	if err != nil {
		return err
	}
	r.sequence, r.last, r.unsent = record.Version, report, record.Bytes()
	return r.flush(ctx)
}

func (r *Reporter) flush(ctx context.Context) (err error) {
	if !r.verified { // nothing may come before the header
		if _, err := readIdentity(ctx, r.Log); err != nil {
			return err
		}
	}
	if r.unsent != nil {
		if _, err = r.Log.Append(ctx, 0, [][]byte{r.unsent}); err == nil {
			r.unsent = nil
		}
	}
	r.verified = err == nil
	return err
}
