package planner

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// moves says which record belongs to which node, once every $from has been weighed. The zero value moves nothing.
type moves struct {
	// from maps a node to the record that it takes, and to is the reverse.
	from, to map[addr.Addr]addr.Addr
	// refused maps a node to what is wrong with its $from, and disputed the record that it names to that node.
	refused  map[addr.Addr]string
	disputed map[addr.Addr]addr.Addr
	// idle maps a node to the reason why its $from moves nothing, unless that is plainly because it did so before.
	idle map[addr.Addr]string
	// ends maps each record that moved blocks move to where they take it, whether or not a node is there.
	ends map[addr.Addr]addr.Addr
}

// recordAddr returns where the record of the node at a is, or "" if another node takes the one at its address.
func (m moves) recordAddr(a addr.Addr) addr.Addr {
	if from := m.from[a]; from != "" || m.to[a] != "" {
		return from
	}
	return a
}

// displaced reports whether a node takes the address a for another record, and none takes the record that is there.
func (m moves) displaced(a addr.Addr) bool {
	return m.from[a] != "" && m.to[a] == "" && m.disputed[a] == ""
}

// recordOf returns the record of the node at a, wherever it is.
func (p *planner) recordOf(a addr.Addr) *state.Record { return p.record(p.moves.recordAddr(a)) }

// endAddr returns the address of the change that deletes or forgets the record at a.
func (p *planner) endAddr(a addr.Addr) addr.Addr {
	if p.moves.displaced(a) {
		return plan.Aside(a, p.State.Revision(a))
	}
	return a
}

// seedMoves queues the nodes whose records are not those that the baseline compared them with.
func (w *pass) seedMoves() {
	for node, record := range w.moves.from {
		w.push(node, true)
		w.push(record, true)
	}
	for node := range w.moves.refused {
		w.push(node, true)
	}
	for node, why := range w.moves.idle {
		if w.final && w.covered.has(node) {
			w.warnings.Add(node, why)
		}
	}
}

// locate returns the address of the node's record, or "" if a move leaves it none.
// Only the final pass refuses a $from, since the earlier ones do not know all the nodes yet.
func (w *pass) locate(node *lang.Node) (addr.Addr, error) {
	if problem, refused := w.moves.refused[node.Addr]; refused && w.final {
		return "", eval.Mistake(node, fmt.Sprintf("$from names %s, which %s", node.From, problem))
	}
	at := w.moves.recordAddr(node.Addr)
	if w.final && claimOf(node) != "" && w.managed(node.From) == nil && w.managed(at) == nil {
		w.warnings.Add(node.Addr, "its $from names no resource in the state, so nothing is moved there")
	}
	return at, nil
}

// coverMoves widens a scope to whole chains of moves, and to the records that must follow them to a new address.
func (p *planner) coverMoves(graph *lang.Graph, covered scope) {
	if covered == nil {
		return
	}
	groups := map[addr.Addr]bool{}
	for size := 0; size != len(covered); {
		size = len(covered)
		for record, node := range p.moves.disputed {
			if covered[record] {
				covered.add(graph, node)
			}
		}
		for node := range p.moves.from {
			if covered[node] || covered[p.moves.from[node]] {
				p.coverMove(graph, covered, node, groups)
			}
		}
	}
}

func (p *planner) coverMove(graph *lang.Graph, covered scope, node addr.Addr, groups map[addr.Addr]bool) {
	record := p.moves.from[node]
	covered.add(graph, node)
	if nodeAt(graph, record) != nil {
		covered.add(graph, record)
	}
	dependents := slices.Concat(p.State.NewDependents(record, groups), p.State.NewDependents(node, groups))
	for _, dependent := range dependents {
		covered.add(graph, dependent)
	}
}
