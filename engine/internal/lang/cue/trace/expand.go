package trace

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// Past these limits a place is not looked into: all within it reads whatever its items mention.
const (
	deepest    = 120
	mostGhosts = 8
	fewCopies  = 3
	mostCopies = 40
	mostNested = 600
	// budget is the number of expansions for a build, beside those for each of its places in CUE.
	budget, budgetPerPlace = 10_000, 300
	// An evaluation costs as much as many expansions, and more in a recursion,
	// and an inline struct is as deep as many fields.
	evaluationCost, inlineDepth = 25, 7
)

// open takes the items of a place apart, and so gives its fields theirs.
func (t *tracer) open(p *place) {
	if p.open {
		return
	}
	p.open = true
	if p.parent != nil && !p.isReal() {
		p.ghosts = p.parent.ghosts + 1
	} else if p.top() == t.root {
		t.allowance += budgetPerPlace
	}
	for _, it := range p.items {
		t.expand(p, it)
	}
}

// add hands an item to a field.
func (t *tracer) add(k *place, it item) {
	if it.via != nil {
		it.via = t.kid(it.via, k.label)
		if node := it.via; node.isNode() {
			// What a copy of a group has of a node is a reference to it.
			it = it.with(it.scope, nil)
			it.link = t.enter(node)
			it.via = nil
		} else if !node.placed {
			it.via = nil
		}
	}
	if it.optional && it.isSource() {
		it = it.under(t.asking(k, exists))
	}
	k.items = append(k.items, it)
	if k.open {
		t.expand(k, it)
	}
	for _, notify := range k.onItem {
		notify(it)
	}
}

// cloud makes all within p depend on a condition: in x: json.Unmarshal(p.id), so do x.a and x.a.b.
func (t *tracer) cloud(p *place, it item, c *condition, soft bool) {
	it = it.with(it.scope, it.slot)
	it.opaque = c
	it.soft = soft
	t.expand(p, it)
}

// expand takes one item apart. What is no expression is an atom, and bears on every field of the place.
func (t *tracer) expand(p *place, it item) {
	t.nesting++
	t.allowance--
	tooMuch := t.allowance < 0 || t.nesting > mostNested || p.depth > deepest || p.ghosts > mostGhosts ||
		it.copies > mostCopies
	switch {
	case it.from != nil && !tooMuch:
		t.copy(p, it, it.from)
	case it.from != nil:
		t.giveUp(p, it)
	case it.marker != nil && it.marker.owner != nil:
	case !it.isSource() && it.copies > fewCopies && t.isRepeated(p, &it, tooMuch):
	case !it.isSource():
		p.atoms = append(p.atoms, it)
		if it.marker == nil && !it.soft {
			t.kid(p, anyLabel)
		}
		t.everyKid(p, func(k *place) { t.inherit(k, it) })
	case tooMuch:
		t.giveUp(p, it)
	default:
		t.expandExpr(p, it)
	}
	t.nesting--
}

// giveUp makes a place read all that an item and its guards mention. One opaque atom stands for all such items.
func (t *tracer) giveUp(p *place, it item) {
	p.rest = append(p.rest, it)
	if len(p.rest) > 1 {
		return
	}
	rough := newCell(func(c *cell) {
		// An item may refer to fields of the place that the other items set.
		t.use(c, "", t.ask(p, roughly))
		for i := 0; i < len(p.rest); i++ { //nolint:intrange // The list can grow during the loop.
			if it := p.rest[i]; t.useGuards(c, it.guard, true) && it.from != nil {
				t.use(c, "", t.ask(it.from, roughly))
			} else if it.from == nil {
				t.use(c, "", t.mentioned(it.scope, it.expr()))
			}
		}
	})
	t.cloud(p, item{copies: it.copies}, fixed(rough), false)
}

// isRepeated ends an atom that goes round a cycle of references. A link would get longer each time, so it is made
// opaque.
func (t *tracer) isRepeated(p *place, it *item, tooMuch bool) bool {
	if it.link != nil && tooMuch {
		all := it.link
		for len(all.steps) > 1 {
			all = all.parent
		}
		it.opaque = t.asking(all, wholly)
		it.link = nil
	}
	return slices.ContainsFunc(p.atoms, func(other item) bool {
		same := it.opaque != nil && other.opaque != nil && other.opaque.rough == it.opaque.rough ||
			it.marker != nil && other.marker != nil && *other.marker == *it.marker ||
			it.link != nil && other.link == it.link
		if !same || it.copies > mostCopies {
			return same
		}
		return it.guard.implies(other.guard) && (tooMuch || other.branch == it.branch && other.soft == it.soft)
	})
}

