package planner

import (
	"cmp"
	"fmt"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/sys/age"
)

// Explanation says what the plan does to one address.
type Explanation struct {
	Addr addr.Addr
	// Found is false for an address that is neither declared nor in the state.
	Found bool
	// Change is nil when the plan does nothing there.
	Change  *plan.Change
	Reasons []string
	// Dependents spells the change's.
	Dependents []string
	// Uses and UsedBy are its neighbours, whether or not it changes. Explanations may share them.
	Uses, UsedBy []addr.Addr
	// Cause leads from a change back to the edit or drift that started it.
	Cause []report.Link
	// Drift is how its object has drifted, as this plan or an earlier one found. Noted is what else this one found.
	Drift, Noted Diff
}

// explain accounts for each address that the request asks about. A group is explained node by node.
func (w *pass) explain(made *plan.Plan) []Explanation {
	var all []Explanation
	upstream := uses(w.graph)
	downstream := usedBy(w.graph)
	for _, root := range w.Explain {
		found := w.explainUnder(made, root)
		if len(found) == 0 {
			const nowhere = "not declared in the specification and not in the state"
			found = []Explanation{{Addr: root, Reasons: []string{nowhere}}}
		}
		for _, explanation := range found {
			if node, declared := w.graph.Nodes.Get(explanation.Addr); declared {
				explanation.Uses = upstream.of(node)
				explanation.UsedBy = downstream.of(node)
			} else if record := w.record(explanation.Addr); record != nil {
				explanation.Uses = record.Deps
			}
			all = append(all, w.withDiffs(explanation))
		}
	}
	return all
}

func (w *pass) withDiffs(e Explanation) Explanation {
	at := e.Addr
	if e.Change != nil {
		at = e.Change.RecordAddr()
	}
	if record := w.managed(at); record != nil {
		e.Drift = w.driftOf(e.Addr, record, e.Change)
	}
	if read := w.reading(at); read != nil {
		e.Noted = read.noted()
	}
	return e
}

func (w *pass) explainUnder(made *plan.Plan, root addr.Addr) []Explanation {
	var found []Explanation
	shown := made.Shown()
	for _, a := range w.under(w.graph, root) {
		if c := cmp.Or(w.changes[a], w.outputs[a]); c != nil {
			found = append(found, Explanation{
				Addr: a, Found: true, Change: c, Reasons: c.Reasons, Cause: made.Chain(a),
				Dependents: shown(c.Dependents),
			})
		} else if idle := w.idleReasons(a); idle != nil {
			found = append(found, Explanation{Addr: a, Found: true, Reasons: idle})
		}
	}
	return found
}

// idleReasons says why the plan does nothing at a, or returns nil if there is nothing there to explain.
func (w *pass) idleReasons(a addr.Addr) []string {
	node := w.run.Node(a)
	record := w.record(a)
	if why, ok := w.reached[a]; ok {
		if node.Kind == lang.Resource {
			return append(why.sentences(), "the provider plans no change")
		}
		return why.sentences()
	}
	if claimants := w.Baseline.claims.on(a); len(claimants) > 0 && node == nil {
		return []string{"moved to " + string(cmp.Or(w.moves.to[a], claimants[0]))}
	}
	switch {
	case node == nil && w.moves.to[a] != "":
		return []string{"moved to " + string(w.moves.to[a])}
	case node == nil || node.Kind == lang.Assertion || node.Kind == lang.Value:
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
		return []string{skipped, report.Reason{Kind: w.refreshReason(record)}.String()}
	}
	unread := fmt.Sprintf("not read: the plan did not reach it; the record is %s old, its refresh age is %s",
		age.Format(w.Now.Sub(record.ReadAt)), w.ageOf(a))
	return []string{skipped, unread}
}
