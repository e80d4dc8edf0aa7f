package trace

import (
	"iter"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

type label = outline.Label

var (
	// anyLabel stands for the fields that an unknown value may yet add. In {for k in p.list {(k): x}}, that one
	// place holds x for every key to come.
	anyLabel = label{Kind: outline.Any}

	fromLabel     = outline.Named("$from")
	importLabel   = outline.Named("$import")
	kindLabel     = outline.Named("$kind")
	settingsLabel = outline.Named("$settings")

	// These are definitions, so that a closed struct allows them and a loop does not meet them.
	nodeMark      = outline.Identifier(slicing.NodeMark, "")
	orderingLabel = outline.Identifier(slicing.OrderingLabel, "")
	movedLabel    = outline.Identifier("#$from", "")
	stateLabel    = outline.Identifier("#$state", "")
)

// isMark reports whether a label is one of those that a node has from its type.
func isMark(l label) bool { return l.Name == "$kind" || l.Name == "$type" || l.Name == "$source" }

// place is a field, an element, or the value of an expression that no field holds. It is real if CUE has it too.
// One that CUE lacks, such as a field under a guard that is false for now, is a ghost.
type place struct {
	parent *place
	label  label
	// placed says that regular fields alone lead here from the root, so that a node may stand here.
	placed bool
	// node is the node that the place is, or lies within.
	node     *place
	identity outline.Identity
	// depth counts the places that led here, and ghosts those of them, in a row, that CUE does not have.
	depth, ghosts int

	// A view stands for the recorded value of the node of, at steps. It has no items but a link to itself.
	of    *place
	steps []addr.Step
	view  *place
	// readWhole says that a node is read as one value.
	readWhole bool
	// pkg is set for a package, and library for all that lies within one.
	pkg, library *slicing.Package
	// The top of a package has the names that any of its files can use, and a struct of all its declarations.
	names map[string]bool
	whole ast.Expr
	// The place of a[k] is an alias of that field, or is picked if k is not known.
	alias  *place
	picked bool

	// items are those that the struct around hands in. atoms are what they come to once it is open.
	items, atoms []item
	open         bool
	// rest holds the items that were not looked into.
	rest  []item
	kids  map[label]*place
	order []*place
	// These are told of the items and fields that come later, as they do where a struct refers to itself.
	onItem []func(item)
	onKid  []func(*place)
	copied map[copyKey][]*guard
	// keys and gates hold the computed labels and the clauses of its declarations.
	// contested holds, for a group, those keys that may name one of its nodes.
	keys, gates, contested []*guard
	// ranges holds what its loops range over, and reordered whether one of those is out of the source's order.
	ranges    []*place
	reordered *bool
	// fragile says that CUE gives up on all of the place if a part of it is incomplete.
	fragile bool
	// referred holds the references among its items.
	referred []reference
	// calls says that a builtin is among its atoms, and unselected that a bare name leads to it.
	calls, unselected bool

	// find asks CUE, once. A field needs none: it is looked up in its parent.
	find        func() (cue.Value, bool)
	found       cue.Value
	real, asked bool
	// chosen says that found is a default.
	chosen bool
	wrong  *error
	// listed holds what CUE has within found. CUE sorts the fields anew each time that it is asked.
	listed []listedField
	// isListed says that listKids has met the place among those of its parent.
	isListed bool

	cells [questions]*cell
	nodes *[]*place
}

func (p *place) isNode() bool { return p.node == p }

// isOutsideNodes reports whether a place is data or a group: a node may stand there, and none does or holds it.
func (p *place) isOutsideNodes() bool { return p.placed && p.node == nil }

// outward yields a place and then those around it.
func (p *place) outward() iter.Seq[*place] {
	return func(yield func(*place) bool) {
		for at := p; at != nil && yield(at); {
			at = at.parent
		}
	}
}

// top returns the root, the package or the inline value that a place lies in.
func (p *place) top() *place {
	for p.parent != nil {
		p = p.parent
	}
	return p
}

// sole returns the one item of a place, if that is an expression, and otherwise the zero item.
// Neither _ nor the mark of an attribute counts, since they say nothing of the value.
func (p *place) sole() (only item) {
	for _, it := range p.items {
		switch {
		case isTop(it.expr()) || it.marker != nil && it.marker.owner != nil:
		case it.isSource() && !only.isSource():
			only = it
		default:
			return item{}
		}
	}
	return only
}

// unalias returns the field that an index leads to.
func (p *place) unalias() *place {
	for p.alias != nil {
		p = p.alias
	}
	return p
}

func (p *place) path() []label {
	var path []label
	for ; p.parent != nil; p = p.parent {
		path = append(path, p.label)
	}
	slices.Reverse(path)
	return path
}

func (p *place) name() addr.Addr { return outline.Spell(p.path()) }

// kid returns a field of p without opening p.
func (t *tracer) kid(p *place, l label) *place {
	if k := p.kids[l]; k != nil {
		return k
	}
	k := &place{parent: p, label: l, node: p.node, depth: p.depth + 1, library: p.library}
	k.placed = p.placed && l.IsData()
	if k.isOutsideNodes() {
		t.identify(k)
	}
	if p.kids == nil {
		p.kids = map[label]*place{}
	}
	p.kids[l] = k
	p.order = append(p.order, k)
	for _, notify := range p.onKid {
		notify(k)
	}
	return k
}

// identify notes that a place is a node, if CUE says so.
func (t *tracer) identify(p *place) {
	if _, ok := p.field(nodeMark); !ok {
		return
	}
	p.node = p
	a := outline.Address(p.path())
	if stub, ok := t.stubs[a]; ok {
		p.identity = stub.Identity
		return
	}
	marks := map[string]string{}
	for _, f := range p.list() {
		if isMark(f.label) {
			marks[f.label.Name], _ = f.value.String()
		}
	}
	p.identity = outline.Identity{
		Addr: a, Kind: lang.Kind(marks["$kind"]), Source: marks["$source"], Type: marks["$type"],
	}
}

// child returns a field of p, with all the items that p hands to it.
func (t *tracer) child(p *place, l label) *place {
	if p.of != nil {
		return t.viewChild(p, l)
	}
	t.open(p)
	return t.kid(p, l)
}

// everyKid visits the fields that a place has, and those that it gets later.
func (t *tracer) everyKid(p *place, notify func(*place)) {
	p.onKid = append(p.onKid, notify)
	for _, k := range p.order {
		notify(k)
	}
}

// listKids returns the fields with a wanted label: those that CUE has, in its order, and then by label those
// that may yet come. It leaves out the marks that a node has from its type alone.
func (t *tracer) listKids(p *place, wanted func(label) bool, mayCome func(*place) bool) (kids []*place) {
	for _, f := range p.list() {
		if !wanted(f.label) {
			continue
		}
		fromTypeAlone := p.isNode() && isMark(f.label) && p.kids[f.label] == nil
		if !fromTypeAlone {
			kids = append(kids, t.kid(p, f.label))
			t.kid(p, f.label).isListed = true
		}
	}
	present := len(kids)
	for _, k := range p.order {
		if !k.isListed && wanted(k.label) && mayCome(k) {
			kids = append(kids, k)
		}
	}
	slices.SortFunc(kids[present:], func(a, b *place) int { return a.label.Compare(b.label) })
	return kids
}

// nodesIn returns the nodes that CUE has at and beneath a place.
func (t *tracer) nodesIn(p *place) []*place {
	if p.isNode() {
		return []*place{p}
	}
	if !p.placed || p.node != nil {
		return nil
	}
	if p.nodes == nil {
		var nodes []*place
		for _, l := range labels(p) {
			nodes = append(nodes, t.nodesIn(t.kid(p, l))...)
		}
		p.nodes = &nodes
	}
	return *p.nodes
}
