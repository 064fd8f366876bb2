// Package daemon wires a process together: its log, its roles and its ports, from start to drain.
package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"stride/control"
	"stride/edge"
	"stride/replication"
)

// drainPatience outlasts the longest write.
const drainPatience = 20 * time.Second

// Config describes a process. With both roles and no Kafka it is `stride serve`.
type Config struct {
	DataDir string
	Kafka   *replication.KafkaConfig
	Control *control.Config
	Edge    *edge.Config

	Listen, AdminListen, OpsListen string
	StoreCacheSize                 int64

	Version string
	Logger  *slog.Logger
	Stdout  io.Writer
}

// role is a control or an edge.
type role interface {
	Run(context.Context)
	CheckReady() error
	Status() replication.Status
	Close() error
}

type daemon struct {
	Config
	metrics  *prometheus.Registry
	ports    ports
	log      replication.Log
	control  *control.Control
	edge     *edge.Edge
	roles    []role
	newKey   bool
	draining atomic.Bool
}

// Run runs the process until ctx ends, and then drains it.
func Run(ctx context.Context, config Config) error {
	d := &daemon{Config: config, metrics: newRegistry(config.Version)}
	if err := d.check(); err != nil {
		return err
	}
	defer d.ports.close()
	if err := d.open(); err != nil {
		return errors.Join(err, d.close())
	}
	following, stopFollowing := context.WithCancel(context.Background())
	var followers sync.WaitGroup
	for _, r := range d.roles {
		followers.Go(func() { r.Run(following) })
	}
	err := d.serve(ctx)
	stopFollowing()
	followers.Wait()
	if err != nil {
		return err // requests may be running, so the stores stay open; they are crash-safe
	}
	if err := d.close(); err != nil {
		return err
	}
	d.Logger.Info("stopped")
	return nil
}

func (d *daemon) check() error {
	if d.Control != nil {
		if d.Kafka != nil && d.Control.RootKey == "" {
			return errors.New("a control needs the root API key: set STRIDE_ADMIN_KEY or STRIDE_ADMIN_KEY_FILE, to the same long random value on every control")
		}
		if err := d.Control.Check(); err != nil {
			return err
		}
	}
	if d.Edge != nil {
		return d.Edge.Check()
	}
	return nil
}

func (d *daemon) open() (err error) {
	if d.Kafka != nil {
		d.Kafka.OnRequest = countRequests(d.metrics)
		if d.log, err = replication.OpenKafka(*d.Kafka); err != nil {
			return err
		}
	}
	if err := d.listen(); err != nil {
		return err
	}
	if err := os.MkdirAll(d.DataDir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data directory; fix its permissions, or choose another --data-dir: %w", err)
	}
	if d.Kafka == nil {
		if d.log, err = replication.OpenLocal(d.DataDir, d.Logger); err != nil {
			return err
		}
	}
	d.tuneMemory()
	if err := d.openEdge(); err != nil {
		return err
	}
	return d.openControl()
}

func (d *daemon) openEdge() (err error) {
	if d.Edge == nil {
		return nil
	}
	config := *d.Edge
	config.DataDir, config.Log, config.StoreCacheSize = d.DataDir, d.log, d.StoreCacheSize
	config.Logger, config.Metrics = d.Logger.With("role", "edge"), d.metrics
	config.MaxConnections = d.fitConnections(config.MaxConnections)
	if d.edge, err = edge.Open(config); err == nil {
		d.roles = append(d.roles, d.edge)
	}
	return err
}

func (d *daemon) openControl() (err error) {
	if d.Control == nil {
		return nil
	}
	if d.Control.RootKey == "" {
		if d.Control.RootKey, d.newKey, err = loadOrMakeKey(d.DataDir); err != nil {
			return err
		}
	} else if len(d.Control.RootKey) < 16 {
		d.Logger.Warn("the root API key is short enough to guess; use 32 random characters or more")
	}
	config := *d.Control
	config.DataDir, config.Log, config.StoreCacheSize = d.DataDir, d.log, d.StoreCacheSize
	config.Logger, config.Metrics, config.Version = d.Logger.With("role", "control"), d.metrics, d.Version
	if d.edge != nil {
		config.AfterChange = d.edge.CatchUp
	}
	if d.control, err = control.Open(config); err == nil {
		d.roles = append(d.roles, d.control)
	}
	return err
}

// serve returns once every port has drained.
func (d *daemon) serve(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	opsCtx, stopOps := context.WithCancel(context.Background())
	defer stopOps()
	group.Go(func() error { return d.serveHTTP(opsCtx, d.ports.ops, d.opsHandler()) })
	if d.Kafka == nil {
		d.awaitLocalLog(ctx)
	}
	var traffic sync.WaitGroup
	serve := func(port func() error) {
		traffic.Add(1)
		group.Go(func() error { defer traffic.Done(); return port() })
	}
	if d.control != nil {
		serve(func() error { return d.serveHTTP(ctx, d.ports.admin, d.control.Handler()) })
	}
	if d.edge != nil {
		serve(func() error { return d.edge.Serve(ctx, d.ports.public, drainPatience) })
	}
	d.greet()
	<-ctx.Done()
	d.draining.Store(true)
	d.Logger.Info("draining")
	traffic.Wait()
	stopOps()
	return group.Wait()
}

// awaitLocalLog holds the first requests back for the moment that reading a local log's tail
// takes. A long rebuild is not waited for: it answers 503 meanwhile.
func (d *daemon) awaitLocalLog(ctx context.Context) {
	deadline := time.Now().Add(3 * time.Second)
	for _, r := range d.roles {
		for ctx.Err() == nil && time.Now().Before(deadline) && (r.CheckReady() != nil || r.Status().SecondsSinceSync == nil) {
			time.Sleep(2 * time.Millisecond)
		}
	}
}

func (d *daemon) close() (err error) {
	for _, r := range d.roles {
		err = errors.Join(err, r.Close())
	}
	if d.log != nil {
		err = errors.Join(err, d.log.Close())
	}
	return err
}
