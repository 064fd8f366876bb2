//go:build amd64 || arm64

package server

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A connection is busy from its first byte of a request to the last byte of the answer, and idle
// between requests. Further bytes do not restart the time, so trickling gains nothing.
const (
	busy = 0
	idle = 1
)

// A connection that sends a request has ticksPerRequest sweeps for it. When others are waiting
// for room, any connection has crowdedTicks.
const (
	ticksPerRequest = 10
	crowdedTicks    = 3
)

// enter notes a connection's phase, and the tick at which it began.
func (c *conn) enter(phase int64) { c.phase.Store(c.listener.ticks.Load()<<1 | phase) }

func (l *listener) watch(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waited[c] = struct{}{}
}

func (l *listener) forget(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.waited, c)
}

// sweep ends the connections that are late, until ctx ends.
func (l *listener) sweep(ctx context.Context) {
	tick := l.limits.Request / ticksPerRequest
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		allowed := [...]int64{busy: ticksPerRequest, idle: int64(l.limits.Idle / tick)}
		if l.crowded.Swap(false) {
			allowed = [...]int64{crowdedTicks, crowdedTicks}
		}
		now := l.ticks.Add(1)
		l.mu.Lock()
		conns := slices.Collect(maps.Keys(l.waited))
		l.mu.Unlock()
		for _, c := range conns {
			phase := c.phase.Load()
			if age := now - phase>>1; age > allowed[phase&1] {
				c.shutDown(unix.SHUT_RDWR)
			} else if age == 2 {
				c.wakeIfEnded()
			}
		}
	}
}

// wakeIfEnded covers the one event that waiting before reading can miss: a client's close that
// arrived together with its last bytes.
func (c *conn) wakeIfEnded() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	var one [1]byte
	if n, errno := c.receive(one[:], unix.MSG_PEEK); n == 0 || errno != 0 && errno != unix.EAGAIN {
		_ = unix.Shutdown(int(c.fd), unix.SHUT_RD)
	}
}
