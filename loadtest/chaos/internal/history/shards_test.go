package history

import (
	"slices"
	"testing"
	"time"
)

func TestShardedEdges(t *testing.T) {
	// "a" is live in partition 0, and "x" is deleted in partition 1.
	older := with(visit("edge", 70, 80, 302, "a", "a1"))
	refill := func(node string, end time.Duration) change {
		return func(h *History) {
			older(h)
			h.Refills = []Refill{{node, 61 * time.Millisecond, end * time.Millisecond}}
		}
	}
	for name, test := range map[string]struct {
		share  []int
		count  int
		change change
		broken Rule
	}{
		"its own code goes back":     {[]int{0, 1}, 1, older, WentBack},
		"a forwarded code goes back": {[]int{1}, 0, older, ""},
		"while it catches up":        {[]int{0, 1}, 1, refill("edge", 75), ""},
		"after it has caught up":     {[]int{0, 1}, 1, refill("edge", 65), WentBack},
		"while another catches up":   {[]int{0, 1}, 1, refill("other", 75), WentBack},
		"a forwarded 404":            {[]int{1}, 0, with(visit("edge", 70, 80, 404, "a", "")), False404},
		"it stores another's link":   {[]int{1}, 1, with(), Differs},
		"it follows another's shard": {[]int{0}, 1, with(), Differs},
	} {
		h := clean()
		h.Shares = map[string][]int{"edge": test.share}
		h.Final[slices.IndexFunc(h.Final, func(s Snapshot) bool { return s.Node == "edge" })].Count = test.count
		test.change(h)
		v := Check(h)
		if test.broken == "" && len(v.Violations) > 0 || test.broken != "" && !v.Broke(test.broken) {
			t.Errorf("%s: got %+v, want %q", name, v.Violations, test.broken)
		}
	}
}
