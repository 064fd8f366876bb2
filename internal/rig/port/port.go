// Package port reserves loopback TCP ports for servers that start later, or
// that stop and must get the same port back.
//
// Ports come from below the ephemeral range, so no outgoing connection or
// listener on port 0 is given one. The reservation is a UDP socket of the same
// number: it excludes other users of this package in any process, leaves the TCP
// port free, and ends with its process.
package port

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
)

const (
	lowest   = 12000
	highest  = 32000 // ephemeral ports start at 32768 on Linux and 49152 on macOS
	attempts = 200
)

// Set holds reservations. The zero value is ready; it is not safe for
// concurrent use.
type Set struct {
	held []net.PacketConn
}

// Reserve returns "127.0.0.1:N" for the given port, or for a free one if it is 0.
func (s *Set) Reserve(number int) (string, error) {
	if number != 0 {
		addr, err := s.claim(number)
		if err != nil {
			return "", fmt.Errorf("port %d is not free, stop what is using it: %w", number, err)
		}
		return addr, nil
	}
	var err error
	for range attempts {
		var addr string
		if addr, err = s.claim(lowest + rand.IntN(highest-lowest)); err == nil {
			return addr, nil
		}
	}
	return "", fmt.Errorf("find a free loopback port: %w", err)
}

func (s *Set) claim(number int) (string, error) {
	addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(number))
	marker, err := net.ListenPacket("udp4", addr)
	if err != nil {
		return "", err
	}
	if err := probe(number); err != nil {
		marker.Close()
		return "", err
	}
	s.held = append(s.held, marker)
	return addr, nil
}

// Release gives up every reservation.
func (s *Set) Release() {
	for _, marker := range s.held {
		marker.Close()
	}
	s.held = nil
}

// probe reports whether a server could listen on a loopback port. It uses a bare
// socket so that forks wait meanwhile: a child would hold a copy of it until it
// execs, and could lock the server out.
func probe(number int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: number, Addr: [4]byte{127, 0, 0, 1}})
}
