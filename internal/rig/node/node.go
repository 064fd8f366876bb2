// Package node runs the real stride binary on loopback, for tests, benchmarks
// and demos, and talks to it as a visitor and as an API client.
package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"stride/internal/rig/child"
	"stride/internal/rig/port"
)

const (
	scheme         = "http://"
	readyTimeout   = 90 * time.Second // unless the caller's context has a deadline
	stopTimeout    = 45 * time.Second
	requestTimeout = 60 * time.Second
	idleConns      = 256
)

// Node is one stride server, which keeps its ports and data over restarts.
// Requests may run concurrently with each other and with one caller that stops,
// kills or restarts it.
type Node struct {
	Public, Admin, Ops string // base URLs; empty where the role has no such port
	Dir                string
	Key                string

	config    Config
	ports     port.Set
	transport *http.Transport
	output    child.Output
	process   atomic.Pointer[child.Process]
}

// Start starts a node and waits until it is ready. ctx bounds the wait, not the
// node's life: call Close.
func Start(ctx context.Context, config Config) (*Node, error) {
	config.Role = cmp.Or(config.Role, "serve")
	n := &Node{
		Dir:       config.Dir,
		Key:       cmp.Or(config.Key, DefaultKey),
		config:    config,
		transport: &http.Transport{MaxIdleConnsPerHost: idleConns, IdleConnTimeout: 5 * time.Second},
	}
	err := n.prepare()
	if err == nil {
		err = n.launch(ctx, nil)
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	return n, nil
}

// Run starts a node that is closed when the test ends. If the test fails, the
// node's output is printed.
func Run(t testing.TB, config Config) *Node {
	t.Helper()
	if config.Binary == "" {
		config.Binary = Binary(t)
	}
	n, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		n.Close()
		if t.Failed() {
			t.Logf("output of stride %s at %s:\n%s", n.config.Role, n.Ops, child.Tail(n.Output(), 200))
		}
	})
	return n
}

func (n *Node) prepare() (err error) {
	reserve := func(url *string, number int) {
		if err == nil {
			var addr string
			addr, err = n.ports.Reserve(number)
			*url = scheme + addr
		}
	}
	reserve(&n.Ops, n.config.Ports.Ops)
	if n.config.Role != "control" {
		reserve(&n.Public, n.config.Ports.Public)
	}
	if n.config.Role != "edge" {
		reserve(&n.Admin, n.config.Ports.Admin)
	}
	if err == nil && n.Dir == "" {
		n.Dir, err = os.MkdirTemp("", "stride-"+n.config.Role+"-")
	}
	return err
}

func (n *Node) launch(ctx context.Context, extraArgs []string) error {
	process, err := child.Start(n.command(extraArgs))
	if err != nil {
		return fmt.Errorf("start stride %s: %w", n.config.Role, err)
	}
	n.process.Store(process)
	if n.config.NoWait {
		return nil
	}
	return n.WaitReady(ctx)
}

// WaitReady waits until /readyz answers 200. It fails at once if the node exits.
func (n *Node) WaitReady(ctx context.Context) error {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readyTimeout)
		defer cancel()
	}
	return n.explain("is not ready", n.process.Load().Await(ctx, func(ctx context.Context) error {
		status, _, err := n.get(ctx, n.Ops+"/readyz")
		if err == nil && status != http.StatusOK {
			return fmt.Errorf("/readyz answers %d", status)
		}
		return err
	}))
}

// PID returns the id of the node's latest process.
func (n *Node) PID() int { return n.process.Load().PID() }

// Running reports whether the node's latest process has yet to exit.
func (n *Node) Running() bool { return n.process.Load().Running() }

// Kill is kill -9. It returns when the process has gone.
func (n *Node) Kill() {
	n.process.Load().Kill()
	n.transport.CloseIdleConnections()
}

// Stop sends SIGTERM and waits. It fails unless the node exits with status 0.
func (n *Node) Stop() error {
	n.transport.CloseIdleConnections()
	return n.explain("did not stop cleanly", n.process.Load().Stop(stopTimeout))
}

// Wait waits for the node to exit by itself. The error wraps an *exec.ExitError
// unless the status was 0.
func (n *Node) Wait(ctx context.Context) error {
	process := n.process.Load()
	select {
	case <-process.Done():
		return n.explain("exited", process.Wait())
	case <-ctx.Done():
		return n.explain("is still running", ctx.Err())
	}
}

// Restart starts the node again on the same ports and data, after a Stop if it
// is running. extraArgs apply to this run only.
func (n *Node) Restart(ctx context.Context, extraArgs ...string) error {
	if n.process.Load().Running() {
		if err := n.Stop(); err != nil {
			return err
		}
	}
	return n.launch(ctx, extraArgs)
}

// Pause freezes the node, with its connections open, until Resume.
func (n *Node) Pause() { n.process.Load().Pause() }

// Resume undoes Pause.
func (n *Node) Resume() { n.process.Load().Resume() }

// Close kills the node and gives up its ports, and its directory if temporary.
func (n *Node) Close() {
	if n.process.Load() != nil {
		n.Kill()
	}
	n.ports.Release()
	if n.config.Dir == "" {
		os.RemoveAll(n.Dir)
	}
}

// Output returns the standard output and error of all the node's runs so far.
func (n *Node) Output() string { return n.output.String() }

// Visit asks the public port for "/"+code, and never follows the redirect. The
// code is not escaped, so a path or query may follow it.
func (n *Node) Visit(code string) (status int, location string, err error) {
	return n.get(context.Background(), n.Public+"/"+code)
}

// get bypasses http.Client, which refuses a Location that net/url cannot parse.
func (n *Node) get(ctx context.Context, url string) (status int, location string, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := n.transport.RoundTrip(request)
	if err != nil {
		return 0, "", fmt.Errorf("GET %s: %w", url, err)
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, response.Header.Get("Location"), err
}

// API returns a client of the node's admin port, with the root key.
func (n *Node) API() *Client {
	return &Client{URL: n.Admin, Key: n.Key, Transport: n.transport}
}

// explain adds the end of the node's output to an error.
func (n *Node) explain(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("stride %s %s: %w\n%s", n.config.Role, what, err, child.Tail(n.Output(), 20))
}
