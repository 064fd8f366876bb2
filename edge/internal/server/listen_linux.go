//go:build amd64 || arm64

package server

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/valyala/fasthttp"
	"golang.org/x/sys/unix"
)

// listener accepts connections that cost as few system calls as possible: for a visitor with one
// request, accept, receive, send and close.
type listener struct {
	file    *os.File
	raw     syscall.RawConn
	addr    net.Addr
	limits  Limits
	oneCore bool
	complainer

	// accepted and failure are the results of tryAccept, which is bound once to save an allocation.
	try      func(fd uintptr) bool
	accepted *conn
	failure  syscall.Errno

	buffers sync.Pool // of *readAhead
	closed  atomic.Bool
	open    atomic.Int64
	crowded atomic.Bool  // a visitor has had to wait since the last sweep
	ticks   atomic.Int64 // sweeps so far: the only clock that connections read

	mu     sync.Mutex
	waited map[*conn]struct{} // only a connection that has ever waited can be late
}

func (s *Server) listen(tcp *net.TCPListener, config Config) error {
	file, err := tcp.File()
	if err != nil {
		return fmt.Errorf("take over the public port: %w", err)
	}
	l := &listener{file: file, addr: tcp.Addr(), limits: config.Limits, waited: map[*conn]struct{}{}}
	l.logger, l.try = config.Logger, l.tryAccept
	if l.raw, err = file.SyscallConn(); err != nil {
		return errors.Join(err, file.Close())
	}
	s.listener, s.sweep = l, l.sweep
	// With this fasthttp holds no buffers between requests. So an idle connection costs little,
	// and all requests on a core work in the same few, which stay in its cache.
	s.http.ReduceMemoryUsage = true
	s.http.Handler = func(ctx *fasthttp.RequestCtx) {
		config.Handler(ctx)
		if c, plain := ctx.Conn().(*conn); plain && ctx.Request.Header.ConnectionClose() {
			c.ending = true
		}
	}
	l.oneCore = runtime.GOMAXPROCS(0) == 1
	l.buffers.New = func() any { return new(readAhead) }
	return errors.Join(tcp.Close(), l.raw.Control(func(fd uintptr) {
		// Both only save time. Connections inherit the first; the second holds one back until
		// its request has arrived.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1)
	}))
}

func (l *listener) Accept() (net.Conn, error) {
	for !l.closed.Load() {
		if l.open.Load() >= int64(l.limits.Connections) {
			l.crowded.Store(true)
			l.pause(errFull)
			continue
		}
		if err := l.raw.Read(l.try); err != nil {
			break
		}
		switch l.failure {
		case 0:
			l.open.Add(1)
			return l.accepted, nil
		case unix.EINTR, unix.ECONNABORTED:
		default: // out of descriptors or memory, at which fasthttp would stop
			l.crowded.Store(true)
			l.pause(l.failure)
		}
	}
	return nil, net.ErrClosed
}

func (l *listener) tryAccept(fd uintptr) (done bool) {
	var peer unix.RawSockaddrInet6
	size := uint32(unsafe.Sizeof(peer))
	accepted, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, fd, uintptr(unsafe.Pointer(&peer)), uintptr(unsafe.Pointer(&size)),
		unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
	if l.failure = errno; errno == 0 {
		l.accepted = &conn{listener: l, fd: accepted, peer: peer}
		l.accepted.enter(busy)
	}
	return errno != unix.EAGAIN
}

func (l *listener) Close() error {
	if l.closed.Swap(true) {
		return nil
	}
	return l.file.Close()
}

func (l *listener) Addr() net.Addr { return l.addr }
