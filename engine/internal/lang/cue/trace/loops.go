package trace

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// clauses runs a comprehension from its clause i on. It follows a guard that is false too.
func (t *tracer) clauses(p *place, it item, x *ast.Comprehension, i int, yield func(item)) {
	if i == len(x.Clauses) {
		yield(it.with(it.scope, &x.Value))
		return
	}
	s := it.scope
	next := func(it item) { t.clauses(p, it, x, i+1, yield) }
	watch := func(c *condition, test string, slot *ast.Expr) {
		clause := x.Clauses[i]
		t.verify(c, clause, it, test, slot)
		p.gates = append(p.gates, it.under(c).guard)
		t.watchGate(it.under(c).guard, clause, muteClause(x, clause, test, slot))
	}
	switch clause := x.Clauses[i].(type) {
	case *ast.IfClause:
		c := t.deciding(s, &clause.Condition)
		c.test = func() bool {
			v, ok := t.evaluate(s, clause.Condition)
			if !ok {
				c.undecided = true
				return false
			}
			holds, err := v.Bool()
			c.undecided = err != nil
			return err == nil && !holds
		}
		watch(c, guardTest, &clause.Condition)
		next(it.under(c))
	case *ast.LetClause:
		it.scope = s.push(clause, t.inline(s, &clause.Expr))
		next(it)
	case *ast.ForClause:
		source := t.operand(s, &clause.Source)
		p.ranges = append(p.ranges, source)
		c := t.decidedBy(source, shape, clause.Pos())
		watch(c, loopTest, &clause.Source)
		t.entries(source, t.unsure[clause], it, c, func(it item, key, value *place) {
			it.scope = s.push(clause, value)
			it.scope.key = key
			next(it)
		})
	}
}

// entries visits those that CUE has at a place. If the place is unsure, or CUE has no value for it,
// it also visits the entries that may yet come.
func (t *tracer) entries(source *place, unsure bool, it item, all *condition, visit func(it item, key, value *place)) {
	v, ok := source.value()
	ok = ok && v.IncompleteKind()&(cue.StructKind|cue.ListKind) != 0 && v.IsConcrete()
	if source.of != nil && len(source.steps) == 0 {
		ok = false // A loop over a node meets its recorded attributes, not its source.
	}
	met := map[label]bool{}
	enter := func(it item, k *place) {
		there := t.decidedBy(k, exists, all.pos)
		if source.of != nil {
			there = all
		}
		visit(it.under(there), t.keyPlace(k.label, there), t.enter(k))
	}
	if ok {
		for _, l := range t.loopOrder(source) {
			met[l] = true
			t.allowance += budgetPerPlace
			enter(it, t.child(source, l))
		}
		if !unsure {
			return
		}
	}
	it = it.under(&condition{exact: all.exact, rough: all.rough, pos: all.pos, off: ok, ghost: true})
	if source.of != nil {
		enter(it, t.child(source, anyLabel))
		return
	}
	mayDeclare := func(it item) bool { return it.marker == nil && (it.declares() || !it.isSource()) }
	t.child(source, anyLabel)
	t.everyKid(source, func(k *place) {
		if k.label.IsData() && !met[k.label] {
			enter(it.under(t.unless(func() bool { return !slices.ContainsFunc(k.items, mayDeclare) })), k)
		}
	})
}

// loopOrder returns the labels of a place as a loop meets them, which is not always the order in which CUE lists them.
func (t *tracer) loopOrder(p *place) []label {
	all := labels(p)
	if len(all) < 2 || all[0].Kind == outline.Element {
		return all
	}
	v, _ := p.value()
	holder := t.empty.FillPath(cue.MakePath(cue.Str("source")), v)
	var keys []string
	err := t.context.CompileString("[for k, _ in source {k}]", cue.Scope(holder)).Decode(&keys)
	if err != nil || len(keys) != len(all) {
		return all
	}
	for i, key := range keys {
		all[i] = outline.Named(key)
	}
	return all
}

// keyPlace returns the value of a label. That of an unknown one reads whatever decides it.
func (t *tracer) keyPlace(l label, decidedBy *condition) *place {
	if l == anyLabel {
		return &place{items: []item{{opaque: decidedBy}}, ghosts: 1}
	}
	text := newCell(func(c *cell) { c.note(l.Key()) })
	return &place{items: []item{{opaque: fixed(text)}}, find: func() (cue.Value, bool) {
		if l.Kind == outline.Element {
			return t.context.Encode(l.Index), true
		}
		return t.context.Encode(l.Name), true
	}}
}

// listing hands items to the elements of a list, in turn. In ["a", p.id] each keeps to its index, so "a" is known.
// In [if p.on {"a"}, "b"] the guard can shift them, and element 0 may be either.
type listing struct {
	*tracer
	list *place
	base item
	next int
	// movers holds the conditions that can shift the elements, and elements all that were put.
	movers   []*guard
	elements []item
	shift    *condition
	// lost says that CUE could not tell how many elements have gone before.
	lost bool
}

func (t *tracer) newListing(p *place, it item) *listing {
	it.optional = false
	it.field = nil
	l := &listing{tracer: t, list: p, base: it}
	l.shift = t.either(func(c *cell, rough bool) {
		for _, g := range l.movers {
			t.useGuards(c, g, rough)
		}
	})
	return l
}

