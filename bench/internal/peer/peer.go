// Package peer holds what Stride is compared with: the settings of nginx and
// HAProxy, and the peers written in Go, which run as subcommands of the harness.
package peer

import (
	"fmt"
	"net"

	"github.com/valyala/fasthttp"
)

// Main runs a Go peer. Servers run until they are killed.
//
//	fasthttp ADDRESS TARGET
//	redis ADDRESS REDIS_ADDRESS
//	pebble DIRECTORY LINKS_FILE
func Main(args []string) error {
	if len(args) == 3 {
		switch args[0] {
		case "fasthttp":
			return serveConstant(args[1], args[2])
		case "redis":
			return serveRedis(args[1], args[2])
		case "pebble":
			return loadPebble(args[1], args[2])
		}
	}
	return fmt.Errorf("unknown peer %q: want fasthttp, redis or pebble, and two arguments", args)
}

// serveConstant is fasthttp as it comes, with no lookup and no timeouts.
func serveConstant(addr, target string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	server := fasthttp.Server{
		NoDefaultServerHeader: true,
		NoDefaultContentType:  true,
		Handler: func(ctx *fasthttp.RequestCtx) {
			ctx.SetStatusCode(fasthttp.StatusFound)
			ctx.Response.Header.Set("Location", target)
			ctx.Response.Header.Set("Cache-Control", "no-store")
		},
	}
	return server.Serve(listener)
}
