package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// resolver weighs every $from that names a record, all together.
//
// A $from stays in the source after its move, so the question is always whether it is still to be carried out.
// These decide, in this order:
//
//	b has no record and names a           b takes it
//	b names a, which nothing else keeps   b takes it and gives up its own, as when a list loses an element
//	a and b name each other               they swap, once
//	b names a, which stays declared       nothing moves
//
// Where that is in doubt, the record's From tells whether it was written under the same $from,
// and the attributes that the source sets tell which record the declaration describes.
type resolver struct {
	*planner
	graph *lang.Graph
	found moves
	// open holds the nodes whose $from names a record, and has not been decided.
	open map[addr.Addr]bool
	// hashOf digests the attributes of a node that read no other node.
	hashOf func(*lang.Node) eval.Hash
}

func (p *planner) resolveMoves(ctx context.Context, graph *lang.Graph) (moves, error) {
	if graph.Dialect == lang.OpenTofu {
		return p.followMoved(graph), nil
	}
	if p.Baseline.claims.recorded.Len() == 0 {
		return moves{}, nil
	}
	r := &resolver{planner: p, graph: graph, open: map[addr.Addr]bool{}, found: moves{
		from: map[addr.Addr]addr.Addr{}, to: map[addr.Addr]addr.Addr{}, disputed: map[addr.Addr]addr.Addr{},
		refused: map[addr.Addr]string{}, idle: map[addr.Addr]string{},
	}}
	var failed error
	r.hashOf = func(node *lang.Node) eval.Hash {
		hash, err := p.literalHash(ctx, graph, node)
		failed = cmp.Or(failed, err)
		return hash
	}
	var nodes []*lang.Node
	for record := range p.Baseline.claims.recorded.Under("") {
		for _, a := range p.Baseline.claims.on(record) {
			r.open[a] = true
			nodes = append(nodes, nodeAt(graph, a))
		}
	}

	for _, node := range nodes {
		if r.open[node.Addr] && p.managed(node.Addr) == nil {
			r.fill(node)
		}
	}
	for _, node := range nodes {
		if r.declared(node.From) == nil && !mayYet(graph, node.From) {
			r.offer(node.From)
		}
	}
	r.rotate(nodes)
	for _, node := range nodes {
		r.review(node)
	}
	return r.found, failed
}

// declared returns the resource that is declared at a, or nil.
func (r *resolver) declared(a addr.Addr) *lang.Node {
	if node := nodeAt(r.graph, a); node != nil && node.Kind == lang.Resource {
		return node
	}
	return nil
}

// honoured reports whether the record at the node's address was written under the $from that it has now.
func (r *resolver) honoured(node *lang.Node) bool {
	own := r.managed(node.Addr)
	return own != nil && node.From != "" && own.From == node.From
}

func (r *resolver) refuse(node *lang.Node, problem string) {
	delete(r.open, node.Addr)
	r.found.refused[node.Addr] = problem
	r.found.disputed[node.From] = node.Addr
}

// fill gives a node that has no record the one that it names.
//
// It does not when the node's own object was lost after the move, as in a replacement that failed half-way:
// what its $from names by then is the record of the next in the chain.
func (r *resolver) fill(node *lang.Node) {
	if holder := r.declared(node.From); holder != nil && r.honoured(holder) {
		lead := r.fit(node, node.From) - r.fit(holder, node.From)
		if lead < 0 || (lead == 0 && r.State.Revision(node.Addr) > 0) {
			delete(r.open, node.Addr)
			r.found.idle[node.Addr] = "its $from names the object of another declaration by now, so it is not moved"
			return
		}
	}
	r.take(node)
}

// take gives a node the record that its $from names, and follows the chain in both directions.
func (r *resolver) take(node *lang.Node) {
	record := r.managed(node.From)
	if other := r.found.to[node.From]; other != "" {
		r.refuse(node, "is also claimed by "+string(other))
		return
	}
	if record.Type != node.Type || !addr.SameProvider(record.Provider, node.Source) {
		r.refuse(node, "is a "+record.Type+" of "+record.Provider+", not a "+node.Type+" of "+node.Source)
		return
	}
	delete(r.open, node.Addr)
	r.found.from[node.Addr] = node.From
	r.found.to[node.From] = node.Addr
	if r.open[node.From] {
		r.take(r.declared(node.From))
	}
	r.offer(node.Addr)
}

// offer lets the nodes that name the record at a take it, now that no declaration keeps it. Each has one of its own.
func (r *resolver) offer(a addr.Addr) {
	for _, honoured := range []bool{false, true} { // A new $from goes before one that may have done its work.
		for _, claimant := range r.Baseline.claims.on(a) {
			node := r.declared(claimant)
			if r.open[claimant] && r.honoured(node) == honoured && r.found.to[a] == "" {
				r.choose(node)
			}
		}
	}
}

