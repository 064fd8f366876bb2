//go:build !linux || !(amd64 || arm64)

package server

import "net"

func (s *Server) listen(tcp *net.TCPListener, config Config) error {
	s.listenPortably(tcp, config)
	return nil
}