// put adds an element, under the guards that it has beyond those of the list.
func (l *listing) put(it item) {
	present := true
	for g := it.guard; g != l.base.guard; g = g.outer {
		present = present && !g.isOff()
	}
	for g := it.guard; g != l.base.guard && present; g = g.outer {
		l.lost = l.lost || g.ghost || g.undecided
	}
	if it.guard != l.base.guard {
		l.movers = append(l.movers, it.guard)
	}
	l.elements = append(l.elements, it)
	if len(l.movers) > 0 {
		it = it.under(l.shift)
	}
	switch {
	case !present:
		l.add(l.kid(l.list, anyLabel), it)
	case l.lost:
		l.kid(l.list, anyLabel)
		l.everyKid(l.list, func(k *place) {
			if k.label.Kind == outline.Element || k.label == anyLabel {
				l.add(k, it)
			}
		})
	default:
		l.add(l.kid(l.list, label{Kind: outline.Element, Index: l.next}), it)
		l.next++
	}
}

// end makes each element read all the others, if an unknown value can shift them.
func (l *listing) end() {
	if len(l.movers) == 0 {
		return
	}
	l.watchValue(l.list, l.base, func() *cell { return l.shift.exact })
	l.cloud(l.list, l.base, l.either(func(c *cell, rough bool) {
		if l.isStatic(l.shift.of(rough)) {
			return
		}
		l.use(c, "", l.shift.of(rough))
		for _, it := range l.elements {
			element := it.from
			if element == nil {
				element = l.inline(it.scope, it.slot)
			}
			if l.alive(it.guard, rough) {
				l.use(c, "", l.asking(element, wholly).of(rough))
			}
		}
	}), true)
}

func (t *tracer) expandList(p *place, it item, x *ast.ListLit) {
	l := t.newListing(p, it)
	for i := range x.Elts {
		switch element := x.Elts[i].(type) {
		case *ast.Ellipsis:
			if element.Type == nil {
				continue
			}
			rest := l.base.with(it.scope, &element.Type)
			rest.optional = true
			t.everyKid(p, func(k *place) {
				if k.label == anyLabel || k.label.Kind == outline.Element && k.label.Index >= l.next {
					t.add(k, rest)
				}
			})
		case *ast.Comprehension:
			before := len(p.gates)
			t.clauses(p, l.base, element, 0, l.put)
			// A loop that yields nothing now may yet.
			l.movers = append(l.movers, p.gates[before:]...)
		default:
			l.put(l.base.with(it.scope, &x.Elts[i]))
		}
	}
	l.end()
}

func (t *tracer) expandCall(p *place, it item, x *ast.CallExpr) {
	name := callee(x)
	if name == "close" && len(x.Args) == 1 {
		t.expand(p, it.with(it.scope, &x.Args[0]))
		return
	}
	if isFailure(x) {
		t.expandFailure(p, it)
		return
	}
	depth, times, ok := t.rearrangement(it.scope, name, x)
	if !ok {
		p.calls = true
		t.expandOpaque(p, it)
		return
	}
	// These builtins only move elements, so that each reads no more than it did.
	source := t.operand(it.scope, &x.Args[0])
	l := t.newListing(p, it)
	p.atoms = append(p.atoms, it)
	if len(x.Args) > 1 {
		l.movers = append(l.movers, &guard{condition: t.deciding(it.scope, &x.Args[1])})
	}
	for range times {
		t.flatten(l, l.base, source, depth, x)
	}
	l.end()
}

// rearrangement returns how deep list.Concat, list.FlattenN or list.Repeat flattens, and how often.
func (t *tracer) rearrangement(s *scope, name string, x *ast.CallExpr) (depth, times int64, ok bool) {
	const mostRepeats = 10_000
	if name == "list.Concat" && len(x.Args) == 1 {
		return 1, 1, true
	}
	if name != "list.FlattenN" && name != "list.Repeat" || len(x.Args) != 2 {
		return 0, 0, false
	}
	v, ok := t.evaluate(s, x.Args[1])
	if !ok {
		return 0, 0, false
	}
	count, err := v.Int64()
	if name == "list.Repeat" {
		return 0, count, err == nil && count > 0 && count < mostRepeats
	}
	if count < 0 {
		count = mostGhosts * 2
	}
	return count, 1, err == nil
}

func (t *tracer) flatten(l *listing, it item, source *place, depth int64, call *ast.CallExpr) {
	all := t.decidedBy(source, shape, call.Pos())
	l.movers = append(l.movers, it.under(all).guard)
	t.watchGate(it.under(all).guard, call, nil)
	t.entries(source, t.unsure[call], it, all, func(it item, _, element *place) {
		v, ok := element.value()
		if depth > 0 && (callee(call) == "list.Concat" || ok && v.IncompleteKind() == cue.ListKind) {
			t.flatten(l, it, element, depth-1, call)
			return
		}
		if depth > 0 {
			it = it.under(t.asking(element, itself)) // It may turn out to be a list.
		}
		it = it.with(nil, nil)
		it.from = element
		l.put(it)
	})
}
