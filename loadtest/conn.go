package loadtest

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	maxHeaderBytes = 32 << 10
	maxBodyBytes   = 1 << 20
)

// An endpoint is a server that requests go to.
type endpoint struct {
	addr   string // host:port
	host   string // the Host header
	prefix string // the path before a code or route, with no trailing slash
	tls    *tls.Config
}

func parseEndpoint(raw string, trust *tls.Config) (*endpoint, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not an address: write it like http://127.0.0.1:8080", raw)
	}
	e := &endpoint{host: u.Host, prefix: strings.TrimRight(u.EscapedPath(), "/")}
	port := "80"
	if u.Scheme == "https" {
		port, e.tls = "443", cmp.Or(trust, &tls.Config{})
	}
	e.addr = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return e, nil
}

// A conn is one keep-alive connection, redialled when it breaks. It carries
// one request at a time and allocates nothing for it.
type conn struct {
	to     *endpoint
	socket net.Conn
	reader *bufio.Reader
	answer fasthttp.Response // of the last exchange
}

func newConn(to *endpoint) *conn {
	return &conn{to: to, reader: bufio.NewReaderSize(nil, maxHeaderBytes)}
}

func (c *conn) dial(ctx context.Context, deadline time.Time) (err error) {
	dialer := &net.Dialer{Deadline: deadline}
	if c.to.tls != nil {
		c.socket, err = (&tls.Dialer{NetDialer: dialer, Config: c.to.tls}).DialContext(ctx, "tcp", c.to.addr)
	} else {
		c.socket, err = dialer.DialContext(ctx, "tcp", c.to.addr)
	}
	c.reader.Reset(c.socket)
	return err
}

func (c *conn) close() {
	if c.socket != nil {
		c.socket.Close()
		c.socket = nil
	}
}

// exchange sends a request and reads its answer. A server may close an idle
// connection at any moment, so, as in a browser, a request that meets silence
// on an old connection is sent once more on a new one.
func (c *conn) exchange(request []byte, deadline time.Time) (resent bool, err error) {
	if c.socket != nil {
		err = c.send(request, deadline)
		if err == nil {
			return false, c.receive()
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return false, err
		}
		resent = true
	}
	if err := c.dial(context.Background(), deadline); err != nil {
		return resent, err
	}
	if err := c.send(request, deadline); err != nil {
		return resent, err
	}
	return resent, c.receive()
}

// send writes a request and waits for the first byte of its answer.
func (c *conn) send(request []byte, deadline time.Time) error {
	err := c.socket.SetDeadline(deadline)
	if err == nil {
		_, err = c.socket.Write(request)
	}
	if err == nil {
		_, err = c.reader.Peek(1)
	}
	if err != nil {
		c.close()
	}
	return err
}

func (c *conn) receive() error {
	err := c.answer.ReadLimitBody(c.reader, maxBodyBytes)
	if err != nil || c.answer.ConnectionClose() {
		c.close()
	}
	return err
}
