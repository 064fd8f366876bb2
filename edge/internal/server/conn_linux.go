//go:build amd64 || arm64

package server

import (
	"encoding/binary"
	"io"
	"iter"
	"net"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// conn is a TCP connection that differs from the standard library's in three ways. It joins the
// runtime's poller only once it has to wait. After emptying the socket it waits before it reads
// again, and so skips the read that would fail. And it has no timers: the sweep keeps its time.
type conn struct {
	listener *listener
	fd       uintptr
	peer     unix.RawSockaddrInet6 // or an IPv4 address in the same space
	remote   net.TCPAddr           // here so that RemoteAddr allocates nothing
	phase    atomic.Int64          // see enter

	reading sync.Mutex
	emptied bool
	ahead   *readAhead // nil unless it holds bytes
	await   func() (struct{}, bool)
	release func()

	writing sync.Mutex
	ending  bool // the answer being written is the last

	mu     sync.Mutex // held by others while they use fd, whose number is reused once it is closed
	closed bool       // written under all three locks
	file   *os.File
}

// readAhead holds a request while fasthttp, which waits for a single byte, gets its buffers.
type readAhead struct {
	rest  []byte
	bytes [4 << 10]byte
}

func (c *conn) Read(p []byte) (int, error) {
	c.reading.Lock()
	defer c.reading.Unlock()
	for !c.closed {
		if c.ahead != nil || len(p) == 0 {
			return c.takeAhead(p), nil
		}
		if c.emptied && !c.wait() {
			break
		}
		n, errno := c.fill(p)
		switch {
		case errno == unix.EAGAIN:
			c.emptied = true
		case errno == unix.EINTR:
		case errno != 0 || n == 0: // a reset needs no answer either
			return 0, io.EOF
		default:
			if c.phase.Load()&1 == idle {
				c.enter(busy)
			}
			return n, nil
		}
	}
	return 0, net.ErrClosed
}

// fill receives into p, and reads ahead if p is tiny.
func (c *conn) fill(p []byte) (int, syscall.Errno) {
	if len(p) > 1 {
		n, errno := c.receive(p, 0)
		c.emptied = errno == 0 && n > 0 && n < len(p)
		return n, errno
	}
	ahead := c.listener.buffers.Get().(*readAhead)
	n, errno := c.fill(ahead.bytes[:])
	if errno != 0 {
		n = 0
	}
	c.ahead, ahead.rest = ahead, ahead.bytes[:n]
	return c.takeAhead(p), errno
}

func (c *conn) takeAhead(p []byte) (n int) {
	if c.ahead == nil {
		return 0
	}
	n = copy(p, c.ahead.rest)
	if c.ahead.rest = c.ahead.rest[n:]; len(c.ahead.rest) == 0 {
		c.listener.buffers.Put(c.ahead)
		c.ahead = nil
	}
	return n
}

// receive is a raw call, unknown to the scheduler, which is safe because it never blocks.
func (c *conn) receive(p []byte, flags uintptr) (int, syscall.Errno) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, c.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	return int(n), errno
}

// wait returns when the socket may have become readable.
//
// The poller reports only changes, and RawConn.Read forgets those that came before it was called,
// which is why the standard library must try a read first. Here one RawConn.Read runs as a
// coroutine for the whole life of the connection, so nothing is ever forgotten.
func (c *conn) wait() bool {
	if c.await == nil {
		raw, err := c.pollable().SyscallConn()
		if err != nil {
			return false
		}
		c.await, c.release = iter.Pull(func(yield func(struct{}) bool) {
			_ = raw.Read(func(uintptr) bool { return !yield(struct{}{}) })
		})
	}
	_, ok := c.await()
	return ok
}

// pollable hands the socket to the poller and to the sweep.
func (c *conn) pollable() *os.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		c.file = os.NewFile(c.fd, "visitor")
		c.listener.watch(c)
	}
	return c.file
}

func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.closed {
		return 0, net.ErrClosed
	}
	if len(p) == 0 {
		return 0, nil
	}
	if c.listener.oneCore {
		// Other requests that are ready get handled first, and all their answers go out in a row,
		// which keeps both our code and the kernel's in cache. On more cores it would contend.
		runtime.Gosched()
	}
	flags := uintptr(unix.MSG_NOSIGNAL)
	if c.ending {
		flags |= unix.MSG_MORE // the close that follows sends it, in one packet with the FIN
	}
	sent, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, c.fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	if errno != 0 {
		if sent = 0; errno != unix.EAGAIN && errno != unix.EINTR {
			return 0, errno
		}
	}
	if int(sent) < len(p) {
		c.enter(busy)
		if n, err := c.pollable().Write(p[sent:]); err != nil {
			return int(sent) + n, err
		}
	}
	c.enter(idle)
	return len(p), nil
}

// Close may be called from any goroutine, as fasthttp does with idle connections when it drains.
func (c *conn) Close() error {
	for _, lock := range [...]*sync.Mutex{&c.reading, &c.writing} {
		if !lock.TryLock() {
			c.shutDown(unix.SHUT_RDWR)
			lock.Lock()
		}
	}
	defer c.reading.Unlock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	defer c.listener.open.Add(-1)
	if !c.emptied {
		c.discardUnread()
	}
	if c.file == nil {
		_, _, _ = unix.RawSyscall(unix.SYS_CLOSE, c.fd, 0, 0)
		return nil
	}
	if c.release != nil {
		c.release()
	}
	c.listener.forget(c)
	return c.file.Close()
}

// discardUnread drops the rest of a refused request. Closing over it would send a reset, and the
// client might never see why it was refused.
func (c *conn) discardUnread() {
	_, _, _ = unix.RawSyscall6(unix.SYS_RECVFROM, c.fd, 0, 1<<20, unix.MSG_TRUNC, 0, 0)
}

// shutDown wakes whoever waits on the socket.
func (c *conn) shutDown(how int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed {
		_ = unix.Shutdown(int(c.fd), how)
	}
}

func (c *conn) LocalAddr() net.Addr { return c.listener.addr }

func (c *conn) RemoteAddr() net.Addr {
	port := int(binary.BigEndian.Uint16((*[2]byte)(unsafe.Pointer(&c.peer.Port))[:]))
	c.remote = net.TCPAddr{IP: c.peer.Addr[:], Port: port}
	if c.peer.Family == unix.AF_INET {
		c.remote.IP = (*unix.RawSockaddrInet4)(unsafe.Pointer(&c.peer)).Addr[:]
	}
	return &c.remote
}

// Deadlines are the sweep's job.
func (c *conn) SetDeadline(time.Time) error      { return nil }
func (c *conn) SetReadDeadline(time.Time) error  { return nil }
func (c *conn) SetWriteDeadline(time.Time) error { return nil }
