package trace

import (
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// visitExpr visits the operands of an expression that cannot be taken apart, such as a + len(b).
// Most are read wholly. Each gets its number, for the digest.
func (t *tracer) visitExpr(c *cell, s *scope, slot *ast.Expr, count *int) {
	operand := func(slot *ast.Expr, q question) *place {
		*count++
		p := t.operand(s, slot)
		t.use(c, strconv.Itoa(*count), t.ask(p, q))
		return p
	}
	switch x := (*slot).(type) {
	case nil, *ast.BasicLit, *ast.BottomLit:
	case *ast.ParenExpr:
		t.visitExpr(c, s, &x.X, count)
	case *ast.UnaryExpr:
		t.visitExpr(c, s, &x.X, count)
	case *ast.Interpolation:
		for i := range x.Elts {
			t.visitExpr(c, s, &x.Elts[i], count)
		}
	case *ast.SliceExpr:
		for _, part := range []*ast.Expr{&x.X, &x.Low, &x.High} {
			t.visitExpr(c, s, part, count)
		}
	case *ast.CallExpr:
		if _, isBuiltin := x.Fun.(*ast.Ident); !isBuiltin || callee(x) == "" {
			t.visitExpr(c, s, &x.Fun, count)
		}
		for i := range x.Args {
			switch callee(x) {
			case "len":
				operand(&x.Args[i], shape)
			case "matchN", "matchIf":
				operand(&x.Args[i], roughly) // In a schema, optional fields and definitions count too.
			default:
				t.visitExpr(c, s, &x.Args[i], count)
			}
			if p := t.resolved[use{s, x.Args[i]}]; p != nil {
				t.feedLater(func() { t.overrideArgument(&x.Args[i], p) })
			}
		}
	case *ast.BinaryExpr:
		if x.Op == token.AND || x.Op == token.OR {
			operand(slot, wholly)
		} else if tested, against := probe(x); tested != nil {
			t.visitProbe(c, s, x, tested, against, operand)
		} else {
			t.visitExpr(c, s, &x.X, count)
			t.visitExpr(c, s, &x.Y, count)
		}
	default:
		operand(slot, wholly)
	}
}

// probe returns the operand that is compared with _|_ or null.
func probe(x *ast.BinaryExpr) (tested *ast.Expr, against ast.Expr) {
	if x.Op != token.EQL && x.Op != token.NEQ {
		return nil, nil
	}
	for _, pair := range [][2]*ast.Expr{{&x.X, &x.Y}, {&x.Y, &x.X}} {
		lit, isLiteral := (*pair[1]).(*ast.BasicLit)
		if _, isBottom := (*pair[1]).(*ast.BottomLit); isBottom || isLiteral && lit.Kind == token.NULL {
			return pair[0], *pair[1]
		}
	}
	return nil, nil
}

// visitProbe asks of a struct, a list or a node only whether it is there. That keeps `if db != null {…}` decided
// while db.host is unknown. CUE would not agree by itself, so the test is rewritten to give the same answer.
func (t *tracer) visitProbe(
	c *cell, s *scope, x *ast.BinaryExpr, tested *ast.Expr, against ast.Expr, operand func(*ast.Expr, question) *place,
) {
	p := t.operand(s, tested).unalias()
	_, isBottom := against.(*ast.BottomLit)
	top := p.top()
	switch {
	case p.of != nil && t.lacks(p):
		operand(tested, exists)
	case p.of == nil && top != t.root && top.pkg == nil && len(top.items) == 1 && isUnification(top.items[0].expr()):
		// (a & b).y fails if any part of a & b does.
		t.use(c, "all", t.ask(top, wholly))
		operand(tested, wholly)
	case t.isFirm(p) && (p.of != nil || top == t.root || !isBottom):
		if !isBottom && p.of == nil {
			t.checkLater(func() { t.keepNotNull(x, tested, p) })
		}
		operand(tested, itself)
	case isBottom && p.of == nil && !t.givenUp[x] && t.promised(p) != nil:
		view := t.promised(p)
		t.checkLater(func() { t.keepPromise(x, tested, view, s.place, p) })
		operand(tested, exists)
	default:
		operand(tested, wholly)
	}
}

func isUnification(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.BinaryExpr:
		return x.Op == token.AND
	case *ast.StructLit, *ast.ParenExpr:
		return true
	}
	return false
}

// keepNotNull makes `x != null` true of a struct or list with unknown parts. CUE compares only what is concrete.
func (t *tracer) keepNotNull(test *ast.BinaryExpr, tested *ast.Expr, p *place) {
	if !t.isAnswered(t.ask(p, wholly)) {
		const text = "[if __len((A)) != _|_ {true}, if __len((A)) == _|_ {(A)}][0]"
		t.rewriteOnce(&t.probes, test, test.Pos(), wrap(tested, text))
	}
}

// keepPromise makes `x != _|_` true of an attribute that will have a value. To CUE it is false until then.
// The attribute is fed a mark, and the test also looks for that.
//
// Where guards add to the fields that they test, CUE may refuse to be asked for the mark, in one of the places
// involved or a struct around it. The promise is then given up, and the test waits for the value like any other.
func (t *tracer) keepPromise(test *ast.BinaryExpr, tested *ast.Expr, view *place, involved ...*place) {
	const mark = "#$promised"
	if t.isKnown(view) {
		return
	}
	for _, p := range involved {
		for outer := range p.outward() {
			if outer.failsWith(mark) {
				t.abandon(test)
			}
		}
	}
	t.feed(view.of, view.label, []byte("{"+mark+": true, _}"))
	// The test as written comes first. It makes CUE finish x, which a guard elsewhere may still be adding to.
	text := "(A) != _|_ || (A)." + mark + " != _|_"
	if test.Op == token.EQL {
		text = "(A) == _|_ && (A)." + mark + " == _|_"
	}
	either := quote(text, tested)
	t.rewriteOnce(&t.probes, test, test.Pos(), func() func() { return set(test, *either().(*ast.BinaryExpr)) })
}

// promised returns the computed attribute that a place is set to, if it has no other constraint than a type.
// Such a place is there, although its value is not known.
func (t *tracer) promised(p *place) (view *place) {
	for _, it := range p.atoms {
		if !t.isAlive(it) || isType(it.expr()) {
			continue
		}
		if view != nil || it.link == nil || len(it.link.steps) != 1 || it.branch != nil ||
			!t.isCertain(it.guard, false) {
			return nil
		}
		view = it.link
	}
	if view == nil || t.lacks(view) || t.original(view.of) != nil || t.sets(view.of, view.label) {
		return nil
	}
	return view
}

// checkInterpolation refuses "\(p.list)" in an attribute. CUE would do so only halfway through an apply.
func (t *tracer) checkInterpolation(p *place, it item, text *ast.Interpolation) {
	for _, part := range text.Elts {
		view := t.resolve(it.scope, part)
		if view != nil && len(view.steps) == 1 && t.program.Attributes(view.of.identity)[view.label.Name].IsCollection {
			wrong := newCell(func(c *cell) {
				t.blame(c, text.Pos(), "invalid interpolation: %s is a list or a struct; "+
					"select from it, or use json.Marshal", readOf(view).Name())
			})
			t.cloud(p, it, fixed(wrong), false)
		}
	}
}
