// Package edge is the node that redirects. It follows the log into a store of its own, and needs
// nothing else to answer a visit to a link that it knows.
package edge

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"stride/edge/internal/hot"
	"stride/edge/internal/redirect"
	"stride/edge/internal/server"
	"stride/edge/internal/store"
	"stride/internal/kv"
	"stride/internal/metric"
	"stride/replication"
)

// Config describes an edge.
type Config struct {
	DataDir string
	Log     replication.Log
	// CacheSize is the memory for the hot tier, and StoreCacheSize that for Pebble, in bytes.
	CacheSize, StoreCacheSize int64
	// CacheTTL is how long an entry stays in the hot tier after its last visit.
	CacheTTL time.Duration
	// BarrierTimeout is how long a miss waits for the log.
	BarrierTimeout time.Duration
	MaxConnections int
	Logger         *slog.Logger
	Metrics        prometheus.Registerer
}

// Check reports a setting that cannot work, without touching the disk.
func (c *Config) Check() error {
	switch {
	case c.CacheSize < 1<<20:
		return errors.New("--cache-size must be at least 1MiB")
	case c.CacheTTL < time.Second || c.CacheTTL > 365*24*time.Hour:
		return errors.New("--cache-ttl must be from 1s to 8760h")
	case c.BarrierTimeout < 10*time.Millisecond || c.BarrierTimeout > 8*time.Second:
		return errors.New("--barrier-timeout must be from 10ms to 8s")
	case c.MaxConnections < 1:
		return errors.New("--max-connections must be at least 1")
	}
	return nil
}

// Edge is an open edge.
type Edge struct {
	config   Config
	db       *kv.DB
	clock    hot.Clock
	follower *replication.Follower
	handler  *redirect.Handler
}

// Open opens the edge's store, in the folder "edge" of the data directory.
func Open(config Config) (_ *Edge, err error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	e := &Edge{config: config}
	e.db, err = kv.Open(kv.Options{
		Dir: filepath.Join(config.DataDir, store.Role), Role: store.Role, Format: store.Format,
		CacheSize: config.StoreCacheSize, Logger: config.Logger,
	})
	if err != nil {
		return nil, err
	}
	if err := e.assemble(config); err != nil {
		return nil, errors.Join(err, e.db.Close())
	}
	return e, nil
}

func (e *Edge) assemble(config Config) (err error) {
	tier := hot.New(config.CacheSize, config.CacheTTL, &e.clock)
	links := store.New(e.db, tier)
	e.follower, err = replication.NewFollower(replication.FollowerConfig{
		Log: config.Log, DB: e.db, Apply: links.Apply, BarrierTimeout: config.BarrierTimeout, Logger: config.Logger,
	})
	if err != nil {
		return err
	}
	e.handler = redirect.New(links, e.follower, config.Logger)

	e.follower.Register(config.Metrics, store.Role)
	e.handler.Register(config.Metrics)
	m := metric.In(config.Metrics)
	const name, help = "stride_edge_hot_lookups_total", "Lookups in the hot tier, by result."
	m.With("result", "hit").Counter(name, help, func() float64 { return float64(tier.Hits()) })
	m.With("result", "miss").Counter(name, help, func() float64 { return float64(tier.Misses()) })
	return nil
}

// Run follows the log until ctx ends, which should be after Serve has returned.
func (e *Edge) Run(ctx context.Context) {
	var wg sync.WaitGroup
	wg.Go(func() { e.clock.Run(ctx) })
	e.follower.Run(ctx)
	wg.Wait()
}

// Serve answers visits until ctx ends, and then drains for at most patience.
// After an error, requests may still be running, and Close must not be called.
func (e *Edge) Serve(ctx context.Context, listener *net.TCPListener, patience time.Duration) error {
	s, err := server.New(listener, server.Config{
		Handler: e.handler.Serve, Refuse: e.handler.Refuse, Logger: e.config.Logger,
		Limits: server.Limits{Connections: e.config.MaxConnections, Request: 10 * time.Second, Idle: 90 * time.Second},
	})
	if err != nil {
		return err
	}
	return s.Serve(ctx, patience)
}

// CatchUp waits, for no longer than a barrier may, until the edge has applied all that the log holds.
func (e *Edge) CatchUp(ctx context.Context) { e.follower.Freshen(ctx, e.config.BarrierTimeout) }

// CheckReady says why the edge should not be sent visitors, if so.
func (e *Edge) CheckReady() error { return e.follower.CheckReady() }

// Status describes the edge's view of the log.
func (e *Edge) Status() replication.Status { return e.follower.Status() }

// Close closes the store. Run and Serve must have returned.
func (e *Edge) Close() error { return e.db.Close() }
