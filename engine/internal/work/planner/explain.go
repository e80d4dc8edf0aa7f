package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/sys/age"
)

// Explanation says what the plan does to one address.
type Explanation struct {
	Addr addr.Addr
	// Change is nil when the plan does nothing there.
	Change  *plan.Change
	Reasons []string
}

// Explain accounts for the node or record at root or, for a group, for each beneath it. It is valid after Plan.
func (p *Planner) Explain(root addr.Addr) []Explanation {
	w := p.last
	var out []Explanation
	for _, a := range p.under(w.graph, root) {
		c := cmp.Or(w.changes[a], w.outputs[a])
		if c != nil {
			out = append(out, Explanation{a, c, c.Reasons})
		} else if reasons := w.idleReasons(a); reasons != nil {
			out = append(out, Explanation{a, nil, reasons})
		}
	}
	return out
}

func (w *pass) idleReasons(a addr.Addr) []string {
	node, record := w.run.Node(a), w.record(a)
	if reasons, ok := w.reached[a]; ok && node.Kind == lang.Resource {
		return append(slices.Clone(reasons), "the provider plans no change")
	} else if ok {
		return reasons
	}
	if claimant, ok := w.Baseline.moves.Get(a); ok && node == nil {
		return []string{"moved to " + string(claimant)}
	}
	switch {
	case node == nil || node.Kind == lang.Assertion:
		return nil
	case node.Kind == lang.Output:
		return []string{"the output is as recorded"}
	case node.Kind == lang.Data:
		return []string{"a data source: it is read while planning, when its record is older than its refresh age"}
	case node.Kind != lang.Resource:
		return []string{fmt.Sprintf("a node of kind %s: it manages no object", node.Kind)}
	}
	const skipped = "skipped: nothing the provider saw has changed"
	if w.reading(a) != nil || w.withinAge[a] || w.Refresh == RefreshNone {
		return []string{skipped, w.refreshReason(record)}
	}
	return []string{skipped, fmt.Sprintf("not read: the plan did not reach it; the record is %s old, its refresh age is %s",
		age.Format(w.Now.Sub(record.ReadAt)), w.ageOf(a))}
}
