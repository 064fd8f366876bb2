// Package redirect answers visits.
package redirect

import (
	"bytes"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"stride/edge/internal/clicks"
	"stride/edge/internal/gate"
	"stride/edge/internal/shard"
	"stride/edge/internal/store"
	"stride/edge/internal/visitor"
	"stride/internal/settings"
	"stride/link"
	"stride/replication"
)

// Config describes a Handler.
type Config struct {
	Store    *store.Store
	Follower *replication.Follower
	Fleet    *shard.Fleet
	Visitors *visitor.Reader
	Clicks   *clicks.Counter // nil to count none
	Now      func() time.Time
	Logger   *slog.Logger
}

// Handler serves the public port.
type Handler struct {
	Config
	// TooStale, while set, turns every visit to a code away.
	TooStale atomic.Bool

	Settings *settings.Set
	gate     *gate.Gate
	visits   sync.Pool
	counts   counts
}

// visit is the memory that one request works in.
type visit struct {
	scratch store.Scratch
	click   clicks.Scratch
	served  uint32 // requests that used it, for sampling

	domain     *settings.Domain
	code, rest []byte // parts of the path
	name       []byte // of the link
	preview    bool
}

// New returns a Handler.
func New(config Config) *Handler {
	return &Handler{Config: config, Settings: config.Store.Settings, gate: gate.New(), visits: sync.Pool{New: func() any { return new(visit) }}, counts: newCounts()}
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
	reads := ctx.IsGet() || ctx.IsHead()
	if !reads && !ctx.IsPost() {
		showPage(ctx, fasthttp.StatusMethodNotAllowed)
		return
	}
	if !v.readPath(path) {
		h.answerNonCode(ctx, path)
		return
	}
	switch value, status := h.lookUp(ctx, v); {
	case status == fasthttp.StatusNotFound:
		h.fallBack(ctx, v.domain.NotFoundURL, status)
	case status != fasthttp.StatusOK:
		showPage(ctx, status)
	default:
		if class, _, target := value.Split(); class == store.Plain && reads && !v.preview {
			sendRedirect(ctx, fasthttp.StatusFound, target)
			h.countClick(ctx, v, false)
		} else {
			h.answerInFull(ctx, v, value)
		}
	}
}

func (h *Handler) countClick(ctx *fasthttp.RequestCtx, v *visit, limited bool) {
	if h.Clicks != nil && !ctx.IsHead() {
		h.Clicks.Add(&v.click, ctx, v.name, limited)
	}
}

// readPath reports false if the path is neither a code's nor, with a plus behind it, its preview's.
func (v *visit) readPath(path []byte) (ok bool) {
	if v.code, v.rest, ok = link.SplitVisit(path); ok {
		v.preview = false
		return true
	}
	if path, v.preview = bytes.CutSuffix(path, []byte("+")); !v.preview {
		path, v.preview = bytes.CutSuffix(path, []byte("%2B"))
	}
	v.code, v.rest, ok = link.SplitVisit(path)
	return ok
}

func (h *Handler) answerNonCode(ctx *fasthttp.RequestCtx, path []byte) {
	domain := h.Settings.Serving(ctx.Host())
	switch {
	case ctx.IsPost():
		showPage(ctx, fasthttp.StatusMethodNotAllowed)
	case showFile(ctx, path):
	case len(path) <= 1:
		h.fallBack(ctx, domain.RootURL, fasthttp.StatusNotFound)
	default:
		h.fallBack(ctx, domain.NotFoundURL, fasthttp.StatusNotFound)
	}
}

// sendRedirect sets Location itself, since fasthttp's Redirect would decode and re-encode the target.
func sendRedirect(ctx *fasthttp.RequestCtx, status int, target []byte) {
	header := &ctx.Response.Header
	header.SetStatusCode(status)
	header.SetCanonical([]byte(fasthttp.HeaderLocation), target)
	header.SetCanonical([]byte(fasthttp.HeaderCacheControl), []byte("no-store"))
}
