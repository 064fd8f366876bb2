package server

import (
	"errors"
	"net"

	"golang.org/x/net/netutil"
)

// listenPortably uses the standard library's connections and fasthttp's own timeouts.
func (s *Server) listenPortably(tcp *net.TCPListener, config Config) {
	s.http.ReadTimeout, s.http.WriteTimeout, s.http.IdleTimeout = config.Limits.Request, config.Limits.Request, config.Limits.Idle
	s.listener = netutil.LimitListener(&patientListener{tcp, complainer{logger: config.Logger}}, config.Limits.Connections)
}

// patientListener outlasts errors such as running out of descriptors, at which fasthttp would stop.
type patientListener struct {
	net.Listener
	complainer
}

func (l *patientListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		l.pause(err)
	}
}
