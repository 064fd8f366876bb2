package shard

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

const probeEvery = 500 * time.Millisecond

// Run keeps track of what the peers hold, and lets go of partitions that they have taken over,
// until ctx ends.
func (f *Fleet) Run(ctx context.Context) {
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for told := ""; ; {
		var wg sync.WaitGroup
		for _, p := range f.peers {
			wg.Go(func() { f.probe(p) })
		}
		wg.Wait()
		for _, partition := range f.follower.Surplus() {
			if f.takenOver(partition) {
				f.follower.Release(partition)
			}
		}
		if problems := fmt.Sprint(f.Problems()); problems != told {
			for _, problem := range f.Problems() {
				f.logger.Warn(problem)
			}
			told = problems
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			for _, p := range f.peers {
				p.client.CloseIdleConnections()
			}
			return
		}
	}
}

func (f *Fleet) probe(p *peer) {
	key, known := f.follower.Key()
	if !known {
		return
	}
	response := fasthttp.AcquireResponse()
	defer fasthttp.ReleaseResponse(response)
	var state State
	err := p.ask(key, statePath, response, f.timeout)
	if err == nil {
		err = json.Unmarshal(response.Body(), &state)
	}
	if err != nil {
		p.failure.Store(&err)
		return
	}
	p.state.Store(&state)
	p.failure.Store(nil)
}

// takenOver reports whether nobody needs this edge's copy of a partition any more: its new shard
// holds it, and no running peer still goes by another shard count. With no peer listed for that
// shard there is nothing to wait for.
func (f *Fleet) takenOver(partition int) bool {
	listed, held := false, false
	for _, p := range f.peers {
		owner := p.Shard == f.shards.Owner(partition)
		listed = listed || owner
		if state := p.state.Load(); p.failure.Load() == nil {
			if state == nil || state.Shards != f.shards.Shards {
				return false
			}
			held = held || state.Shard == f.shards.Owner(partition) && slices.Contains(state.Holds, partition)
		}
	}
	return held || !listed
}

func (f *Fleet) state() State {
	state := State{Shard: f.shards.Shard, Shards: f.shards.Shards}
	for partition := range f.follower.Partitions() {
		if f.follower.Holds(partition) {
			state.Holds = append(state.Holds, partition)
		}
	}
	return state
}

// Problems names what keeps this edge from reaching other shards.
func (f *Fleet) Problems() (problems []string) {
	partitions := f.follower.Partitions()
	if partitions > 0 && f.shards.Shard >= partitions {
		problems = append(problems, fmt.Sprintf("the log has only %d partitions, so shard %d holds no links; lower --shards", partitions, f.shards.Shard))
	}
	for _, shard := range f.shards.Unlisted() {
		problems = append(problems, fmt.Sprintf("--peers lists no edge of shard %d, so its codes get 503 here", shard))
	}
	for _, p := range f.peers {
		if failure := p.failure.Load(); failure != nil {
			problems = append(problems, fmt.Sprintf("the peer %s does not answer: %v", p.URL, *failure))
		} else if state := p.state.Load(); state != nil && (state.Shard != p.Shard || state.Shards != f.shards.Shards) {
			problems = append(problems, fmt.Sprintf("the peer %s is shard %d of %d, not %d of %d; unless shards are being changed, fix --peers",
				p.URL, state.Shard, state.Shards, p.Shard, f.shards.Shards))
		}
	}
	return problems
}
