package history

import (
	"maps"
	"net/http"
	"slices"
)

// checkStatuses finds answers that no request of a run should get, such as 500.
func (c *checker) checkStatuses() {
	allowed := map[Kind][]int{
		Create: {http.StatusCreated},
		Alias:  {http.StatusCreated, http.StatusConflict},
		Edit:   {http.StatusOK, http.StatusNotFound, http.StatusConflict, http.StatusGone},
		Delete: {http.StatusNoContent, http.StatusNotFound, http.StatusConflict},
		Visit:  {http.StatusFound, http.StatusNotFound, http.StatusGone},
		Read:   {http.StatusOK, http.StatusNotFound, http.StatusGone},
	}
	for i := range c.Ops {
		op := &c.Ops[i]
		if op.Status != 0 && op.Status != http.StatusServiceUnavailable && !slices.Contains(allowed[op.Kind], op.Status) {
			c.report(BadStatus, "%s: %s", op, op.Error)
		}
	}
}

// checkAcknowledged looks for each acknowledged write among the records that took effect.
func (c *checker) checkAcknowledged() {
	owners := map[string]*Op{}
	for i := range c.Ops {
		op := &c.Ops[i]
		if op.Outcome != OK || !op.Kind.Writes() {
			continue
		}
		if op.Kind.creates() {
			if owner := owners[op.Code]; owner != nil {
				c.report(CodeTwice, "%s and %s", owner, op)
			}
			owners[op.Code] = op
		}
		if op.Kind == Delete { // a repeated delete writes nothing, so any tombstone will do
			if _, found := c.find(op.Code, Deleted, ""); !found {
				c.report(Lost, "%s left no tombstone in the log", op)
			}
		} else if r, found := c.find(op.Code, Live, op.Value); !found || r.Version != op.Version {
			c.report(Lost, "%s did not take effect in the log as version %d", op, op.Version)
		}
	}
}

// checkEffects traces each record that took effect back to a write that may have made it.
func (c *checker) checkEffects() {
	used := map[*Op]bool{}
	for _, code := range slices.Sorted(maps.Keys(c.chains)) {
		deleted := false
		for _, r := range c.chains[code] {
			if r.State == Unreadable { // the run wrote it
				continue
			}
			if deleted && r.State == Live {
				c.report(Resurrected, "version %d of %q in the log follows a tombstone", r.Version, code)
			}
			deleted = deleted || r.State == Deleted
			switch op := c.writers[r.Value]; {
			case op == nil || op.Code != "" && op.Code != code:
				c.report(Invented, "nobody wrote version %d of %q, which holds %q", r.Version, code, r.Value)
			case op.Outcome == Failed:
				c.report(FailedWrite, "%s is version %d of %q; the answer was: %s", op, r.Version, code, op.Error)
			case used[op]:
				c.report(Invented, "%s took effect a second time, as version %d of %q", op, r.Version, code)
			default:
				used[op] = true
				if op.Outcome == Unknown {
					c.Landed++
				}
			}
		}
	}
}
