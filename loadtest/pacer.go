package loadtest

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// sleepSlack is how late a sleep may end: an idle Go runtime waits in whole
// milliseconds.
const sleepSlack = 2 * time.Millisecond

// A pacer waits for requests to fall due.
type pacer struct {
	start time.Time
	spin  *spinner // nil when sleeping is exact enough
}

// wait returns the time since the start, once that is at least due or ctx ends.
func (p pacer) wait(ctx context.Context, due time.Duration) time.Duration {
	for {
		now := time.Since(p.start)
		left := due - now
		switch {
		case left <= 0 || ctx.Err() != nil:
			return now
		case p.spin == nil:
			time.Sleep(min(left, 50*time.Millisecond))
		case left > sleepSlack:
			time.Sleep(min(left-sleepSlack, 50*time.Millisecond))
		default:
			p.spin.yield()
		}
	}
}

// A spinner lets a busy loop give way to goroutines that wait for the network.
// runtime.Gosched will not do: while any goroutine can run, the runtime polls
// the network only every 10 ms, so on one core answers would lie unread. Parking
// on a pipe that is already readable makes it poll at once, and never sleep.
type spinner struct {
	r, w   *os.File
	raw    syscall.RawConn
	step   func(fd uintptr) bool
	parked bool
	token  [1]byte
}

func newSpinner() (*spinner, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s := &spinner{r: r, w: w}
	if s.raw, err = r.SyscallConn(); err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.step = func(uintptr) bool {
		if s.parked = !s.parked; !s.parked {
			return true
		}
		_, err := s.w.Write(s.token[:])
		return err != nil
	}
	return s, nil
}

// yield ignores errors: without the pipe the loop merely spins, and the run
// reports the lateness that results.
func (s *spinner) yield() {
	s.parked = false
	if s.raw.Read(s.step) == nil && !s.parked {
		_, _ = s.r.Read(s.token[:])
	}
}

func (s *spinner) close() error { return errors.Join(s.r.Close(), s.w.Close()) }
