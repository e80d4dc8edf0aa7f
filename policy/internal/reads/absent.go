package reads

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// Absent is an attribute that a change lacks, named by a rule that applies only to changes of the Types.
type Absent struct {
	Name  string
	Types []string
	Pos   token.Pos
}

// typeTest is a condition that holds only if a change is of one of the types.
type typeTest struct {
	change *Place
	types  []string
}

// naming is a member that is written out by name, under a test of a type.
type naming struct {
	from  *value
	label label
	at    ast.Node
	scope *scope
}

// narrow returns s with the tests of a type that must hold for the condition to hold.
func (t *tracer) narrow(condition ast.Expr, s *scope) *scope {
	switch x := condition.(type) {
	case *ast.ParenExpr:
		return t.narrow(x.X, s)
	case *ast.BinaryExpr:
		if x.Op == token.LAND {
			return t.narrow(x.Y, t.narrow(x.X, s))
		}
	}
	if test := t.typeTestOf(condition, s); test != nil {
		return &scope{up: s, tested: test}
	}
	return s
}

// typeTestOf recognises ==, || and list.Contains on a change's type and literal strings. It returns nil for all else.
func (t *tracer) typeTestOf(condition ast.Expr, s *scope) *typeTest {
	switch x := condition.(type) {
	case *ast.ParenExpr:
		return t.typeTestOf(x.X, s)
	case *ast.CallExpr:
		if len(x.Args) == 2 && t.builtin(x.Fun, s) == "list.Contains" {
			if written, ok := x.Args[0].(*ast.ListLit); ok {
				return t.typeAmong(x.Args[1], written.Elts, s)
			}
		}
	case *ast.BinaryExpr:
		if x.Op == token.EQL {
			return cmp.Or(t.typeAmong(x.X, []ast.Expr{x.Y}, s), t.typeAmong(x.Y, []ast.Expr{x.X}, s))
		}
		if x.Op != token.LOR {
			return nil
		}
		left := t.typeTestOf(x.X, s)
		right := t.typeTestOf(x.Y, s)
		if left != nil && right != nil && left.change == right.change {
			return &typeTest{left.change, slices.Concat(left.types, right.types)}
		}
	}
	return nil
}

func (t *tracer) typeAmong(operand ast.Expr, literals []ast.Expr, s *scope) *typeTest {
	var types []string
	for _, expr := range literals {
		written, ok := expr.(*ast.BasicLit)
		if !ok {
			return nil
		}
		constant, _ := literalValue(written)
		name, ok := constant.(string)
		if !ok {
			return nil
		}
		types = append(types, name)
	}
	v := t.resolve(operand, s)
	v.settle(everyDeferred)
	for _, c := range v.places {
		if c.sure && c.place.label.name == "type" && len(types) > 0 {
			return &typeTest{c.place.parent, types}
		}
	}
	return nil
}

// noteNaming keeps a naming until the end, when all that is unified into from has arrived.
func (t *tracer) noteNaming(from *value, l label, at ast.Node, s *scope) {
	for inner := s; inner != nil && l.kind == named; inner = inner.up {
		if inner.tested != nil {
			t.namings = append(t.namings, naming{from, l, at, inner})
			return
		}
	}
}

// absent lists the namings that found nothing in the before or after of the change that was tested.
func (t *tracer) absent() []Absent {
	var found []Absent
	for _, n := range t.namings {
		if n.from.field(n.label, n.at).presence != absent {
			continue
		}
		for _, c := range n.from.places {
			side := c.place.label.name
			types := n.scope.typesOf(c.place.parent)
			if c.sure && types != nil && (side == "before" || side == "after") {
				seen := func(a Absent) bool { return a.Pos == n.at.Pos() && slices.Equal(a.Types, types) }
				if !slices.ContainsFunc(found, seen) {
					found = append(found, Absent{Name: n.label.name, Types: types, Pos: n.at.Pos()})
				}
			}
		}
	}
	return found
}

// typesOf returns the types that the nearest test allows the change, or nil.
func (s *scope) typesOf(change *Place) []string {
	for ; s != nil; s = s.up {
		if s.tested != nil && s.tested.change == change {
			return s.tested.types
		}
	}
	return nil
}
