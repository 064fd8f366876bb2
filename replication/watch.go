package replication

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"stride/replication/internal/logs"
)

// tendStore syncs what was committed without a sync, and watches the disk.
func (f *Follower) tendStore(ctx context.Context) {
	for {
		f.problems.set(aboutDisk, f.config.DB.CheckSpace())
		if f.unsynced.Swap(false) {
			_ = f.config.DB.LogData(nil, pebble.Sync) // a failed commit ends the process
		}
		if !sleep(ctx, 250*time.Millisecond) {
			return
		}
	}
}

// watchLog re-reads the header and each partition's last applied record on a timer.
func (f *Follower) watchLog(ctx context.Context, l *layout) {
	for f.problems.get(aboutDivergence) == nil {
		if err := f.verifyHeader(ctx, l); permanent(err) {
			f.diverge(l, err)
			return
		}
		if count, err := f.log.Partitions(ctx); err == nil {
			f.problems.set(aboutPartitions, checkPartitionCount(f.log, count, l.Partitions))
		}
		if !sleep(ctx, f.config.VerifyEvery) {
			return
		}
		var wg sync.WaitGroup
		for _, p := range l.followed() {
			if p.verifiedAt.Load() == nil { // its own goroutine is about to
				continue
			}
			wg.Go(func() {
				if err := f.verify(ctx, l, p); permanent(err) {
					f.diverge(l, err)
				} else if errors.Is(err, errStalled) { // fetches at the end cannot see it
					p.fail(err)
				}
			})
		}
		wg.Wait()
	}
}

func checkPartitionCount(log Log, count, used int) error {
	if count <= used {
		return nil
	}
	return fmt.Errorf("%s has %d partitions, but its header fixes %d, so the added ones are not used; "+
		"to change the count, use `stride log copy`", log, count, used)
}

// watchSettings holds writes back while the log could drop records.
func (f *Follower) watchSettings(ctx context.Context) {
	judged, announce := false, sync.OnceFunc(func() { close(f.checked) })
	for pause := (backoff{}); ctx.Err() == nil; {
		err := f.log.Check(ctx)
		if err == nil || errors.Is(err, logs.ErrUnsafe) {
			judged = true
			f.problems.set(aboutSettings, err)
		} else if !judged { // otherwise the last verdict stands
			f.problems.hold(aboutSettings, fmt.Errorf("the log's settings have not been checked yet: %w", err))
		}
		announce()
		if err == nil {
			sleep(ctx, f.config.VerifyEvery)
		} else {
			pause.wait(ctx)
		}
	}
}
