package reads

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// unify takes one term apart into what it says about v.
func (v *value) unify(c term) {
	if c.place != nil {
		v.addPlace(c)
		return
	}
	if c.value != nil {
		v.include(c.value, c.sure)
		return
	}
	switch x := c.expr.(type) {
	case *ast.ParenExpr:
		v.unify(c.with(x.X))
	case *ast.Alias:
		c.scope = c.scope.bind(x.Ident.Name, v)
		v.unify(c.with(x.Expr))
	case *ast.StructLit:
		v.unifyStruct(x, c)
	case *ast.ListLit:
		v.unifyList(x, c)
	case *ast.BottomLit:
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		v.unifyReference(c)
	case *ast.CallExpr:
		v.unifyCall(x, c)
	case *ast.SliceExpr:
		v.unifyRearranged(v.t.resolve(x.X, c.scope), []ast.Expr{x.Low, x.High}, c)
	case *ast.UnaryExpr:
		if x.Op == token.MUL {
			v.unify(c.with(x.X))
		} else {
			v.unifyScalar(c)
		}
	case *ast.BinaryExpr:
		v.unifyBinary(x, c)
	default:
		v.unifyScalar(c)
	}
}

func (v *value) unifyBinary(x *ast.BinaryExpr, c term) {
	switch {
	case x.Op == token.OR && isPlain(x):
		v.constraints = append(v.constraints, c)
	case x.Op == token.AND || x.Op == token.OR:
		c = c.onlyIf(x.Op == token.AND)
		v.unify(c.with(x.X))
		v.unify(c.with(x.Y))
	default:
		v.unifyScalar(c)
	}
}

// isPlain reports whether an expression is made of literals alone.
func isPlain(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.BasicLit:
		return true
	case *ast.ParenExpr:
		return isPlain(x.X)
	case *ast.UnaryExpr:
		return isPlain(x.X)
	case *ast.BinaryExpr:
		return isPlain(x.X) && isPlain(x.Y)
	}
	return false
}

func (v *value) unifyScalar(c term) {
	bound, isBound := c.expr.(*ast.UnaryExpr)
	if isBound && (bound.Op == token.NEQ || bound.Op == token.EQL) && !isPlain(bound.X) {
		v.validators = append(v.validators, c) // It may compare whole structs.
	} else {
		v.constraints = append(v.constraints, c)
	}
	if constant, known := v.t.compute(c.expr, c.scope); known && c.sure {
		v.constant = constant
		v.known = true
	}
}

func (v *value) unifyOpaque(c term) {
	v.opaque = true
	v.validators = append(v.validators, c)
	if constant, known := v.t.compute(c.expr, c.scope); known && c.sure {
		v.constant = constant
		v.known = true
	}
}

func (v *value) unifyReference(c term) {
	switch v.t.builtin(c.expr, c.scope) {
	case "":
		v.include(v.t.resolve(c.expr, c.scope), c.sure)
	case "_":
	case "string", "bytes", "bool", "number", "int", "float":
		v.typed = true
	default:
		v.opaque = true
		v.validators = append(v.validators, c)
	}
}

func (v *value) unifyCall(x *ast.CallExpr, c term) {
	switch name := v.t.builtin(x.Fun, c.scope); {
	case name == "close" && len(x.Args) == 1:
		v.unify(c.with(x.Args[0]))
	case name == "error":
		v.t.compute(x, c.scope)
	case name == "matchIf":
		for _, argument := range x.Args {
			v.unify(c.with(argument).onlyIf(false))
		}
	case (name == "and" || name == "or") && len(x.Args) == 1, name == "matchN" && len(x.Args) == 2:
		if name == "matchN" {
			v.t.compute(x.Args[0], c.scope)
		}
		for _, m := range v.t.resolve(x.Args[len(x.Args)-1], c.scope).members(x) {
			v.include(m.value, c.sure && m.sure && name == "and")
		}
	case name == "list.MinItems", name == "list.MaxItems", name == "struct.MinFields", name == "struct.MaxFields":
		v.addPattern(&pattern{term: c.with(ast.NewIdent("_"))})
		v.unifyScalar(c)
	case len(x.Args) > 0 && slices.Contains([]string{"list.Reverse", "list.Take", "list.Drop", "list.Slice"}, name):
		v.unifyRearranged(v.t.resolve(x.Args[0], c.scope), x.Args[1:], c)
	case len(x.Args) == 1 && name == "list.Concat":
		for _, m := range v.t.resolve(x.Args[0], c.scope).members(x) {
			v.unifyRearranged(m.value, nil, c)
		}
	default:
		v.unifyOpaque(c)
	}
}

// unifyRearranged takes a list made of another's elements, which does not look inside them.
func (v *value) unifyRearranged(list *value, arguments []ast.Expr, c term) {
	for _, argument := range arguments {
		v.t.compute(argument, c.scope)
	}
	v.constraints = append(v.constraints, c)
	for _, m := range list.members(c.expr) {
		v.addUnplaced(term{expr: c.expr, value: m.value}, 0)
	}
}

func (v *value) unifyList(x *ast.ListLit, c term) {
	next := 0
	exact := true
	open := false
	element := func(e term, sure bool) {
		exact = exact && sure
		if !exact {
			v.addUnplaced(e, next)
			return
		}
		item := v.field(label{kind: indexed, index: next}, e.expr)
		item.add(e.onlyIf(c.sure))
		item.presence = max(item.presence, presenceIf(c.sure))
		next++
	}
	for _, e := range x.Elts {
		switch e := e.(type) {
		case *ast.Ellipsis:
			open = true
			if e.Type != nil {
				v.addPattern(&pattern{term: c.with(e.Type).onlyIf(exact), from: next})
			}
		case *ast.Comprehension:
			// The order of an object's members is not tracked, so neither are the positions that follow from it.
			v.t.comprehend(e.Clauses, c.scope, true, func(s *scope, sure bool) {
				element(term{expr: e.Value, scope: s, sure: true}, sure && !s.unordered())
			})
		default:
			element(term{expr: e, scope: c.scope, sure: true}, true)
		}
	}
	if !open {
		v.constraints = append(v.constraints, c)
	}
	v.typed = true
}

// addUnplaced adds a member whose name or position is not known: it may meet any member from that index on.
func (v *value) addUnplaced(c term, from int) {
	own := &value{t: v.t, at: c.expr, depth: v.depth + 1, tentative: true, presence: possible}
	own.add(term{expr: c.expr, scope: c.scope, value: c.value, sure: true})
	v.addPattern(&pattern{term: c.onlyIf(false), from: from, member: own})
}
