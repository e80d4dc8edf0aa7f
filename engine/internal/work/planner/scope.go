package planner

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// scope holds the addresses that a pass covers, with all that they depend on. The nil scope covers everything.
type scope map[addr.Addr]bool

func (s scope) has(a addr.Addr) bool { return s == nil || s[a] }

func (s scope) add(graph *lang.Graph, a addr.Addr) {
	if s[a] {
		return
	}
	s[a] = true
	if node := nodeAt(graph, a); node != nil {
		for _, dep := range node.Deps {
			s.add(graph, dep)
		}
	}
}

// addUpToResources adds a node and what it reads, unless and until that is a resource.
func (s scope) addUpToResources(graph *lang.Graph, node *lang.Node) {
	if s[node.Addr] || node.Kind == lang.Resource {
		return
	}
	s[node.Addr] = true
	for _, read := range node.Reads {
		s.addUpToResources(graph, nodeAt(graph, read))
	}
}

// cover works out the request's scope, and refuses a request that cannot be planned in it.
func (p *planner) cover(graph *lang.Graph) (scope, error) {
	for _, shape := range graph.Shapes {
		if len(shape.Open) > 0 && !p.Destroy && p.mayYield(graph, shape) {
			return nil, eval.Invalid(shape.Open)
		}
	}
	var covered scope
	if p.Only != nil {
		covered = scope{}
	}
	for _, root := range p.Only {
		under := p.under(graph, root)
		if len(under) == 0 {
			return nil, p.unknownAddress(graph, root, "nothing is declared or recorded at or beneath %s")
		}
		for _, a := range under {
			covered.add(graph, a)
		}
	}
	p.coverMoves(graph, covered)
	for _, shape := range graph.Shapes {
		if covered[shape.StandIn] && shape.StandIn != "" && !p.Destroy {
			return nil, eval.Invalid(shape.Open)
		}
	}
	if graph.Dialect == lang.OpenTofu {
		p.Replace = instancesOf(graph, p.Replace)
	}
	for _, a := range p.Replace {
		if node := nodeAt(graph, a); node == nil || node.Kind != lang.Resource {
			return nil, p.unknownAddress(graph, a, "cannot replace %s: no resource is declared there")
		}
		if !covered.has(a) {
			return nil, fault.New(fault.InvalidArgument, "Add it to only.", "cannot replace %s: only leaves it out", a)
		}
	}
	return covered, nil
}

// instancesOf puts the instances of a resource or module in place of its address.
func instancesOf(graph *lang.Graph, roots []addr.Addr) []addr.Addr {
	var instances []addr.Addr
	for _, root := range roots {
		before := len(instances)
		for a, node := range graph.Nodes.Under(root) {
			if node.Kind == lang.Resource {
				instances = append(instances, a)
			}
		}
		if len(instances) == before {
			instances = append(instances, root)
		}
	}
	return addr.Sorted(instances)
}

// mayYield reports whether the shape could yield a node that the request covers.
func (p *planner) mayYield(graph *lang.Graph, shape lang.Shape) bool {
	return p.Only == nil || slices.ContainsFunc(p.Only, func(root addr.Addr) bool {
		return nodeAt(graph, root) == nil && root.Overlaps(shape.Under)
	})
}

// under lists the nodes, records and outputs that root covers, and the nodes that such records move to.
func (p *planner) under(graph *lang.Graph, root addr.Addr) []addr.Addr {
	var found []addr.Addr
	for a := range graph.Nodes.Under(root) {
		found = append(found, a)
	}
	for a := range p.State.Records.Under(root) {
		found = append(found, a)
		if mover := p.moves.to[a]; mover != "" {
			found = append(found, mover)
		}
	}
	for a := range p.State.Outputs {
		if root.Covers(a) {
			found = append(found, a)
		}
	}
	return addr.Sorted(found)
}

func (p *planner) unknownAddress(graph *lang.Graph, a addr.Addr, format string) error {
	next := "Give the address of a resource, as plan and state show it."
	known := slices.DeleteFunc(p.under(graph, ""), func(known addr.Addr) bool { return known.Owner() != known })
	if nearest := suggest.Nearest(string(a), addr.Strings(known)); nearest != "" && nearest != string(a) {
		next = "Did you mean " + nearest + "?"
	}
	return fault.New(fault.NotFound, next, format, a).With(fault.Details{Addr: string(a)})
}
