package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// A node has two faces. Its place holds its source, which only its own fields and the walker look into.
// Everyone else gets its view, which stands for the value that a provider will give it. So in
//
//	p: #Port & {min: q.result}
//	x: p.min
//
// x reads p.min and not q.result: under ignore_changes the two can differ.

// enter returns the view of a node, or any other place as it is.
func (t *tracer) enter(p *place) *place {
	if !p.isNode() {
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
var results = map[lang.Kind]string{
	lang.Call: "result", lang.Env: "value", lang.SecretEnv: "value", lang.RemoteOutputs: "outputs",
}

// viewChild selects from a view. What is no attribute, such as p._note or p.$type, leads back to the source.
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
		t.feedLater(func() { t.feedAttribute(k) })
	}
	return k
}

// viewValue returns what is known of a view, for the guards and labels that read it.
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
	if !known.IsData() {
		return cue.Value{}, false
	}
	return t.context.CompileBytes(known.AppendCUE(nil), cue.Filename(slicing.Generated)), true
}

// lacks reports whether a view is of an attribute that its node's type does not have.
func (t *tracer) lacks(view *place) bool {
	attributes := t.program.Attributes(view.of.identity)
	if len(view.steps) == 0 || attributes == nil || view.of.identity.Kind == lang.Call {
		return false
	}
	_, has := attributes[view.steps[0].Label]
	return !has
}

// visitView answers any question about a view with a read of it. Only a whole node needs no value to be there,
// unless it is itself under a guard that is not decided.
func (t *tracer) visitView(c *cell, view *place, q question) {
	node := view.of
	if q == roughly || q == existsRoughly {
		t.emit(c, fact{kind: reads, view: view})
		return
	}
	if link := t.original(node); link != nil {
		other := t.at(link.link, view.path())
		t.useGuards(c, link.guard, false)
		t.use(c, "", t.ask(other, q))
		return
	}
	there := t.ask(node, presence)
	t.use(c, "", there)
	isWhole := len(view.steps) == 0 && view.label != anyLabel
	if t.targets == nil {
		c.note(fmt.Sprint(node.identity, view.steps))
	}
	switch {
	case there.done && there.dynamic:
		t.emit(c, fact{kind: pending})
	case isWhole && q != wholly && q != shape:
	case t.lacks(view):
		if q == wholly {
			names := slices.Sorted(maps.Keys(t.program.Attributes(node.identity)))
			name := view.steps[0].Label
			t.blame(c, token.NoPos, "%s has no attribute %s%s", node.identity.Addr, name, lang.DidYouMean(name, names))
		}
	case len(view.steps) == 0:
		t.emit(c, fact{kind: reads, view: t.enter(node)})
		node.readWhole = true
		t.feedLater(func() { t.feedWhole(node) })
		for _, k := range t.members(node) {
			if k.label.Kind == outline.Regular && !k.label.IsMeta() {
				t.visitWritten(c, node, k.label)
			}
		}
	default:
		t.emit(c, fact{kind: reads, view: view})
	}
}

// visitWritten makes c read what an attribute's source reads. CUE needs that where it gets at the attribute
// by no selector, since it is at selectors that a recorded value takes the place of a written one.
func (t *tracer) visitWritten(c *cell, node *place, l label) {
	if !t.program.StandsAlone(node.path()) && t.isWritten(node, l) {
		t.use(c, "written "+l.Name, t.ask(t.child(node, l), wholly))
	}
}

// isWritten reports whether a node's source may set an attribute.
func (t *tracer) isWritten(node *place, l label) bool {
	k := t.child(node, l)
	return slices.ContainsFunc(k.items, func(it item) bool {
		if it.opaque != nil {
			return !t.isStatic(it.opaque.exact) || it.opaque.exact.decided || k.isReal() && !t.isFed(node, l)
		}
		return it.isSource() && t.isPossible(it.guard)
	})
}

// sets is isWritten, also for a node that a stub stands in for.
func (t *tracer) sets(node *place, l label) bool {
	if stub, ok := t.stubs[node.identity.Addr]; ok {
		return slices.Contains(stub.Written, l.Name)
	}
	return t.isWritten(node, l)
}

// original returns the link to the node that a regular field only refers to, as app.db does in
// app: #App & {db: database}. To CUE both are nodes. It is nil if the field declares a node of its own.
func (t *tracer) original(node *place) *item {
	if t.IsStub(node.identity.Addr) {
		return nil
	}
	t.open(node)
	for i, it := range node.atoms {
		if it.isWholeNode() && it.link.of != node && t.isAlive(it) && it.link.of.identity.Kind == node.identity.Kind {
			return &node.atoms[i]
		}
	}
	return nil
}

// linked returns the nodes that a place stands for.
func (t *tracer) linked(p *place) (nodes []*place) {
	for _, it := range p.atoms {
		if it.isWholeNode() {
			nodes = append(nodes, cmp.Or(t.original(it.link.of), &it).link.of)
		}
	}
	return nodes
}

func (t *tracer) isKnown(view *place) bool {
	if t.targets[view.of.identity.Addr] {
		return true // CUE computes it in this very build.
	}
	value := t.known(view)
	return !value.Holds(outline.Unknown) && !value.Holds(outline.Secret)
}

// known returns what the run was told about a view.
func (t *tracer) known(view *place) *outline.Value {
	input, ok := t.Known[view.of.identity.Addr]
	if !ok {
		return &outline.Value{Kind: outline.Unknown}
	}
	value := &input.Value
	for i, step := range view.steps {
		if value.Kind == outline.Unknown || value.Kind == outline.Secret {
			break
		}
		value, ok = value.Step(step)
		if !ok && i == 0 {
			return &outline.Value{Kind: outline.Unknown}
		}
		if !ok {
			return &outline.Value{Kind: outline.Absent}
		}
	}
	return value
}

func readOf(view *place) outline.Read { return outline.Read{Node: view.of.identity, Path: view.steps} }

func sortViews(views []*place) []*place {
	slices.SortFunc(views, func(a, b *place) int {
		if a.of != b.of {
			return cmp.Compare(a.of.identity.Addr, b.of.identity.Addr)
		}
		return cmp.Compare(readOf(a).Name(), readOf(b).Name())
	})
	return slices.Compact(views)
}

func readsOf(views []*place) (all []outline.Read) {
	for _, view := range sortViews(views) {
		all = append(all, readOf(view))
	}
	return all
}
