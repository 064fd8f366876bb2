package server

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// Header returns the first value of a request's header. The server leaves names as they were sent,
// which saves time on the many that nobody reads, so fasthttp's Peek would miss another spelling.
func Header(ctx *fasthttp.RequestCtx, name string) []byte {
	for key, value := range ctx.Request.Header.All() {
		if len(key) == len(name) && bytes.EqualFold(key, []byte(name)) {
			return value
		}
	}
	return nil
}

// Headers returns all values of a request's header, in order.
func Headers(ctx *fasthttp.RequestCtx, name string) (values []string) {
	for key, value := range ctx.Request.Header.All() {
		if bytes.EqualFold(key, []byte(name)) {
			values = append(values, string(value))
		}
	}
	return values
}
