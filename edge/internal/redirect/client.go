package redirect

import (
	"net"
	"net/netip"
	"time"

	"github.com/valyala/fasthttp"

	"stride/edge/internal/server"
	"stride/internal/accesslog"
)

func peerAddress(ctx *fasthttp.RequestCtx) netip.Addr {
	address, _ := ctx.RemoteAddr().(*net.TCPAddr)
	return address.AddrPort().Addr()
}

// client returns the visitor's address, as far as trusted proxies vouch for it.
func (h *Handler) client(ctx *fasthttp.RequestCtx) netip.Addr {
	return h.Proxies.Client(peerAddress(ctx), server.Headers(ctx, fasthttp.HeaderXForwardedFor))
}

// Logged returns Serve with an access log. Unlike Serve, it allocates.
func (h *Handler) Logged(log *accesslog.Log) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		began := time.Now()
		if fromVisitor := h.serve(ctx); fromVisitor {
			log.Add(accesslog.Entry{
				Time: began, Port: "public", Client: h.client(ctx), Status: ctx.Response.StatusCode(),
				Method: accesslog.Clip(ctx.Method()), Host: accesslog.Clip(ctx.Host()), Path: accesslog.Clip(ctx.URI().PathOriginal()),
			})
		}
	}
}
