package redirect

import (
	"context"

	"github.com/valyala/fasthttp"

	"stride/edge/internal/store"
	"stride/link"
)

// Each function here returns a link's value and 200, or else the status to answer with.

// find looks beyond the hot tier: on this edge, or else at a peer.
func (h *Handler) find(scratch *store.Scratch, name, code []byte) (store.Value, int) {
	if !h.Follower.HasSettings() {
		return nil, fasthttp.StatusServiceUnavailable
	}
	partition := link.Partition(code, h.Follower.Partitions())
	value, status := h.findHere(scratch, partition, name)
	if status == fasthttp.StatusMisdirectedRequest {
		return h.Fleet.Find(partition, name)
	}
	return value, status
}

// findHere looks on disk and, before it calls a code unknown, in the log.
func (h *Handler) findHere(scratch *store.Scratch, partition int, name []byte) (store.Value, int) {
	if !h.Follower.Holds(partition) { // what the store has of it may be long superseded
		return nil, fasthttp.StatusMisdirectedRequest
	}
	value, found, err := h.Store.Load(scratch, partition, name)
	if !found && err == nil {
		// Not the request's context, which ends when draining begins.
		unconfirmed := h.Follower.Barrier(context.Background(), partition)
		if value, found, err = h.Store.Load(scratch, partition, name); err == nil {
			err = unconfirmed
		}
	}
	switch {
	case found:
		return value, fasthttp.StatusOK
	case !h.Follower.Holds(partition): // it was dropped meanwhile
		return nil, fasthttp.StatusMisdirectedRequest
	case err != nil:
		return nil, fasthttp.StatusServiceUnavailable
	}
	return nil, fasthttp.StatusNotFound
}

// forPeer finds links for another edge. It never asks a third.
type forPeer struct {
	*Handler
	scratch *store.Scratch
}

func (p forPeer) Find(name []byte) ([]byte, int) {
	if p.TooStale.Load() {
		return nil, fasthttp.StatusServiceUnavailable
	}
	if value, found := p.Store.Hot(p.scratch, name); found {
		return value, fasthttp.StatusOK
	}
	_, code := link.SplitName(string(name))
	return p.findHere(p.scratch, link.Partition(code, p.Follower.Partitions()), name)
}
