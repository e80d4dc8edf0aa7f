package planner

import (
	"bytes"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// Baseline is what lets a warm plan cost only the change. It is immutable, and says this:
// a node that is not a suspect matches its record when it is evaluated against the recorded
// values of resources, data sources and calls, and the ambient values of all other nodes.
type Baseline struct {
	graph *lang.Graph
	state *state.Snapshot
	given map[addr.Addr]cty.Value

	// suspects holds the addresses where source and state may disagree.
	suspects addr.Tree[struct{}]
	// ambient holds a hash of the last value of each node that has no record.
	ambient addr.Tree[string]
	// aged holds the resources that have a refresh age of their own.
	aged addr.Tree[struct{}]
	// impure holds the nodes that every plan evaluates.
	impure addr.Tree[struct{}]
	// strays holds, in an OpenTofu root, the resources that have a record and no declaration.
	strays  addr.Tree[struct{}]
	claims  claims
	names   naming.Index
	removed removed
	// managed counts the records of resources.
	managed int
}

// advance carries b, which may be nil, over to another graph and state.
func (b *Baseline) advance(graph *lang.Graph, snapshot *state.Snapshot) *Baseline {
	if b == nil {
		b = &Baseline{}
	}
	if b.graph == graph && b.state == snapshot {
		return b
	}
	next := *b
	next.graph = graph
	next.state = snapshot
	suspects := b.suspects.Edit()
	strays := b.strays.Edit()
	suspect := func(a addr.Addr) {
		if lang.IsGroup(a) {
			return // Its dependents are suspected instead.
		}
		suspects.Set(a, struct{}{})
		if next.isStray(a) {
			strays.Set(a, struct{}{})
		} else {
			strays.Delete(a)
		}
	}
	next.followSource(b.graph, suspect)
	next.followState(b.state, suspect)
	next.suspects = suspects.Done()
	next.strays = strays.Done()
	return &next
}

func (b *Baseline) isStray(a addr.Addr) bool {
	if b.graph.Dialect != lang.OpenTofu || nodeAt(b.graph, a) != nil {
		return false
	}
	record, _ := b.state.Records.Get(a)
	return countManaged(record) > 0
}

func (b *Baseline) followSource(old *lang.Graph, suspect func(addr.Addr)) {
	aged := b.aged.Edit()
	impure := b.impure.Edit()
	ambient := b.ambient.Edit()
	changed := b.graph.Since(old)
	b.claims = b.claims.followSource(old, b.graph, changed, b.state)
	for _, a := range changed {
		suspect(a)
		aged.Delete(a)
		impure.Delete(a)
		before := nodeAt(old, a)
		node := nodeAt(b.graph, a)
		if node == nil {
			ambient.Delete(a)
			continue
		}
		if node.Lifecycle.Refresh != "" {
			aged.Set(a, struct{}{})
		}
		if node.Impure {
			impure.Set(a, struct{}{})
		}
		// A record lists the resources it depends on through nodes of other kinds.
		if before != nil && (before.Kind != node.Kind || before.Type != node.Type ||
			(node.Kind != lang.Resource && !slices.Equal(before.Deps, node.Deps))) {
			ambient.Delete(a)
			b.graph.Downstream(a, map[addr.Addr]bool{}, func(dependent *lang.Node) { suspect(dependent.Addr) })
		}
	}
	b.aged = aged.Done()
	b.impure = impure.Done()
	b.ambient = ambient.Done()
}

func (b *Baseline) followState(old *state.Snapshot, suspect func(addr.Addr)) {
	var oldRecords addr.Tree[*state.Record]
	var oldOutputs map[addr.Addr]state.Output
	if old != nil {
		oldRecords = old.Records
		oldOutputs = old.Outputs
	}
	changed := b.state.Since(old)
	b.claims = b.claims.followState(changed, b.state)
	groups := map[addr.Addr]bool{}
	for _, a := range changed {
		before, _ := oldRecords.Get(a)
		record, _ := b.state.Records.Get(a)
		b.managed += countManaged(record) - countManaged(before)
		if onlyRead(before, record) {
			continue
		}
		suspect(a)
		if old != nil {
			b.graph.EachDependent(a, groups, suspect)
		}
	}
	for _, outputs := range []map[addr.Addr]state.Output{oldOutputs, b.state.Outputs} {
		for a := range outputs {
			if !sameOutput(oldOutputs[a], b.state.Outputs[a]) {
				suspect(a)
			}
		}
	}
}

func countManaged(record *state.Record) int {
	if record != nil && record.Mode == report.Managed {
		return 1
	}
	return 0
}

// onlyRead reports whether nothing but a clean read lies between two versions of a record.
func onlyRead(a, b *state.Record) bool {
	return a != nil && b != nil && a.Object != nil && b.Object != nil && a.Revision == b.Revision &&
		a.ConfigHash == b.ConfigHash && a.Mark == b.Mark && a.Mode == b.Mode && a.Imported == b.Imported &&
		a.ProviderVersion == b.ProviderVersion &&
		bytes.Equal(a.Object.Attributes, b.Object.Attributes)
}

func nodeAt(graph *lang.Graph, a addr.Addr) *lang.Node {
	if graph == nil {
		return nil
	}
	node, _ := graph.Nodes.Get(a)
	return node
}