// inherit hands a link, an opaque item or a marker on to a field. If x links to p.map, then x.k links to p.map.k.
// A marker goes from a provider to its #Resource, from there to each type, and from a type to its attributes.
func (t *tracer) inherit(k *place, it item) {
	it.optional = true
	it.field = nil
	switch m := it.marker; {
	case it.link != nil && k.label.IsData() && mayLackFields(k.parent, it):
		it.slot = nil
		it.opaque = t.asking(it.link, wholly)
		it.link = nil
	case it.link != nil:
		it.slot = nil
		target := t.child(it.link, k.label)
		if it.link = target; target.of == nil {
			it.link = nil
			it.from = target
		}
	case m == nil:
		if it.opaque != nil && (!k.label.IsData() || k.label.IsMeta()) && k.label.Kind != outline.Definition {
			it.opaque = t.withSource(it.opaque, k.label)
		}
	case m.Kind == lang.Provider && m.isNode() && slicing.Families[k.label.Name] != "":
		id := outline.Identity{Kind: slicing.Families[k.label.Name], Source: m.Source}
		it.marker = &marker{Identity: id, instance: k.parent, family: true}
	case k.label.Kind != outline.Regular && k.label != anyLabel || k.label.IsMeta() || m.owner != nil:
		return
	case m.family:
		id := outline.Identity{Kind: m.Kind, Source: m.Source, Type: k.label.Name}
		it.marker = &marker{Identity: id, instance: m.instance}
		it.optional = false
	default:
		it.marker = &marker{Identity: m.Identity, owner: k.parent}
	}
	t.add(k, it)
}

// mayLackFields reports whether the fields of a place need not be those of an attribute that it links to.
// In `x: *{a: 1} | p.id`, x.a is no part of p.id. In `{x: p.map, (x.a): x.a}` the label may be x, and yet x.a is
// no part of p.map.a.
func mayLackFields(p *place, it item) bool {
	around := slices.Collect(it.link.parent.outward())
	return len(it.link.steps) > 0 && slices.ContainsFunc(p.atoms, func(other item) bool {
		hasFields := other.isContainer() || slices.Contains(around, other.link)
		return hasFields && !other.guard.implies(it.guard)
	})
}

// withSource adds to an opaque value what a hidden field reads in each node that the value may be:
// pool[p.result]._note.
func (t *tracer) withSource(value *condition, l label) *condition {
	return &condition{rough: value.rough, exact: newCell(func(c *cell) {
		t.use(c, "", value.exact)
		for f := range value.exact.only(reads) {
			if len(f.view.steps) == 0 {
				t.use(c, string(f.view.of.identity.Addr), t.ask(t.child(t.enter(f.view.of), l), wholly))
			}
		}
	})}
}

func (t *tracer) expandExpr(p *place, it item) {
	s := it.scope
	switch x := it.expr().(type) {
	case *ast.ParenExpr:
		t.expand(p, it.with(s, &x.X))
	case *ast.Alias:
		t.expand(p, it.with(s, &x.Expr))
	case *ast.StructLit:
		if t.isOpaque(p, it, x) {
			t.giveUp(p, it)
			return
		}
		if !onlyEmbeds(x) {
			p.atoms = append(p.atoms, it)
		}
		t.expandDecls(p, it.with(s.push(x, p), nil), x.Elts)
	case *ast.ListLit:
		p.atoms = append(p.atoms, it)
		t.expandList(p, it, x)
	case *ast.BottomLit:
		t.expandFailure(p, it)
	case *ast.BasicLit:
		p.atoms = append(p.atoms, it)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		t.expandReference(p, it, x)
	case *ast.BinaryExpr:
		switch x.Op {
		case token.AND:
			t.expand(p, it.with(s, &x.X))
			t.expand(p, it.with(s, &x.Y))
		case token.OR:
			t.expandDisjunction(p, it)
		default:
			t.expandOpaque(p, it)
		}
	case *ast.CallExpr:
		t.expandCall(p, it, x)
	default:
		t.expandOpaque(p, it)
	}
}

// onlyEmbeds reports whether a struct is whatever it embeds, which may be a scalar: {_n: 1, _n + 1}.
func onlyEmbeds(x *ast.StructLit) (embeds bool) {
	for _, decl := range x.Elts {
		switch d := decl.(type) {
		case *ast.EmbedDecl:
			embeds = true
		case *ast.Field:
			if l, written := outline.Written(d.Label, ""); !written || l.IsData() {
				return false
			}
		}
	}
	return embeds
}

func (t *tracer) expandReference(p *place, it item, x ast.Expr) {
	source := t.resolve(it.scope, x)
	if source == nil {
		if !isTop(x) {
			p.atoms = append(p.atoms, it)
		}
		return
	}
	t.watchValue(p, it, func() *cell { return t.ask(source, itself) })
	p.referred = append(p.referred, reference{it, source})
	if source.of != nil || source.isOutsideNodes() {
		it.origin = &origin{p, source, x.Pos()}
	}
	t.copy(p, it, source)
}

