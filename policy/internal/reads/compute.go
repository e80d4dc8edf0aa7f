package reads

import (
	"math/big"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// compute notes all that an expression reads. It also returns the result, where that is
// a scalar that is simple to know: nil, a bool, a string or a *big.Int.
func (t *tracer) compute(expr ast.Expr, s *scope) (result any, known bool) {
	switch x := expr.(type) {
	case nil, *ast.BottomLit:
		return nil, false
	case *ast.BasicLit:
		return literalValue(x)
	case *ast.ParenExpr:
		return t.compute(x.X, s)
	case *ast.Interpolation:
		return t.interpolate(x, s)
	case *ast.UnaryExpr:
		operand, _ := t.compute(x.X, s)
		if truth, ok := operand.(bool); ok && x.Op == token.NOT {
			return !truth, true
		}
		return nil, false
	case *ast.CallExpr:
		return t.call(x, s)
	case *ast.BinaryExpr:
		if x.Op != token.AND && x.Op != token.OR {
			return t.binary(x, s)
		}
	}
	v := t.resolve(expr, s)
	v.useWhole(expr)
	return v.scalar()
}

func (t *tracer) binary(x *ast.BinaryExpr, s *scope) (any, bool) {
	if x.Op == token.EQL || x.Op == token.NEQ {
		for _, sides := range [][2]ast.Expr{{x.X, x.Y}, {x.Y, x.X}} {
			if equal, known, handled := t.compareSpecial(sides[0], sides[1], s); handled {
				if !known {
					return nil, false
				}
				return equal == (x.Op == token.EQL), true
			}
		}
	}
	left, leftKnown := t.compute(x.X, s)
	right, rightKnown := t.compute(x.Y, s)
	switch {
	case x.Op == token.LAND && (left == false || right == false):
		return false, true
	case x.Op == token.LOR && (left == true || right == true):
		return true, true
	case !leftKnown || !rightKnown:
		return nil, false
	}
	return operate(x.Op, left, right)
}

// compareSpecial handles comparisons with _|_ and null, which do not look inside their operand.
func (t *tracer) compareSpecial(operand, other ast.Expr, s *scope) (equal, known, handled bool) {
	if _, bottom := other.(*ast.BottomLit); bottom {
		exists, known := t.exists(operand, s)
		return !exists, known, true
	}
	written, ok := other.(*ast.BasicLit)
	if !ok {
		return false, false, false
	}
	if written.Kind != token.NULL {
		t.checkSpellingOf(operand, written, s)
		return false, false, false
	}
	v := t.resolve(operand, s)
	v.use(operand)
	for _, c := range v.places {
		if c.sure && !t.surveying && !isMarker(c.place.data) {
			return c.place.data == nil, true, true
		}
	}
	return false, false, true
}

func (t *tracer) exists(operand ast.Expr, s *scope) (exists, known bool) {
	v := t.resolve(operand, s)
	v.use(operand)
	v.markProbed()
	switch {
	case t.surveying:
		return false, false
	case v.presence == absent:
		return false, true
	}
	// With any other term, the answer depends on whether they conflict.
	plain := len(v.terms) == 1 && len(v.places) == 1 && v.terms[0].place != nil && !isMarker(v.places[0].place.data)
	return true, plain && v.presence == certain
}

func (t *tracer) call(x *ast.CallExpr, s *scope) (any, bool) {
	name := t.builtin(x.Fun, s)
	if name == "" {
		t.compute(x.Fun, s)
	}
	if name == "len" && len(x.Args) == 1 {
		return t.length(x.Args[0], s)
	}
	arguments := make([]any, len(x.Args))
	allKnown := true
	for i, argument := range x.Args {
		var known bool
		arguments[i], known = t.compute(argument, s)
		allKnown = allKnown && known
	}
	if len(arguments) != 2 {
		return nil, false
	}
	if name == "list.Contains" {
		return t.contains(x.Args[0], x.Args[1], s)
	}
	text, isText := arguments[0].(string)
	part, isPart := arguments[1].(string)
	if test := stringTests[name]; test != nil && allKnown && isText && isPart {
		return test(text, part), true
	}
	return nil, false
}

var stringTests = map[string]func(string, string) bool{
	"strings.HasPrefix": strings.HasPrefix,
	"strings.HasSuffix": strings.HasSuffix,
	"strings.Contains":  strings.Contains,
}

func (t *tracer) length(operand ast.Expr, s *scope) (any, bool) {
	v := t.resolve(operand, s)
	members := v.members(operand)
	if t.surveying || len(members) == 0 || slices.ContainsFunc(members, func(m member) bool { return !m.sure }) {
		return nil, false
	}
	return big.NewInt(int64(len(members))), true
}

func (t *tracer) contains(list, sought ast.Expr, s *scope) (any, bool) {
	if written, ok := list.(*ast.ListLit); ok {
		for _, element := range written.Elts {
			t.checkSpellingOf(sought, element, s)
		}
	}
	wanted, known := t.compute(sought, s)
	if !known {
		return nil, false
	}
	for _, m := range t.resolve(list, s).members(list) {
		element, isScalar := m.value.scalar()
		equal, compared := operate(token.EQL, element, wanted)
		if isScalar && m.sure && equal == true {
			return true, true
		}
		known = known && isScalar && compared && equal == false
	}
	if !known {
		return nil, false
	}
	return false, true
}

// interpolate knows the result only for a one-line string without escapes, made of strings.
func (t *tracer) interpolate(x *ast.Interpolation, s *scope) (any, bool) {
	var text strings.Builder
	known := true
	for i, element := range x.Elts {
		if written, ok := element.(*ast.BasicLit); ok && i%2 == 0 {
			piece := strings.TrimSuffix(strings.TrimSuffix(written.Value[1:], `"`), `\(`)
			known = known && !strings.ContainsAny(piece, "\\\"'\n") && (i > 0 || written.Value[0] == '"')
			text.WriteString(piece)
			continue
		}
		computed, _ := t.compute(element, s)
		piece, isText := computed.(string)
		known = known && isText
		text.WriteString(piece)
	}
	if !known {
		return nil, false
	}
	return text.String(), true
}

// checkSpellingOf reports a comparison of operand with a string that it can never be.
func (t *tracer) checkSpellingOf(operand, written ast.Expr, s *scope) {
	if !t.surveying {
		return
	}
	v := t.resolve(operand, s)
	v.expand()
	if len(v.places) == 1 && len(v.constraints) == 0 {
		t.checkSpelling(v.places[0].place, written)
	}
}

func (t *tracer) checkSpelling(p *Place, written ast.Expr) {
	if p.shape == nil || p.shape.Values == nil {
		return
	}
	switch x := written.(type) {
	case *ast.ParenExpr:
		t.checkSpelling(p, x.X)
	case *ast.UnaryExpr:
		if x.Op == token.NEQ || x.Op == token.MUL {
			t.checkSpelling(p, x.X)
		}
	case *ast.BinaryExpr:
		if x.Op == token.OR || x.Op == token.AND {
			t.checkSpelling(p, x.X)
			t.checkSpelling(p, x.Y)
		}
	case *ast.BasicLit:
		constant, _ := literalValue(x)
		if text, ok := constant.(string); ok && !slices.Contains(p.shape.Values, text) {
			t.mistake(x, "%s is never %q%s", strings.Join(p.Path(), "."), text, choices(p.shape.Values))
		}
	}
}
