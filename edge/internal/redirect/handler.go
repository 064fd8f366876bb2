// Package redirect answers visits.
package redirect

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"stride/edge/internal/store"
	"stride/link"
	"stride/replication"
)

// Handler serves the public port.
type Handler struct {
	store    *store.Store
	follower *replication.Follower
	logger   *slog.Logger
	visits   sync.Pool
	counts   counts
}

// visit is the memory that one request works in.
type visit struct {
	scratch store.Scratch
	served  uint32 // requests that used it, for sampling
}

// New returns a Handler.
func New(links *store.Store, follower *replication.Follower, logger *slog.Logger) *Handler {
	return &Handler{
		store: links, follower: follower, logger: logger,
		visits: sync.Pool{New: func() any { return new(visit) }}, counts: newCounts(),
	}
}

// Serve answers one request. For a plain link in the hot tier it allocates nothing.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) {
	defer h.survive(ctx)
	v := h.visits.Get().(*visit)
	if v.served++; v.served%sampleEvery == 0 {
		began := time.Now()
		h.answer(ctx, v)
		h.counts.latency.Observe(time.Since(began).Seconds())
	} else {
		h.answer(ctx, v)
	}
	h.visits.Put(v)
	h.counts.count(ctx.Response.StatusCode())
}

// survive keeps a bug in one request from ending the process; fasthttp recovers nothing.
func (h *Handler) survive(ctx *fasthttp.RequestCtx) {
	if cause := recover(); cause != nil {
		h.logger.Error("a request failed; please report this", "panic", cause)
		ctx.Response.Reset()
		showPage(ctx, fasthttp.StatusServiceUnavailable)
	}
}

func (h *Handler) answer(ctx *fasthttp.RequestCtx, v *visit) {
	if !ctx.IsGet() && !ctx.IsHead() {
		showPage(ctx, fasthttp.StatusMethodNotAllowed)
		return
	}
	// The original path: fasthttp's own is decoded and normalised, so /x/../a would be /a.
	path := ctx.URI().PathOriginal()
	code, _, ok := link.SplitVisit(path)
	if !ok {
		showNonCode(ctx, path)
		return
	}
	value, found := h.store.Hot(&v.scratch, code)
	if !found {
		var status int
		if value, status = h.find(v, code); status != 0 {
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

// find looks on disk and, before it calls a code unknown, in the log. Without a value it returns
// the status to answer with.
func (h *Handler) find(v *visit, code []byte) (store.Value, int) {
	if !h.follower.IsReady() { // what the store holds may be long superseded
		return nil, fasthttp.StatusServiceUnavailable
	}
	partition := link.Partition(code, h.follower.Partitions())
	value, found, err := h.store.Load(&v.scratch, partition, code)
	if !found && err == nil {
		// Not the request's context, which ends when draining begins.
		unconfirmed := h.follower.Barrier(context.Background(), partition)
		if value, found, err = h.store.Load(&v.scratch, partition, code); err == nil {
			err = unconfirmed
		}
	}
	switch {
	case found:
		return value, 0
	case err != nil:
		return nil, fasthttp.StatusServiceUnavailable
	}
	return nil, fasthttp.StatusNotFound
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
