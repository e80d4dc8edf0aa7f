package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Beyond these, hints stop helping and start to cost.
const (
	maxHints      = 20
	maxComparison = 100_000
)

// renameHints pairs new resources with deleted ones that were configured alike.
func (w *pass) renameHints() []string {
	deleted := map[string][]*state.Record{}
	for _, a := range slices.Sorted(maps.Keys(w.changes)) {
		if c := w.changes[a]; c.Action == report.Delete && !c.Displaced() && !w.Destroy && w.managed(a).Object != nil {
			deleted[c.Type] = append(deleted[c.Type], w.managed(a))
		}
	}
	var hints []string
	compared := 0
	for _, a := range slices.Sorted(maps.Keys(w.hashes)) {
		candidates := deleted[w.changes[a].Type]
		at := slices.IndexFunc(candidates, func(record *state.Record) bool { return alike(w.hashes[a], record) })
		if at >= 0 {
			hints = append(hints, w.renameHint(a, candidates[at].Addr))
			deleted[w.changes[a].Type] = slices.Delete(candidates, at, at+1)
		}
		compared += len(candidates)
		if len(hints) == maxHints || compared > maxComparison {
			break
		}
	}
	return hints
}

func (w *pass) renameHint(to, from addr.Addr) string {
	const format = "%s looks like %s under a new address; to keep the existing object, add %s"
	hint := fmt.Sprintf(format, to, from, w.words().move(from, to))
	if w.graph.Dialect == lang.CUE {
		hint += " to " + string(to)
	}
	return hint
}

// alike reports whether the same attributes are set, and those that are known are equal.
func alike(hash eval.Hash, record *state.Record) bool {
	known := hash.Whole != ""
	same := maps.EqualFunc(hash.Attributes, record.AttributeHashes, func(now, before string) bool {
		known = known || now != ""
		return now == "" || now == before
	})
	return same && known
}