func (t *tracer) expandOpaque(p *place, it item) {
	c := t.reading(it.scope, it.slot)
	t.watchValue(p, it, func() *cell { return c.exact })
	t.cloud(p, it, c, false)
	if text, ok := it.expr().(*ast.Interpolation); ok && it.branch == nil && p.node != nil {
		t.checkInterpolation(p, it, text)
	}
}

func isFailure(x ast.Expr) bool {
	_, isBottom := x.(*ast.BottomLit)
	return isBottom || callee(x) == "error"
}

// expandFailure makes an inline struct wait for the guards of an error within it, since no assertion can watch those:
// (#M & {n: p.result}).out fails if #M has `if n < 1024 {_err: error("low")}`.
func (t *tracer) expandFailure(p *place, it item) {
	p.atoms = append(p.atoms, it)
	top := p.top()
	if top == t.root || top == p || it.guard == nil || it.branch != nil {
		return
	}
	t.cloud(top, item{}, t.anyOf([]*guard{it.guard}), true)
}

// copyKey is a place that was copied, and the innermost condition under which it was.
type copyKey struct {
	from  *place
	under *condition
}

// isNewCopy notes a copy into a place. It reports false if the same was made under only some of those conditions,
// which ends a cycle such as `a: *b | 1, b: *a | 2`.
func (p *place) isNewCopy(source *place, g *guard) bool {
	if source == p || p.copied[copyKey{from: source}] != nil {
		return false
	}
	for one := g; one != nil; one = one.outer {
		if slices.ContainsFunc(p.copied[copyKey{source, one.condition}], g.implies) {
			return false
		}
	}
	key := copyKey{from: source}
	if g != nil {
		key.under = g.condition
	}
	if p.copied == nil {
		p.copied = map[copyKey][]*guard{}
	}
	p.copied[key] = append(p.copied[key], g)
	return true
}

// copy unifies p with the items of another place. Their references to each other then bind within p, as in CUE.
// The items that the other place gets later follow too, each under the guards of the reference as well as its own.
func (t *tracer) copy(p *place, it item, source *place) {
	if !p.isNewCopy(source, it.guard) {
		return
	}
	notify := func(other item) {
		for g := it.guard; g != nil; g = g.outer {
			if !other.guard.has(g.condition) {
				other = other.under(g.condition)
			}
		}
		other.copies = max(it.copies, other.copies) + 1
		if other.branch == nil {
			other.branch = it.branch
		}
		if it.origin != nil {
			other.origin = it.origin
		}
		if source.isOutsideNodes() {
			other.via = source
		}
		if source.of != nil {
			other.slot = it.slot
		}
		t.expand(p, other)
	}
	if source.of == nil {
		source.onItem = append(source.onItem, notify)
	}
	for _, other := range source.items {
		notify(other)
	}
}

// expandDecls takes the fields with written labels first, since the other declarations may look them up.
func (t *tracer) expandDecls(p *place, it item, decls []ast.Decl) {
	it.optional = false
	var later []int
	for i, decl := range decls {
		field, isField := decl.(*ast.Field)
		if !isField {
			later = append(later, i)
		} else if l, written := outline.Written(field.Label, it.scope.pkgID()); written {
			t.addField(t.kid(p, l), it, field)
		} else {
			later = append(later, i)
		}
	}
	for _, i := range later {
		switch x := decls[i].(type) {
		case *ast.EmbedDecl:
			t.expand(p, it.with(it.scope, &x.Expr))
		case *ast.Comprehension:
			t.clauses(p, it, x, 0, func(body item) { t.expand(p, body) })
		case *ast.Field:
			t.expandComputed(p, it, &decls[i])
		case *ast.Attribute:
			t.embed(p, it, x)
		case *ast.Ellipsis, *ast.LetClause:
		case ast.Expr:
			t.expand(p, it.with(it.scope, &x))
		}
	}
}

func (t *tracer) addField(k *place, it item, field *ast.Field) {
	slot := &field.Value
	if inner, ok := slicing.Ordering(field); ok {
		slot = inner
	}
	if _, aliased := field.Value.(*ast.Alias); aliased {
		it.scope = it.scope.push(field, k)
	}
	it = it.with(it.scope, slot)
	it.optional = it.optional || field.Constraint != token.ILLEGAL
	it.field = field
	t.add(k, it)
	for _, attribute := range field.Attrs {
		t.embed(k, it, attribute)
	}
	if k.label == fromLabel {
		t.checkLater(func() { t.checkMove(k, field) })
	}
}

