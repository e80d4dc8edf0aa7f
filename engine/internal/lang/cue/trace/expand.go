package trace

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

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
