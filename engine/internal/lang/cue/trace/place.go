package trace

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

type label = outline.Label

// anyLabel stands for the fields that an unknown value may yet add.
var anyLabel = label{Kind: outline.Any}

// place is a field, an element, or the value of an expression that no field holds.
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
	rest   []item
	kids   map[label]*place
	order  []*place
	onItem []func(item)
	onKid  []func(*place)
	copied map[copyKey]bool
	// keys and gates hold the computed labels and the clauses of its declarations.
	keys, gates []*guard
	// ranges holds what its loops range over, and reordered whether one of those is out of the source's order.
	ranges    []*place
	reordered *bool
	// fragile says that CUE gives up on all of the place if a part of it is incomplete.
	fragile bool
	// referred holds the references among its items.
	referred []reference
	// calls says that a builtin is among its atoms, and unselected that a bare name leads to it.
	calls, unselected bool

	find        func() (cue.Value, bool)
	found       cue.Value
	real, asked bool
	// chosen says that found is a default.
	chosen bool

	cells [questions]*cell
	nodes *[]*place
}

// item may contribute to a place. It is one of an expression, a link, a copy, an opaque cell and a marker.
type item struct {
	scope *scope
	slot  *ast.Expr
	// link is a view.
	link *place
	from *place
	// opaque is a value that the tracer does not look into. All within the place may come of it.
	opaque *condition
	marker *marker

	guard *guard
	// optional says that the item constrains the place, and does not make it exist.
	optional bool
	// soft says that an opaque item counts only if it reads something.
	soft   bool
	branch *branch
	field  *ast.Field
	// via is the regular field that the item was copied from, and origin the reference that did so.
	via    *place
	origin *origin
	copies int
}

type origin struct {
	into, from *place
	pos        token.Pos
}

// marker is what a definition of a provider or of pravo makes of a struct.
type marker struct {
	outline.Identity
	instance *place
	// family is set for the step between a provider and its types, such as #Resource.
	family bool
	// owner is set for an attribute, to the struct that has the type.
	owner *place
}

func (m *marker) isNode() bool { return m != nil && !m.family && m.owner == nil }

// condition is a value that the tracer asks what it reads, exactly or roughly.
type condition struct {
	exact, rough *cell
	// test reports whether CUE finds it false. It is nil for one that never is.
	test        func() bool
	off, tested bool
	// undecided says that the test found it neither true nor false.
	undecided bool
	// ghost says that it stands for the entries that a loop has yet to meet.
	ghost bool
	pos   token.Pos
}

func (c *condition) isOff() bool {
	if !c.tested && c.test != nil {
		c.tested = true
		c.off = c.test()
	}
	return c.off
}

// guard is a list of conditions.
type guard struct {
	*condition
	outer *guard
}

func (g *guard) has(c *condition) bool {
	for g != nil && g.condition != c {
		g = g.outer
	}
	return g != nil
}

// implies reports whether g has every condition of another guard.
func (g *guard) implies(other *guard) bool {
	for other != nil && g.has(other.condition) {
		other = other.outer
	}
	return other == nil
}

func (it item) under(c *condition) item {
	it.guard = &guard{c, it.guard}
	return it
}

func (it item) with(s *scope, slot *ast.Expr) item {
	it.scope = s
	it.slot = slot
	it.link = nil
	it.from = nil
	it.opaque = nil
	it.marker = nil
	it.soft = false
	return it
}

// expr returns the expression that the item is, or nil.
func (it item) expr() ast.Expr {
	if it.slot == nil || it.link != nil || it.from != nil || it.opaque != nil || it.marker != nil {
		return nil
	}
	return *it.slot
}

// value returns what CUE has at the place, with its default taken.
func (p *place) value() (cue.Value, bool) {
	if !p.asked {
		p.asked = true
		if p.find != nil {
			p.found, p.real = p.find()
		}
		if p.real {
			p.found, p.chosen = p.found.Default()
		}
	}
	return p.found, p.real
}

func (p *place) isReal() bool {
	_, ok := p.value()
	return ok
}

