package trace

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// question is what a cell asks about a place.
type question uint8

const (
	// roughly is all that the place's items mention. It does not open the place, and is the cheap first look.
	roughly       question = iota
	existsRoughly          // the same for whether it is there
	exists                 // what decides whether it is there
	itself                 // that, and what decides its value apart from its fields
	shape                  // that, and what decides which fields it has
	wholly                 // what decides all of its value
	presence               // what decides whether it is a node
	ordering               // which nodes it names
	questions
)

func (t *tracer) ask(p *place, q question) *cell {
	if p.cells[q] == nil {
		p.cells[q] = t.newCell(func(c *cell) { t.answer(c, p, q) })
	}
	return p.cells[q]
}

func (t *tracer) answer(c *cell, p *place, q question) {
	switch {
	case p.of != nil:
		t.visitView(c, p, q)
	case q == roughly:
		t.visitRoughly(c, p)
	case q == exists || q == existsRoughly:
		t.visitExists(c, p, q == existsRoughly)
	case q == presence:
		t.visitPresence(c, p)
	case t.isPlain(p):
		t.visitPlain(c, p, q)
	case q == itself:
		t.visitItself(c, p)
	case q == shape:
		t.visitShape(c, p)
	default:
		t.visitWholly(c, p)
	}
}

func (t *tracer) visitRoughly(c *cell, p *place) {
	if p.library != nil && p.pkg == nil {
		c.note(string(p.name()))
		t.use(c, "", t.ask(t.packagePlace(p.library), roughly))
		return
	}
	if p.pkg != nil {
		// A package reads no node, so it is not entered. All that lies in it shares this one list of files.
		c.note(p.pkg.Digest)
		c.marked = p.pkg.Declares
		for _, path := range p.pkg.Paths {
			t.emit(c, fact{kind: drawsOn, file: path})
		}
		return
	}
	c.marked = t.families[p] != nil || t.families[p.parent] != nil
	for _, it := range p.items {
		if !t.useGuards(c, it.guard, true) {
			continue
		}
		switch {
		case it.link != nil:
			t.use(c, "", t.ask(it.link, roughly))
		case it.from != nil:
			t.use(c, "", t.ask(it.from, roughly))
		case it.opaque != nil:
			t.use(c, "", it.opaque.rough)
		case it.marker != nil:
			c.marked = c.marked || it.marker.owner == nil || len(p.items) == 1
		default:
			t.use(c, "", t.mentioned(it.scope, it.expr()))
		}
	}
	if p.node == nil {
		for _, node := range t.nodesIn(p) {
			t.emit(c, fact{kind: reads, view: t.enter(node)})
		}
	}
}

// isPlain reports whether a place has nothing to do with nodes, so that there is no need to look into it.
func (t *tracer) isPlain(p *place) bool {
	rough := t.ask(p, roughly)
	return t.isStatic(rough) && !rough.marked
}

func (t *tracer) visitPlain(c *cell, p *place, q question) {
	if q == itself {
		return
	}
	rough := t.ask(p, roughly)
	if q == shape {
		c.note(fmt.Sprint(labels(p)))
	} else if v, ok := p.value(); ok && !p.chosen && v.Kind()&(cue.StringKind|cue.NumberKind|cue.BoolKind) != 0 {
		// Its value says more than its source, which may be all of a table.
		text, _ := v.MarshalJSON()
		c.note(string(text))
	} else {
		t.use(c, "", rough)
		return
	}
	rough.each(func(f *fact) { c.own = append(c.own, f) })
}

func (t *tracer) visitExists(c *cell, p *place, rough bool) {
	declares := func(it item) bool { return !it.optional && it.guard == nil }
	if slices.ContainsFunc(p.items, declares) && !p.picked || p.library != nil {
		return
	}
	for _, it := range p.items {
		if !it.optional && it.opaque == nil && t.isCertain(it.guard, rough) {
			return
		}
	}
	for _, it := range p.items {
		if it.optional && it.expr() != nil || !t.useGuards(c, it.guard, rough) {
			continue
		}
		switch {
		case it.opaque != nil:
			t.use(c, "", it.opaque.of(rough))
		case it.link != nil:
			t.use(c, "", t.asking(it.link, exists).of(rough))
		case it.from != nil:
			t.use(c, "", t.asking(it.from, exists).of(rough))
		case it.marker != nil && it.marker.owner != nil && !rough:
			t.visitAttribute(c, p, it)
		}
	}
}

