package history

import (
	"math"
	"net/http"
)

// The least traffic of a run, in successes a second. A cluster that refused everything would
// break no other rule.
const (
	minWrites  = 25
	minPerKind = 0.25
	minPerNode = 1
)

// checkTraffic counts the operations, and refuses a run with too few to prove anything.
func (c *checker) checkTraffic() {
	byNode, refusedAliases := map[string]int{}, 0
	for i := range c.Ops {
		op := &c.Ops[i]
		tally := c.Operations[op.Kind]
		switch op.Outcome {
		case OK:
			tally.OK++
			if op.Kind.Writes() {
				c.Acknowledged++
			}
			if op.Kind != Read {
				byNode[op.Node]++
			}
		case Failed:
			tally.Failed++
		case Unknown:
			tally.Unknown++
		}
		c.Operations[op.Kind] = tally
		if op.Kind == Alias && op.Status == http.StatusConflict {
			refusedAliases++
		}
	}
	c.need("acknowledged writes", c.Acknowledged, minWrites)
	c.need("claims refused for a taken alias", refusedAliases, minPerKind)
	for _, kind := range Kinds() {
		c.need("successes of kind "+string(kind), c.Operations[kind].OK, minPerKind)
	}
	for _, s := range c.Final {
		c.need("writes or visits answered by "+s.Node, byNode[s.Node], minPerNode)
	}
	if len(c.Final) == 0 {
		c.report(Idle, "no node was read at the end")
	}
}

func (c *checker) need(what string, got int, perSecond float64) {
	if want := max(1, int(math.Ceil(perSecond*c.Duration.Seconds()))); got < want {
		c.report(Idle, "%d %s; a run of %s needs %d", got, what, c.Duration, want)
	}
}
