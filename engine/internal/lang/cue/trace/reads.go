package trace

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// question is what a cell asks about a place. Each operator asks no more than it needs. Of
//
//	s: {a: p.id, if q.on {b: 1}}
//
// `s != _|_` asks what decides s itself, which is nothing. len(s) asks for its shape, which reads q.on.
// json.Marshal(s) asks for it wholly, which reads p.id too.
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
		p.cells[q] = newCell(func(c *cell) { t.answer(c, p, q) })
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

// visitPlain answers without opening the place. Only the digest and the files are left to find.
func (t *tracer) visitPlain(c *cell, p *place, q question) {
	if q == itself {
		return
	}
	rough := t.ask(p, roughly)
	if q == shape {
		c.note(fmt.Sprint(labels(p)))
	} else if v, _ := p.value(); p.isScalar() && !p.chosen {
		// Its value says more than its source, which may be all of a table.
		text, _ := v.MarshalJSON()
		c.note(string(text))
	} else {
		t.use(c, "", rough)
		return
	}
	c.own = slices.AppendSeq(c.own, rough.only(allKinds...))
}

// visitExists gathers what decides whether a place is there. One item that surely declares it settles that.
// Otherwise each item that may has a say, through its guards and through the value that it is a part of.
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
		if it.optional && it.isSource() || !t.useGuards(c, it.guard, rough) {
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
// Either it may yet become one, or it is a template, as _p is in `p: _p, x: _p.id`.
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
	_, isAttribute := t.program.Attributes(it.marker.Identity)[p.label.Name]
	isMarker := func(other item) bool { return other.marker != nil }
	if it.branch == nil && isAttribute && countFunc(p.items, isMarker) == len(p.items) {
		name := string(owner.name())
		if owner.top() != t.root {
			name = "this value"
		}
		t.blame(c, token.NoPos, "%s is a template, not a resource, so it never gets a value for %s; "+
			"read the regular field that declares the resource instead", name, p.label.Name)
	}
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

// isFirm reports whether a place is a struct or a list whatever is read.
func (t *tracer) isFirm(p *place) bool {
	t.open(p)
	return slices.ContainsFunc(p.atoms, func(it item) bool {
		return it.branch == nil && it.isContainer() && t.isCertain(it.guard, false)
	})
}

// visitItself gathers what the atoms read. A firm place is a struct or list in any case, so the atoms that only say
// so again have no say, and neither do their guards: in `s: {a: 1}, if p.on {s: b: 2}`, s itself reads nothing.
func (t *tracer) visitItself(c *cell, p *place) {
	t.open(p)
	t.use(c, "exists", t.ask(p, exists))
	firm := t.isFirm(p)
	c.marked = !p.isNode() && t.anyAlive(p.atoms, func(it item) bool { return it.marker.isNode() })
	for _, it := range p.atoms {
		if firm && (it.isContainer() || it.branch != nil && it.isSource()) ||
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
	if p.parent != nil && p.node != p.parent && p.isReal() && !slices.ContainsFunc(p.items, t.isAlive) {
		// CUE has a field that nothing here accounts for, so it may come of anything in the struct around.
		outer := p.parent
		for len(outer.items) == 0 && outer.parent != nil {
			outer = outer.parent
		}
		t.use(c, "", t.ask(outer, roughly))
	}
}

func (t *tracer) visitAtom(c *cell, it item, q question) {
	switch {
	case it.link != nil:
		t.use(c, "", t.ask(it.link, q))
	case it.opaque != nil:
		t.use(c, "", it.opaque.exact)
	case it.marker != nil:
		c.marked = true
	case it.isContainer():
		t.noteFile(c, it.expr())
	default:
		t.use(c, "", newCell(func(c *cell) { t.noteSyntax(c, it.expr()) }))
	}
}

// members returns the fields of an open place that are data: those that CUE has, and those that may yet come.
func (t *tracer) members(p *place) []*place {
	clouded := slices.ContainsFunc(p.atoms, func(it item) bool {
		return !it.isSource() && it.marker == nil && !it.soft
	})
	declares := func(it item) bool {
		return (!it.optional || clouded && it.isSource()) && t.isPossible(it.guard)
	}
	isMember := func(l label) bool { return l.IsData() && (!p.isNode() || l.Name != "$depends_on") }
	return t.listKids(p, isMember, func(k *place) bool { return slices.ContainsFunc(k.items, declares) })
}

func (t *tracer) visitShape(c *cell, p *place) {
	t.use(c, "itself", t.ask(p, itself))
	for _, it := range p.atoms {
		if it.link != nil && t.isAlive(it) {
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
			isNode = isNode || it.isWholeNode()
			if p.unselected && len(it.link.steps) == 1 {
				t.visitWritten(c, it.link.of, it.link.label)
			}
		}
	}
	for _, r := range p.referred {
		// The name of a definition stands for its closedness.
		if r.source.label.Kind == outline.Definition && t.isPlain(r.source) && t.isAlive(r.item) {
			t.use(c, "", t.ask(r.source, roughly))
		}
	}
	for _, k := range t.members(p) {
		if k.label.IsMeta() && k.label != importLabel && (isNode || p.isNode()) ||
			isNode && !slices.ContainsFunc(k.items, item.isSource) {
			continue
		}
		c.note(k.label.Key())
		t.use(c, k.label.Key(), t.ask(t.enter(k), wholly))
	}
}

// visitPresence gathers what decides whether a place is a node: whether it is there, and the guards of its type,
// as in w: {if p.on {#File}}. If a builtin or an index gives it, all that those read has a say.
func (t *tracer) visitPresence(c *cell, p *place) {
	if t.IsStub(p.identity.Addr) {
		t.use(c, "", t.ask(p, exists))
		return
	}
	t.open(p)
	t.use(c, "", t.ask(p, exists))
	isMarker := func(it item) bool { return it.marker.isNode() || it.isWholeNode() }
	if slices.ContainsFunc(p.atoms, func(it item) bool { return isMarker(it) && t.isCertain(it.guard, false) }) {
		return
	}
	opaque := !slices.ContainsFunc(p.atoms, isMarker)
	for _, it := range p.atoms {
		if isMarker(it) {
			t.useGuards(c, it.guard, false)
		} else if it.opaque != nil && (opaque || t.mayYield(it)) && t.useGuards(c, it.guard, false) {
			settled := newCell(func(c *cell) { t.use(c, "", it.opaque.exact) })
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
	return name == "or" || name == "and" || strings.HasPrefix(name, "list.")
}