// visitAttribute deals with a read of an attribute of a struct that has a node's type, and is no node.
func (t *tracer) visitAttribute(c *cell, p *place, it item) {
	owner := it.marker.owner
	if owner.node != nil || p.label == anyLabel {
		return
	}
	if owner.placed || it.via != nil {
		if !t.isStatic(t.ask(owner, presence)) {
			t.emit(c, fact{kind: pending})
		}
		return
	}
	names, _ := t.program.Attributes(it.marker.Identity)
	isMarker := func(other item) bool { return other.marker != nil }
	if it.branch == nil && slices.Contains(names, p.label.Name) && countFunc(p.items, isMarker) == len(p.items) {
		name := string(owner.name())
		if t.topOf(owner) != t.root {
			name = "this value"
		}
		t.blame(c, token.NoPos, "%s is a template, not a resource, so it never gets a value for %s; "+
			"read the regular field that declares the resource instead", name, p.label.Name)
	}
}

func (t *tracer) topOf(p *place) *place {
	for p.parent != nil {
		p = p.parent
	}
	return p
}

func countFunc[T any](all []T, counts func(T) bool) (count int) {
	for _, one := range all {
		if counts(one) {
			count++
		}
	}
	return count
}

func (t *tracer) blame(c *cell, pos token.Pos, format string, args ...any) {
	t.emit(c, fact{kind: mistake, problem: new(lang.Diagnose(slicing.Position(pos), "", format, args...))})
}

// isContainer reports whether an atom makes its place a struct or a list.
func isContainer(it item) bool {
	switch it.expr().(type) {
	case *ast.StructLit, *ast.ListLit, *ast.CallExpr:
		return !isFailure(it.expr())
	}
	return it.marker.isNode() || it.link != nil && len(it.link.steps) == 0 && it.link.label != anyLabel
}

// isFirm reports whether a place is a struct or a list whatever is read.
func (t *tracer) isFirm(p *place) bool {
	t.open(p)
	return slices.ContainsFunc(p.atoms, func(it item) bool {
		return it.branch == nil && isContainer(it) && t.isCertain(it.guard, false)
	})
}

func (t *tracer) visitItself(c *cell, p *place) {
	t.open(p)
	t.use(c, "exists", t.ask(p, exists))
	firm := t.isFirm(p)
	c.marked = p.node != p && slices.ContainsFunc(p.atoms, func(it item) bool {
		return it.marker.isNode() && t.alive(it.guard, false)
	})
	for _, it := range p.atoms {
		if firm && (isContainer(it) || it.branch != nil && it.expr() != nil) ||
			it.marker != nil && !it.marker.isNode() {
			continue
		}
		if t.useGuards(c, it.guard, false) {
			t.visitAtom(c, it, itself)
		}
	}
	for _, r := range p.referred {
		if r.source.of == nil && (!firm || r.branch == nil) && t.useGuards(c, r.guard, false) {
			t.use(c, "", t.ask(r.source, exists))
		}
	}
	isAlive := func(it item) bool { return t.alive(it.guard, false) }
	if p.parent != nil && p.node != p.parent && p.isReal() && !slices.ContainsFunc(p.items, isAlive) {
		// CUE has a field that nothing here accounts for.
		t.use(c, "", t.ask(t.accountable(p.parent), roughly))
	}
}

func (t *tracer) accountable(p *place) *place {
	for len(p.items) == 0 && p.parent != nil {
		p = p.parent
	}
	return p
}

func (t *tracer) visitAtom(c *cell, it item, q question) {
	switch {
	case it.link != nil:
		t.use(c, "", t.ask(it.link, q))
	case it.opaque != nil:
		t.use(c, "", it.opaque.exact)
	case it.marker != nil:
		c.marked = true
	case isContainer(it):
		t.noteFile(c, it.expr())
	default:
		t.use(c, "", t.newCell(func(c *cell) { t.noteSyntax(c, it.expr()) }))
	}
}

// members returns the fields of an open place that are data.
func (t *tracer) members(p *place) []*place {
	clouded := slices.ContainsFunc(p.atoms, func(it item) bool {
		return it.expr() == nil && it.marker == nil && !it.soft
	})
	declares := func(it item) bool {
		return (!it.optional || clouded && it.expr() != nil) && t.isPossible(it.guard)
	}
	kids := t.listKids(p, labels(p), func(k *place) bool {
		return k.label.IsData() && slices.ContainsFunc(k.items, declares)
	})
	return slices.DeleteFunc(kids, func(k *place) bool { return p.node == p && k.label.Name == "$depends_on" })
}

// isPossible is alive, but also true of an item that only a given value has ended.
func (t *tracer) isPossible(g *guard) bool {
	for ; g != nil; g = g.outer {
		if !t.alive(&guard{condition: g.condition}, false) && !g.exact.decided {
			return false
		}
	}
	return true
}