// embed notes the files that an @embed brings in.
func (t *tracer) embed(p *place, it item, attribute *ast.Attribute) {
	if attribute.Name() != "embed" {
		return
	}
	files := newCell(func(c *cell) { t.noteEmbedded(c, attribute) })
	it = it.with(it.scope, nil)
	it.opaque = fixed(files)
	it.via = nil
	t.add(p, it)
}

// expandComputed hands the value of `(label): value` to the field that CUE says the label names. If the label reads
// a node, the value goes to every field that it may name: "web-\(p.id)" may name web-1, and cannot name db.
func (t *tracer) expandComputed(p *place, it item, slot *ast.Decl) {
	field := (*slot).(*ast.Field)
	key := outline.LabelOf(field)
	if pattern, ok := key.(*ast.ListLit); ok {
		t.expandPattern(p, it, field, pattern)
		return
	}
	c := t.deciding(it.scope, &key)
	named := it.under(c).guard
	p.keys = append(p.keys, named)
	p.gates = append(p.gates, named)
	t.watchGate(named, field, muteLabel(cmp.Or(t.declared[field], slot), field))
	if l, ok := t.labelOf(it.scope, key); ok && l.Kind == outline.Regular {
		t.addField(t.kid(p, l), it.under(c), field)
		if !t.unsure[field] {
			return
		}
		it = it.under(&condition{exact: c.exact, rough: c.rough, off: true, ghost: true, pos: c.pos})
	}
	prefix := ""
	if text, ok := key.(*ast.Interpolation); ok {
		prefix = plainPrefix(text)
	}
	value := t.mentioned(it.scope, field.Value)
	t.kid(p, anyLabel)
	mayName := func(l label) bool {
		return l.Kind == outline.Regular && !l.IsMeta() && strings.HasPrefix(l.Name, prefix)
	}
	mayNameNode := func(l label) bool { return mayName(l) && len(t.nodesIn(t.kid(p, l))) > 0 }
	isShape := p.isOutsideNodes() && slices.ContainsFunc(labels(p), mayNameNode)
	if isShape {
		p.contested = append(p.contested, it.under(c).guard)
	}
	t.everyKid(p, func(k *place) {
		if !mayName(k.label) && k.label != anyLabel {
			return
		}
		landed := it.under(c)
		if t.unsure[field] && k.placed && k.isReal() {
			// A label that yields nodes is a shape, and nothing is planned beneath it until it is known.
			landed = landed.under(t.unless(func() bool { return t.solve(value).marked }))
		}
		switch {
		case !isShape || !k.isReal():
			t.addField(k, landed, field)
		case len(t.nodesIn(k)) == 0:
			t.add(k, item{opaque: c, guard: landed.guard, optional: true})
		}
	})
}

// plainPrefix returns what an interpolation starts with, as far as that has no escape.
func plainPrefix(text *ast.Interpolation) string {
	start, ok := strings.CutPrefix(text.Elts[0].(*ast.BasicLit).Value, `"`)
	if !ok {
		return ""
	}
	return start[:strings.IndexAny(start+`\`, `\"`)]
}

// expandPattern hands the value of `[filter]: value` to each field, under the condition that the filter allows it.
func (t *tracer) expandPattern(p *place, it item, field *ast.Field, pattern *ast.ListLit) {
	if len(pattern.Elts) != 1 {
		return
	}
	filter := &pattern.Elts[0]
	if alias, ok := (*filter).(*ast.Alias); ok {
		filter = &alias.Expr
	}
	outer := it.scope
	c := t.deciding(outer, filter)
	ident, _ := (*filter).(*ast.Ident)
	matchesAll := ident != nil && ident.Node == nil && (ident.Name == "string" || ident.Name == "_")
	allowed := &place{find: func() (cue.Value, bool) { return t.evaluate(outer, *filter) }}
	if slices.ContainsFunc(t.free(*filter), func(x ast.Expr) bool { return t.resolve(outer, x) != nil }) {
		t.watchGate(it.under(c).guard, pattern, mutePattern(filter))
		t.cloud(p, it.with(outer, filter), c, true) // CUE needs the pattern even if no field meets it.
	}
	it.optional = true
	t.everyKid(p, func(k *place) {
		if k.label.Kind != outline.Regular && k.label != anyLabel {
			return
		}
		applied := it
		applied.scope = outer.push(field, k)
		applied.scope.key = t.keyPlace(k.label, t.asking(k, exists))
		if !matchesAll {
			applied = applied.under(&condition{exact: c.exact, rough: c.rough, pos: c.pos, test: func() bool {
				v, ok := allowed.value()
				name := t.context.Encode(k.label.Name)
				return ok && !allowed.chosen && k.label != anyLabel && v.Err() == nil && v.Unify(name).Validate() != nil
			}})
		}
		t.addField(k, applied, field)
	})
}
