package redirect

import (
	"time"

	"github.com/valyala/fasthttp"

	"stride/internal/accesslog"
)

// Logged returns Serve with an access log. Unlike Serve, it allocates.
func (h *Handler) Logged(log *accesslog.Log) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		began := time.Now()
		if fromVisitor := h.serve(ctx); fromVisitor {
			log.Add(accesslog.Entry{
				Time: began, Port: "public", Client: h.Visitors.Address(ctx), Status: ctx.Response.StatusCode(),
				Method: accesslog.Clip(ctx.Method()), Host: accesslog.Clip(ctx.Host()), Path: accesslog.Clip(ctx.URI().PathOriginal()),
			})
		}
	}
}
