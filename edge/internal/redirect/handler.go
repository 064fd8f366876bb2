// Package redirect answers visits.
package redirect

import (
	"bytes"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"stride/edge/internal/shard"
	"stride/edge/internal/store"
	"stride/internal/proxies"
	"stride/link"
	"stride/replication"
)

// Config describes a Handler.
type Config struct {
	Store    *store.Store
	Follower *replication.Follower
	Fleet    *shard.Fleet
	Proxies  proxies.Trusted
	Logger   *slog.Logger
}

// Handler serves the public port.
type Handler struct {
	Config
	// TooStale, while set, turns every visit to a code away.
	TooStale atomic.Bool

	visits sync.Pool
	counts counts
}

// visit is the memory that one request works in.
type visit struct {
	scratch store.Scratch
	served  uint32 // requests that used it, for sampling
}

// New returns a Handler.
func New(config Config) *Handler {
	return &Handler{Config: config, visits: sync.Pool{New: func() any { return new(visit) }}, counts: newCounts()}
}

// Serve answers one request. For a plain link in the hot tier it allocates nothing.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) { h.serve(ctx) }

func (h *Handler) serve(ctx *fasthttp.RequestCtx) (fromVisitor bool) {
	defer h.survive(ctx)
	v := h.visits.Get().(*visit)
	defer h.visits.Put(v)
	// The original path: fasthttp's own is decoded and normalised, so /x/../a would be /a.
	path := ctx.URI().PathOriginal()
	if bytes.HasPrefix(path, []byte(shard.Prefix)) && h.Fleet.Serve(ctx, forPeer{h, &v.scratch}) {
		return false
	}
	if v.served++; v.served%sampleEvery == 0 {
		began := time.Now()
		h.answer(ctx, v, path)
		h.counts.latency.Observe(time.Since(began).Seconds())
	} else {
		h.answer(ctx, v, path)
	}
	h.counts.count(ctx.Response.StatusCode())
	return true
}

// survive keeps a bug in one request from ending the process; fasthttp recovers nothing.
func (h *Handler) survive(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		h.Logger.Error("a request failed; please report this", "panic", cause)
		ctx.Response.Reset()
		showPage(ctx, fasthttp.StatusServiceUnavailable)
	}
}

func (h *Handler) answer(ctx *fasthttp.RequestCtx, v *visit, path []byte) {
	if !ctx.IsGet() && !ctx.IsHead() {
		showPage(ctx, fasthttp.StatusMethodNotAllowed)
		return
	}
	code, _, ok := link.SplitVisit(path)
	if !ok {
		showNonCode(ctx, path)
		return
	}
	if h.TooStale.Load() {
		showPage(ctx, fasthttp.StatusServiceUnavailable)
		return
	}
	value, found := h.Store.Hot(&v.scratch, code)
	if !found {
		var status int
		if value, status = h.find(&v.scratch, code, code); status != fasthttp.StatusOK {
			showPage(ctx, status)
			return
		}
	}
	switch class, _, payload := value.Split(); class {
	case store.Plain:
		sendRedirect(ctx, fasthttp.StatusFound, payload)
	case store.Gone:
		showPage(ctx, fasthttp.StatusGone)
	default:
		h.answerWhole(ctx, payload)
	}
}

// answerWhole answers from a link's full record.
func (h *Handler) answerWhole(ctx *fasthttp.RequestCtx, raw []byte) {
	var l link.Link
	record, err := link.ParseRecord(raw)
	if err == nil {
		l, err = record.Link()
	}
	switch {
	case err != nil:
		showPage(ctx, fasthttp.StatusServiceUnavailable)
	case l.Deleted:
		showPage(ctx, fasthttp.StatusGone)
	default:
		sendRedirect(ctx, fasthttp.StatusFound, []byte(l.URL))
	}
}

// sendRedirect sets Location itself, since fasthttp's Redirect would decode and re-encode the target.
func sendRedirect(ctx *fasthttp.RequestCtx, status int, target []byte) {
	header := &ctx.Response.Header
	header.SetStatusCode(status)
	header.SetCanonical([]byte(fasthttp.HeaderLocation), target)
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), []byte("no-store"))
}
