// Package model_test runs real controls and edges in one process, over a log whose appends it
// can hold, repeat and refuse, and compares them with a naive model.
package model_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"stride/control"
	"stride/edge"
	"stride/internal/rig/node"
	"stride/link"
	"stride/replication"
	"stride/replication/replicationtest"
)

const (
	partitions = 4
	patience   = time.Minute
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func await(t *testing.T, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); check() != nil; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(check())
		}
	}
}

// sending is one append on its way to the log.
type sending struct {
	partition int
	records   [][]byte
}

// wire is one control's way to the log.
type wire struct {
	*replicationtest.Log
	// before runs ahead of each append of links. With an error, the control sees the append fail.
	before atomic.Pointer[func(sending) error]
}

func (w *wire) set(before func(sending) error) { w.before.Store(&before) }

func (w *wire) Append(ctx context.Context, partition int, records [][]byte) (int64, error) {
	if before := w.before.Load(); before != nil {
		if err := (*before)(sending{partition, records}); err != nil {
			return 0, err
		}
	}
	return w.Log.Append(ctx, partition, records)
}

type direct struct{ http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	d.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

type controlNode struct {
	*node.Client
	dir     string
	counter link.Counter
	wire    *wire
	status  func() replication.Status
	stop    func()
}

func startControl(t *testing.T, log *replicationtest.Log, dir string, counter link.Counter) *controlNode {
	n := &controlNode{dir: dir, counter: counter, wire: &wire{Log: log}}
	c, err := control.Open(control.Config{
		DataDir: dir, Log: n.wire, Issuer: counter.Issuer, Issuers: counter.Stride, BaseURL: node.BaseURL,
		RootKey: node.DefaultKey, Version: "test", Logger: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { c.Run(ctx) })
	n.Client, n.status = &node.Client{URL: "http://127.0.0.1", Key: node.DefaultKey, Transport: direct{c.Handler()}}, c.Status
	n.stop = sync.OnceFunc(func() { cancel(); running.Wait(); must(t, c.Close()) })
	t.Cleanup(n.stop)
	await(t, c.CheckReady)
	return n
}

type edgeNode struct {
	*edge.Edge
	dir, url  string
	transport http.Transport
	stop      func()
}

func startEdge(t *testing.T, log *replicationtest.Log, dir string) *edgeNode {
	e, err := edge.Open(edge.Config{
		DataDir: dir, Log: log, CacheSize: 1 << 20, CacheTTL: time.Hour, BarrierTimeout: 8 * time.Second, MaxConnections: 16, Shards: 1,
		Logger: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	})
	must(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	n := &edgeNode{Edge: e, dir: dir, url: "http://" + listener.Addr().String() + "/"}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var served error
	running.Go(func() { e.Run(ctx) })
	running.Go(func() { served = e.Serve(ctx, listener, patience) })
	n.stop = sync.OnceFunc(func() {
		n.transport.CloseIdleConnections()
		cancel()
		running.Wait()
		must(t, errors.Join(served, e.Close()))
	})
	t.Cleanup(n.stop)
	await(t, e.CheckReady)
	return n
}

func (n *edgeNode) visit(t *testing.T, code string) (status int, location string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodHead, n.url+code, nil)
	must(t, err)
	response, err := n.transport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Location")
}
