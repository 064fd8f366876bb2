// Package server runs fasthttp with limits fit for the open internet.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// maxHeaderBytes bounds the request line and all headers. Every open connection holds that much.
	maxHeaderBytes = 24 << 10
	maxBodyBytes   = 4 << 10
)

// Limits bound what clients can hold.
type Limits struct {
	Connections int
	// Request is the time allowed for sending a request, and for taking its answer.
	Request time.Duration
	// Idle is how long a connection may stay open between requests.
	Idle time.Duration
}

// Config describes a Server.
type Config struct {
	Handler fasthttp.RequestHandler
	// Refuse answers a request that could not be read.
	Refuse func(*fasthttp.RequestCtx, error)
	Limits Limits
	TLS    *tls.Config // nil for plain HTTP
	Logger *slog.Logger

	portable bool // in tests: take the path of systems other than Linux
}

// Server serves one listener.
type Server struct {
	http     *fasthttp.Server
	listener net.Listener
	sweep    func(context.Context) // nil where fasthttp keeps the time
}

// New takes over a listener.
func New(tcp *net.TCPListener, config Config) (*Server, error) {
	s := &Server{http: &fasthttp.Server{
		Handler:                       config.Handler,
		ErrorHandler:                  config.Refuse,
		Logger:                        quietLogger{config.Logger},
		Concurrency:                   2*config.Limits.Connections + 64, // the listener keeps the limit
		ReadBufferSize:                maxHeaderBytes,
		WriteBufferSize:               2 << 10,
		MaxRequestBodySize:            maxBodyBytes,
		DisablePreParseMultipartForm:  true,
		SecureErrorLogMessage:         true,
		NoDefaultServerHeader:         true,
		NoDefaultContentType:          true,
		CloseOnShutdown:               true,
		LazyRequestTime:               true,
		DisableHeaderNamesNormalizing: true,
	}}
	if config.portable {
		s.listenPortably(tcp, config)
	} else if err := s.listen(tcp, config); err != nil {
		return nil, err
	}
	if config.TLS != nil {
		s.listener = tls.NewListener(s.listener, config.TLS)
	}
	return s, nil
}

// Serve serves until ctx ends, and then drains for at most patience. After an error, requests
// may still be running.
func (s *Server) Serve(ctx context.Context, patience time.Duration) error {
	if s.sweep != nil {
		sweeping, stop := context.WithCancel(context.Background())
		swept := make(chan struct{})
		go func() { defer close(swept); s.sweep(sweeping) }()
		defer func() { stop(); <-swept }()
	}
	served := make(chan error, 1)
	go func() { served <- s.http.Serve(s.listener) }()
	select {
	case err := <-served:
		return fmt.Errorf("the public port stopped: %w", errors.Join(err, net.ErrClosed))
	case <-ctx.Done():
	}
	_ = s.listener.Close() // Shutdown does nothing if Serve has not begun
	<-served
	draining, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.http.ShutdownWithContext(draining); errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("visits were still open after %v", patience)
	}
	return nil
}

// quietLogger keeps clients' mistakes, which anyone can make at any rate, out of the log.
type quietLogger struct{ logger *slog.Logger }

func (q quietLogger) Printf(format string, args ...any) {
	if q.logger.Enabled(context.Background(), slog.LevelDebug) {
		q.logger.Debug("public port", "event", fmt.Sprintf(format, args...))
	}
}

// acceptPause is the wait before accepting again when no descriptor or no room is left.
const acceptPause = 10 * time.Millisecond

// complainer logs a failure to accept at most once in ten seconds. It serves one goroutine.
type complainer struct {
	logger *slog.Logger
	last   time.Time
}

func (c *complainer) pause(cause error) {
	if time.Since(c.last) > 10*time.Second {
		c.last = time.Now()
		c.logger.Warn("new visitors have to wait; if this is real traffic, raise --max-connections and the limit on open files", "cause", cause)
	}
	time.Sleep(acceptPause)
}

var errFull = errors.New("all connections are in use")
