package model_test

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"stride/internal/rig/node"
	"stride/link"
	"stride/replication/replicationtest"
)

var seeds = flag.Uint64("seeds", 2, "how many seeded schedules to run")

func TestIssuersAndReplicasAgreeWithTheModel(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			defer w.landAll()
			for range 700 {
				w.step()
			}
			w.landAll()
			for len(w.late) > 0 {
				w.landLate()
			}
			model := w.log.Model()
			w.checkPromises(model)
			for _, c := range w.controls {
				checkControl(t, c, model)
			}
			for _, e := range w.edges {
				checkEdge(t, e, model)
			}
			t.Logf("%d promises on %d codes, %d records ignored, %v", len(w.promises), len(model.Links), model.Ignored, w.happened)
			if len(w.promises) < 200 || model.Ignored < 40 || w.happened["restart"] == 0 {
				t.Error("too little happened")
			}
		})
	}
}

func (w *world) landAll() {
	for _, c := range w.controls {
		if w.flights[c] != nil {
			w.land(c)
		}
	}
}

// visit checks that an edge answers an acknowledged code with one of its versions. It also
// fills the hot tier, which later changes must then clear.
func (w *world) visit() {
	if len(w.promises) == 0 {
		return
	}
	code := w.recent()
	status, location := w.edges[w.random.IntN(len(w.edges))].visit(w.t, code)
	known := slices.ContainsFunc(w.log.Model().Links[code], func(v replicationtest.Version) bool { return v.URL == location })
	if !known || status != http.StatusFound && status != http.StatusGone {
		w.t.Errorf("the acknowledged code %s answers %d %q", code, status, location)
	}
}

// checkPromises also shows that no code was won twice: every target is asked for only once.
func (w *world) checkPromises(model replicationtest.Model) {
	for _, p := range w.promises {
		if p.version.Number == 0 && model.Current(p.code).URL != "" || p.version.Number > 0 && !slices.Contains(model.Links[p.code], p.version) {
			w.t.Errorf("%+v was acknowledged, but the log makes it %+v", p, model.Links[p.code])
		}
	}
}

func checkControl(t *testing.T, c *controlNode, model replicationtest.Model) {
	for code, want := range model.Links {
		history, err := c.History(t.Context(), code)
		must(t, err)
		var got []replicationtest.Version
		for _, v := range history {
			if v.Deleted {
				v.URL = ""
			}
			got = append(got, replicationtest.Version{Number: v.Version, URL: v.URL})
		}
		if !slices.Equal(got, want) {
			t.Fatalf("a control holds %s as %+v, want %+v", code, got, want)
		}
	}
	if s := c.status(); s.Links != model.Live() || s.Ignored != model.Ignored {
		t.Errorf("a control counts %d links and %d ignored records, want %d and %d", s.Links, s.Ignored, model.Live(), model.Ignored)
	}
}

func checkEdge(t *testing.T, e *edgeNode, model replicationtest.Model) {
	e.CatchUp(t.Context())
	for code := range model.Links {
		want := model.Current(code).URL
		if status, location := e.visit(t, code); location != want || want == "" && status != http.StatusGone {
			t.Fatalf("an edge answers %s with %d %q, want %q", code, status, location, want)
		}
	}
	if s := e.Status(); s.Links != model.Live() || s.Ignored != model.Ignored {
		t.Errorf("an edge counts %d links and %d ignored records, want %d and %d", s.Links, s.Ignored, model.Live(), model.Ignored)
	}
}

// Ahead of every append of the slow control, its twin makes a whole batch of links.
func TestASlowTwinIsNotStarved(t *testing.T) {
	const lead, wanted = 200, 10
	log, counter := replicationtest.NewLog(partitions), link.Counter{Stride: 1}
	fast, slow := startControl(t, log, t.TempDir(), counter), startControl(t, log, t.TempDir(), counter)
	batch, appends := slices.Repeat([]node.NewLink{{URL: "https://example.com/fast", Reuse: new(false)}}, lead), 0
	slow.wire.set(func(sending) error {
		appends++
		_, err := fast.Batch(t.Context(), batch)
		return err
	})
	for i := range wanted {
		target := fmt.Sprint("https://example.com/slow/", i)
		created, err := slow.Create(t.Context(), node.NewLink{URL: target})
		must(t, err)
		if got := log.Model().Current(created.Code).URL; got != target {
			t.Fatalf("%s was acknowledged for %s, and leads to %s", created.Code, target, got)
		}
	}
	if links := len(log.Model().Links); appends == wanted || appends > wanted+20 || links != appends*lead+wanted {
		t.Errorf("the slow one took %d appends for %d links, and there are %d in all", appends, wanted, links)
	}
}