// choose decides between a node's own record and the one that it names. The other is deleted, unless a node takes it.
func (r *resolver) choose(node *lang.Node) {
	isNew := !r.honoured(node)
	ownIsWanted := slices.ContainsFunc(r.Baseline.claims.on(node.Addr), func(a addr.Addr) bool {
		return r.open[a] && !r.honoured(r.declared(a))
	})
	if isNew && ownIsWanted {
		r.take(node)
		return
	}
	lean := r.lean(node)
	inChain := r.declared(node.From) != nil || differInIndexes(node.Addr, node.From)
	switch {
	case lean > 0, lean == 0 && isNew && inChain:
		r.take(node)
	case lean < 0 && !isNew:
		delete(r.open, node.Addr)
	default:
		r.refuse(node, "has a record, and so has this address; remove $from to delete the old object, "+
			"or first destroy or forget the one at this address")
	}
}

// rotate carries out the swaps and longer cycles among the open nodes.
func (r *resolver) rotate(nodes []*lang.Node) {
	seen := map[addr.Addr]bool{}
	for _, node := range nodes {
		var path []*lang.Node
		a := node.Addr
		for ; r.open[a] && !seen[a]; a = r.declared(a).From {
			seen[a] = true
			path = append(path, r.declared(a))
		}
		if start := slices.IndexFunc(path, func(member *lang.Node) bool { return member.Addr == a }); start >= 0 {
			r.rotateCycle(path[start:])
		}
	}
}

// rotateCycle moves a whole cycle or none of it. A cycle looks the same after its moves as before them.
func (r *resolver) rotateCycle(cycle []*lang.Node) {
	var honoured, leanToOwn, leanToNamed int
	for _, node := range cycle {
		if r.honoured(node) {
			honoured++
		}
		switch lean := r.lean(node); {
		case lean < 0:
			leanToOwn++
		case lean > 0:
			leanToNamed++
		}
	}
	all := len(cycle)
	if leanToNamed == all || (honoured < all && leanToOwn < all) {
		r.take(cycle[0])
		return
	}
	if leanToOwn < all {
		for _, node := range cycle {
			r.found.idle[node.Addr] = "its $from was carried out by an earlier apply, and is not carried out again"
		}
	}
}

// review accounts for a $from that moves nothing, and refuses one that would rob a declaration of its object.
func (r *resolver) review(node *lang.Node) {
	if r.open[node.Addr] && !r.honoured(node) {
		r.found.idle[node.Addr] = "its $from moves nothing: it has an object of its own, " +
			"and the one that $from names belongs to another declaration"
	}
	holder := r.declared(node.From)
	if r.found.from[node.Addr] == "" || holder == nil || r.found.from[holder.Addr] != "" {
		return
	}
	// The holder is to be created anew. That is meant when a list gains an element,
	// and not when a declaration is copied.
	lead := r.fit(node, node.From) - r.fit(holder, node.From)
	inChain := r.managed(node.Addr) != nil || differInIndexes(node.Addr, node.From)
	if lead < 0 || (lead == 0 && !inChain) {
		r.refuse(node, "is still declared")
	}
}

// lean is positive if a declaration is more like the record that it names than like its own, and negative if less.
func (r *resolver) lean(node *lang.Node) int { return r.fit(node, node.From) - r.fit(node, node.Addr) }

// fit counts the attributes that a declaration sets as the record at a had them set. For another type it is -1.
func (r *resolver) fit(node *lang.Node, a addr.Addr) int {
	record := r.managed(a)
	if record.Type != node.Type {
		return -1
	}
	same := 0
	for name, hash := range r.hashOf(node).Attributes {
		if hash != "" && hash == record.AttributeHashes[name] {
			same++
		}
	}
	return same
}

// literalHash digests a resource's configuration with all that it reads left unknown. It starts no provider.
func (p *planner) literalHash(ctx context.Context, graph *lang.Graph, node *lang.Node) (eval.Hash, error) {
	t, err := p.World.Schema(node.Source, schema.Resource, node.Type)
	if err != nil {
		return eval.Hash{}, err
	}
	unknown := func(addr.Addr) cty.Value { return cty.DynamicVal }
	configs, err := p.World.Evaluator.Eval(ctx, graph, []addr.Addr{node.Addr}, unknown)
	if err != nil || len(configs[0].Diagnostics) > 0 {
		return eval.Hash{}, err // The pass reports the node's mistakes.
	}
	run := eval.New(p.World, graph, p.record, &p.warnings)
	return run.HashResource(node, t.Block, configs[0].Value), nil
}

// differInIndexes reports whether two addresses are the same but for places in lists, as pool[1].key and pool[2].key.
func differInIndexes(a, b addr.Addr) bool {
	return slices.EqualFunc(a.Steps(), b.Steps(), func(x, y addr.Step) bool {
		return x.IsIndex == y.IsIndex && x.Label == y.Label
	})
}

// mayYet reports whether a loop or guard whose input is not known yet could declare a.
func mayYet(graph *lang.Graph, a addr.Addr) bool {
	return slices.ContainsFunc(graph.Shapes, func(shape lang.Shape) bool {
		return len(shape.Open) > 0 && shape.Under.Covers(a)
	})
}