func (t *tracer) visitShape(c *cell, p *place) {
	t.use(c, "itself", t.ask(p, itself))
	for _, it := range p.atoms {
		if it.link != nil && t.alive(it.guard, false) {
			t.use(c, "", t.ask(it.link, shape))
		}
	}
	for _, k := range t.members(p) {
		c.note(k.label.Key())
		t.use(c, k.label.Key(), t.ask(k, exists))
	}
}

func (t *tracer) visitWholly(c *cell, p *place) {
	t.use(c, "itself", t.ask(p, itself))
	isNode := false
	for _, it := range p.atoms {
		if it.link != nil && t.useGuards(c, it.guard, false) {
			t.use(c, "", t.ask(it.link, wholly))
			isNode = isNode || isContainer(it)
			if p.unselected && len(it.link.steps) == 1 {
				t.visitWritten(c, it.link.of, it.link.label)
			}
		}
	}
	for _, r := range p.referred {
		// The name of a definition stands for its closedness.
		if r.source.label.Kind == outline.Definition && t.isPlain(r.source) && t.alive(r.guard, false) {
			t.use(c, "", t.ask(r.source, roughly))
		}
	}
	for _, k := range t.members(p) {
		written := func(it item) bool { return it.expr() != nil }
		if k.label.IsMeta() && k.label != importLabel && (isNode || p.node == p) ||
			isNode && !slices.ContainsFunc(k.items, written) {
			continue
		}
		c.note(k.label.Key())
		t.use(c, k.label.Key(), t.ask(t.enter(k), wholly))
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
		return it.expr() != nil && t.isPossible(it.guard)
	})
}

// original returns the node that a regular field only refers to, or nil if the field declares a node of its own.
func (t *tracer) original(node *place) *item {
	t.open(node)
	for i, it := range node.atoms {
		if it.link != nil && isContainer(it) && it.link.of != node && t.alive(it.guard, false) {
			if _, ok := t.Stubs[node.identity.Addr]; !ok && it.link.of.identity.Kind == node.identity.Kind {
				return &node.atoms[i]
			}
		}
	}
	return nil
}

func (t *tracer) visitView(c *cell, view *place, q question) {
	node := view.of
	if q == roughly || q == existsRoughly {
		t.emit(c, fact{kind: reads, view: view})
		return
	}
	if link := t.original(node); link != nil {
		other := link.link
		for _, l := range view.path() {
			other = t.child(other, l)
		}
		t.useGuards(c, link.guard, false)
		t.use(c, "", t.ask(other, q))
		return
	}
	there := t.ask(node, presence)
	t.use(c, "", there)
	isWhole := len(view.steps) == 0 && view.label != anyLabel
	c.note(fmt.Sprint(node.identity, view.steps))
	switch {
	case there.done && there.dynamic:
		t.emit(c, fact{kind: pending})
	case isWhole && q != wholly && q != shape:
	case t.lacks(view):
		if q == wholly {
			names, _ := t.program.Attributes(node.identity)
			name := view.steps[0].Label
			t.blame(c, token.NoPos, "%s has no attribute %s%s", node.identity.Addr, name, lang.DidYouMean(name, names))
		}
	case len(view.steps) == 0:
		t.emit(c, fact{kind: reads, view: t.enter(node)})
		t.wholeNodes[node] = true
		for _, k := range t.members(node) {
			if k.label.Kind == outline.Regular && !k.label.IsMeta() {
				t.visitWritten(c, node, k.label)
			}
		}
	default:
		t.emit(c, fact{kind: reads, view: view})
	}
}

func (t *tracer) visitPresence(c *cell, p *place) {
	t.open(p)
	t.use(c, "", t.ask(p, exists))
	isMarker := func(it item) bool { return it.marker.isNode() || it.link != nil && isContainer(it) }
	if _, stubbed := t.Stubs[p.identity.Addr]; stubbed {
		return
	}
	if slices.ContainsFunc(p.atoms, func(it item) bool { return isMarker(it) && t.isCertain(it.guard, false) }) {
		return
	}
	opaque := !slices.ContainsFunc(p.atoms, isMarker)
	for _, it := range p.atoms {
		if isMarker(it) {
			t.useGuards(c, it.guard, false)
		} else if it.opaque != nil && (opaque || t.mayYield(it)) && t.useGuards(c, it.guard, false) {
			settled := t.newCell(func(c *cell) { t.use(c, "", it.opaque.exact) })
			settled.decides = true
			t.use(c, "", settled)
		}
	}
}

// mayYield reports whether an opaque atom can be a node: it is a builtin's result, or picked by an index.
func (t *tracer) mayYield(it item) bool {
	if it.opaque == nil || it.soft && it.slot != nil || !t.solve(it.opaque.exact).marked {
		return false
	}
	if it.slot == nil {
		return it.opaque.pos.IsValid()
	}
	name := callee(*it.slot)
	return name == "or" || name == "and" || len(name) > 5 && name[:5] == "list."
}
