package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

const get = "GET /a HTTP/1.1\r\nHost: short.test\r\n\r\n"

var generous = Limits{Connections: 100, Request: time.Minute, Idle: time.Hour}

type running struct {
	t       *testing.T
	address string
	stop    func() error
}

// onBothPaths runs a test on this system's own path and on the portable one.
func onBothPaths(t *testing.T, limits Limits, handler fasthttp.RequestHandler, test func(*testing.T, running)) {
	if handler == nil {
		handler = func(ctx *fasthttp.RequestCtx) { ctx.SetBodyString(ctx.RemoteAddr().String()) }
	}
	for name, portable := range map[string]bool{"native": false, "portable": true} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			check(t, err)
			s, err := New(listener, Config{Handler: handler, Limits: limits, Logger: slog.New(slog.DiscardHandler), portable: portable})
			check(t, err)
			ctx, cancel := context.WithCancel(context.Background())
			served := make(chan error)
			go func() { served <- s.Serve(ctx, time.Minute) }()
			stop := sync.OnceValue(func() error { cancel(); return <-served })
			t.Cleanup(func() { check(t, stop()) })
			test(t, running{t, listener.Addr().String(), stop})
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type client struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
}

func (r running) dial(first string) client {
	conn, err := net.Dial("tcp", r.address)
	check(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	check(r.t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	c := client{conn.(*net.TCPConn), r.t, bufio.NewReader(conn)}
	c.send(first)
	return c
}

func (c client) send(text string) {
	_, err := io.WriteString(c, text)
	check(c.t, err)
}

func (c client) expect(status int) string {
	c.t.Helper()
	response, err := http.ReadResponse(c.reader, nil)
	check(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(c.t, err)
	if response.StatusCode != status {
		c.t.Fatalf("status %d, want %d", response.StatusCode, status)
	}
	return string(body)
}

func (c client) expectClosed() {
	c.t.Helper()
	if _, err := io.Copy(io.Discard, c.reader); errors.Is(err, os.ErrDeadlineExceeded) {
		c.t.Fatal("the server kept the connection open")
	}
}

func TestEveryRequestOnAConnectionIsAnswered(t *testing.T) {
	onBothPaths(t, generous, nil, func(t *testing.T, r running) {
		c := r.dial(get)
		if got := c.expect(200); got != c.LocalAddr().String() {
			t.Errorf("the visitor's address is %q", got)
		}
		// Requests that arrive in pieces, and while the one before is being answered.
		for i := range 2000 {
			cut := i % len(get)
			c.send(get + get[:cut])
			c.send(get[cut:])
			c.expect(200)
			c.expect(200)
		}
	})
}

func TestLargeHeadersAndAnswers(t *testing.T) {
	large := strings.Repeat("x", 8<<20)
	onBothPaths(t, generous, func(ctx *fasthttp.RequestCtx) { ctx.SetBodyString(large) }, func(t *testing.T, r running) {
		withCookie := func(size int) string { return get[:len(get)-2] + "Cookie: a=" + large[:size] + "\r\n\r\n" }
		if r.dial(withCookie(20<<10)).expect(200) != large {
			t.Error("the answer was cut")
		}
		r.dial(withCookie(30 << 10)).expect(431)
	})
}

func TestSlowAndIdleClientsAreTimedOut(t *testing.T) {
	large := strings.Repeat("x", 32<<20)
	answer := func(ctx *fasthttp.RequestCtx) {
		if string(ctx.Path()) == "/large" {
			ctx.SetBodyString(large)
		}
	}
	limits := Limits{Connections: 100, Request: 300 * time.Millisecond, Idle: 600 * time.Millisecond}
	onBothPaths(t, limits, answer, func(t *testing.T, r running) {
		silent, idle, deaf := r.dial(""), r.dial(get), r.dial(strings.Replace(get, "/a", "/large", 1))
		idle.expect(200)
		trickling := r.dial("GET /a HTTP/1.1\r\nX: ")
		var err error
		for ; err == nil; _, err = trickling.Write([]byte("x")) {
			time.Sleep(20 * time.Millisecond)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a trickle kept the connection open")
		}
		idle.expectClosed()
		silent.expectClosed()
		// A write fails only once the server has closed, and nothing was read to let it finish.
		for err = nil; err == nil; _, err = deaf.Write([]byte("x")) {
			time.Sleep(20 * time.Millisecond)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a client that does not read kept the connection open")
		}
	})
}

func TestAClientThatClosesBehindItsRequestIsLetGo(t *testing.T) {
	onBothPaths(t, Limits{Connections: 100, Request: 3 * time.Second, Idle: time.Hour}, nil, func(t *testing.T, r running) {
		var clients []client
		for range 20 {
			c := r.dial(get)
			c.expect(200)
			c.send(get)
			check(t, c.CloseWrite())
			clients = append(clients, c)
		}
		for _, c := range clients {
			c.expect(200)
			c.expectClosed()
		}
	})
}

func TestVisitorsBeyondTheLimitWaitTheirTurn(t *testing.T) {
	onBothPaths(t, Limits{Connections: 2, Request: time.Minute, Idle: time.Hour}, nil, func(t *testing.T, r running) {
		first, second := r.dial(get), r.dial(get)
		first.expect(200)
		second.expect(200)
		third := r.dial(get)
		check(t, third.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
		if _, err := third.reader.Peek(1); err == nil {
			t.Fatal("a third connection was served")
		}
		check(t, errors.Join(first.Close(), third.SetReadDeadline(time.Now().Add(30*time.Second))))
		third.expect(200)
	})
}

func TestDrainingFinishesWhatHasBegun(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	slow := func(ctx *fasthttp.RequestCtx) {
		if string(ctx.Path()) == "/slow" {
			entered <- struct{}{}
			<-release
		}
	}
	onBothPaths(t, generous, slow, func(t *testing.T, r running) {
		idle, busy := r.dial(get), r.dial(strings.Replace(get, "/a", "/slow", 1))
		idle.expect(200)
		<-entered
		stopped := make(chan error)
		go func() { stopped <- r.stop() }()
		idle.expectClosed()
		release <- struct{}{}
		busy.expect(200)
		check(t, <-stopped)
	})
}
