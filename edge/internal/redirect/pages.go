package redirect

import (
	"errors"
	"net"

	"github.com/valyala/fasthttp"
)

const (
	pageStart = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">` +
		`<meta name="color-scheme" content="light dark"><meta name="robots" content="noindex">` +
		`<style>body{font:1.05rem/1.55 system-ui,sans-serif;max-width:32rem;margin:18vh auto;padding:0 1.25rem}h1{font-size:1.4rem}` +
		`a{overflow-wrap:anywhere}input,button{font:inherit;padding:.35rem .7rem}</style>`
	pagePolicy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
)

func pageText(status int) (title, advice string) {
	switch status {
	case fasthttp.StatusNotFound:
		return "No such link", "Check the address. Short links tell capital letters from small ones."
	case fasthttp.StatusGone:
		return "This link is no longer available", "It was removed, or it has expired."
	case fasthttp.StatusServiceUnavailable:
		return "Please try again in a moment", "This link cannot be looked up just now."
	case fasthttp.StatusMethodNotAllowed:
		return "Method not allowed", "This address only redirects. Links are made on the admin port."
	case fasthttp.StatusRequestHeaderFieldsTooLarge:
		return "The request is too large", "Its address and headers may take 24 KiB. Clearing this site's cookies may help."
	case fasthttp.StatusRequestEntityTooLarge:
		return "The request is too large", "Its body may take 4 KiB."
	case fasthttp.StatusRequestTimeout:
		return "The request took too long", "Please try again."
	}
	return "Bad request", "The request is not valid HTTP."
}

// showPage answers with a small page that no cache may keep.
func showPage(ctx *fasthttp.RequestCtx, status int) {
	title, advice := pageText(status)
	startPage(ctx, status, title)
	write(ctx, "<p>", advice, "</p></main></html>\n")
	switch status {
	case fasthttp.StatusServiceUnavailable:
		ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "2")
	case fasthttp.StatusMethodNotAllowed:
		ctx.Response.Header.Set(fasthttp.HeaderAllow, "GET, HEAD")
	}
}

func startPage(ctx *fasthttp.RequestCtx, status int, title string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/html; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	ctx.Response.Header.Set(fasthttp.HeaderContentSecurityPolicy, pagePolicy)
	write(ctx, pageStart, "<title>", title, "</title><main><h1>", title, "</h1>")
}

func write(ctx *fasthttp.RequestCtx, markup ...string) {
	for _, part := range markup {
		ctx.Response.AppendBodyString(part)
	}
}

// showFile answers a path that names one of the files that every edge serves.
func showFile(ctx *fasthttp.RequestCtx, path []byte) bool {
	switch string(path) {
	case "/robots.txt":
		// Link previews and search engines must be free to follow a short link.
		ctx.SetContentType("text/plain; charset=utf-8")
		ctx.SetBodyString("User-agent: *\nDisallow:\n")
	case "/favicon.ico":
		ctx.SetStatusCode(fasthttp.StatusNoContent)
	default:
		return false
	}
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "max-age=86400")
	return true
}

// Refuse answers a request that fasthttp could not read.
func (h *Handler) Refuse(ctx *fasthttp.RequestCtx, err error) {
	var small *fasthttp.ErrSmallBuffer
	var network net.Error
	status := fasthttp.StatusBadRequest
	switch {
	case errors.As(err, &small):
		status = fasthttp.StatusRequestHeaderFieldsTooLarge
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		status = fasthttp.StatusRequestEntityTooLarge
	case errors.As(err, &network) && network.Timeout():
		status = fasthttp.StatusRequestTimeout
	}
	showPage(ctx, status)
	h.counts.count(status)
}