// isAbsent reports whether CUE is sure that the place is not there.
func (p *place) isAbsent() bool {
	if p.isReal() || p.parent == nil || p.label == anyLabel {
		return false
	}
	around, ok := p.parent.value()
	return ok && around.Err() == nil && around.IsConcrete() || !ok && p.parent.isAbsent()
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

var nodeMark = label{Kind: outline.Definition, Name: slicing.NodeMark}

// kid returns a field of p without opening p.
func (t *tracer) kid(p *place, l label) *place {
	if k := p.kids[l]; k != nil {
		return k
	}
	k := &place{parent: p, label: l, node: p.node, placed: p.placed &&
		l.IsData(), depth: p.depth + 1, library: p.library}
	k.find = func() (cue.Value, bool) {
		around, ok := p.value()
		if !ok || l == anyLabel {
			return cue.Value{}, false
		}
		return field(around, l)
	}
	if k.placed && k.node == nil {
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

// field looks a label up. CUE lists the fields of a struct that fails a validator, but does not select them.
func field(around cue.Value, l label) (cue.Value, bool) {
	v := l.In(around)
	if v.Exists() || around.Err() == nil {
		return v, v.Exists()
	}
	fields, err := around.Fields(cue.Hidden(true), cue.Definitions(true))
	for err == nil && fields.Next() {
		if outline.FromSelector(fields.Selector()) == l {
			return fields.Value(), true
		}
	}
	return v, false
}

// identify notes that a place is a node, if CUE says so.
func (t *tracer) identify(p *place) {
	v, ok := p.value()
	if ok {
		_, ok = field(v, nodeMark)
	}
	if !ok {
		return
	}
	a := outline.Address(p.path())
	if stub, ok := t.Stubs[a]; ok {
		p.identity = stub.Identity
		p.node = p
		return
	}
	text := func(name string) string {
		mark, _ := field(v, outline.Named(name))
		value, _ := mark.String()
		return value
	}
	p.identity = outline.Identity{Addr: a, Kind: text("$kind"), Source: text("$source"), Type: text("$type")}
	p.node = p
}

func (t *tracer) child(p *place, l label) *place {
	if p.of != nil {
		return t.viewChild(p, l)
	}
	t.open(p)
	return t.kid(p, l)
}

func (t *tracer) everyKid(p *place, notify func(*place)) {
	p.onKid = append(p.onKid, notify)
	for _, k := range p.order {
		notify(k)
	}
}

// labels returns those of the fields or elements that CUE has at a place, in CUE's order.
func labels(p *place, options ...cue.Option) (all []label) {
	v, ok := p.value()
	if !ok {
		return nil
	}
	fields, err := v.Fields(append(options, cue.Hidden(true))...)
	for err == nil && fields.Next() {
		l := outline.FromSelector(fields.Selector())
		if l.IsData() || len(options) > 0 {
			all = append(all, l)
		}
	}
	return all
}

// listKids returns the fields that CUE has, in its order, and then by label those of the others that may yet come.
func (t *tracer) listKids(p *place, present []label, mayCome func(*place) bool) (kids []*place) {
	met := map[*place]bool{}
	for _, l := range present {
		kids = append(kids, t.kid(p, l))
		met[t.kid(p, l)] = true
	}
	for _, k := range p.order {
		if !met[k] && mayCome(k) {
			kids = append(kids, k)
		}
	}
	slices.SortFunc(kids[len(present):], func(a, b *place) int { return cmp.Compare(a.label.Key(), b.label.Key()) })
	return kids
}

// enter returns the view of a node, or any other place as it is.
func (t *tracer) enter(p *place) *place {
	if p.node != p {
		return p
	}
	if p.view == nil {
		p.view = &place{of: p, open: true, find: p.value}
		p.view.items = []item{{link: p.view}}
		p.view.atoms = p.view.items
	}
	return p.view
}

// results names the one attribute that readers get of some kinds of nodes. Their other fields are source.
var results = map[string]string{"call": "result", "env": "value", "secret_env": "value", "remote_outputs": "outputs"}

func (t *tracer) viewChild(view *place, l label) *place {
	node := view.of
	if len(view.steps) == 0 {
		result := results[node.identity.Kind]
		if !l.IsData() || l.IsMeta() || result != "" && l.Name != result && l != anyLabel {
			t.peek(node, l)
			return t.child(node, l)
		}
	}
	if k := view.kids[l]; k != nil {
		return k
	}
	k := &place{parent: view, label: l, of: node, open: true, steps: view.steps}
	switch {
	case !l.IsData():
		return &place{open: true}
	case l != anyLabel && view.label != anyLabel:
		k.steps = append(slices.Clip(view.steps), l.Step())
	default:
		k.label = anyLabel
	}
	k.find = func() (cue.Value, bool) { return t.viewValue(k) }
	k.items = []item{{link: k}}
	k.atoms = k.items
	if view.kids == nil {
		view.kids = map[label]*place{}
	}
	view.kids[l] = k
	if len(view.steps) == 0 && len(k.steps) == 1 {
		t.viewed = append(t.viewed, k)
	}
	return k
}

func (t *tracer) viewValue(view *place) (cue.Value, bool) {
	if view.label == anyLabel {
		return cue.Value{}, false
	}
	if len(view.steps) > 1 || t.targets[view.of.identity.Addr] {
		around, ok := view.parent.value()
		if !ok {
			return around, false
		}
		v := view.label.In(around)
		return v, v.Exists()
	}
	known := t.known(view)
	if known.Kind > outline.Struct {
		return cue.Value{}, false
	}
	return t.context.CompileBytes(known.AppendCUE(nil), cue.Filename(slicing.Generated)), true
}

// lacks reports whether a view is of an attribute that its node's type does not have.
func (t *tracer) lacks(view *place) bool {
	if len(view.steps) == 0 {
		return false
	}
	names, ok := t.program.Attributes(view.of.identity)
	return ok && view.of.identity.Kind != "call" && !slices.Contains(names, view.steps[0].Label)
}

// nodesIn returns the nodes that CUE has at and beneath a place.
func (t *tracer) nodesIn(p *place) []*place {
	if p.node == p {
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
