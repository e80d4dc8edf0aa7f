package resolver

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// simplify returns the value of v if that takes no evaluator: a scalar
// literal, a reference into a node, or a string that joins such things.
func (r *resolver) simplify(v *vertex) (outline.Value, bool) {
	if v.input != nil {
		read := v.input.read()
		return outline.Value{Kind: outline.Reference, Pos: read.Pos, Formula: &outline.Formula{Reads: []outline.Read{read}}}, true
	}
	if !v.simplified {
		v.simplified = true
		defer r.descend(v.pos)()
		if value, ok := r.simplifyConjuncts(v, nil); ok {
			v.used, v.simple = true, &value
		}
	}
	if v.simple == nil {
		return outline.Value{}, false
	}
	return *v.simple, true
}

func (r *resolver) simplifyConjuncts(v *vertex, assumed []*guard) (value outline.Value, ok bool) {
	r.settle(v)
	if v.computed || v.marker != nil && !v.isAlias() || v.members != nil && (v.isStruct || v.isList || len(v.hazes) > 0) || v.validated() {
		return value, false
	}
	if len(v.links) > 0 {
		link := v.links[0]
		if len(v.links) > 1 || len(v.atoms) > 0 || !link.holds(assumed) {
			return value, false
		}
		return r.simplifyLink(link)
	}
	var types []string
	for _, c := range v.atoms {
		if c.expr == nil || !c.holds(assumed) {
			return value, false
		}
		if ident, isType := c.expr.(*ast.Ident); isType {
			types = append(types, ident.Name)
		} else if ok {
			return value, false
		} else if value, ok = r.simpleExpr(c.expr, c.env, v); !ok {
			return value, false
		}
	}
	for _, name := range types {
		ok = ok && isOfType(value, name)
	}
	return value, ok
}

func (r *resolver) simplifyLink(link conjunct) (outline.Value, bool) {
	target := link.ref
	if target.input == nil {
		if !r.isNode(target) || target.marker.marker.kind == kindProvider || target.marker.marker.kind == kindOutput {
			return outline.Value{}, false
		}
		target = r.inputOf(target, link.pos())
	}
	return r.simplify(target)
}

func isOfType(value outline.Value, name string) bool {
	switch value.Kind {
	case outline.String, outline.Template:
		return name == "string"
	case outline.Bool:
		return name == "bool"
	case outline.Number:
		return name == "number" || name == "int" && isInteger(value)
	default:
		return false
	}
}

func isInteger(value outline.Value) bool {
	return value.Kind == outline.Number && !strings.ContainsAny(value.Text, ".eE")
}

var plainNumber = regexp.MustCompile(`^(0|[1-9][0-9]*)(\.[0-9]+)?$`)

// simpleExpr is simplify for an expression. What the value owes to is added to the trail of owner.
func (r *resolver) simpleExpr(expr ast.Expr, env *frame, owner *vertex) (outline.Value, bool) {
	switch x := expr.(type) {
	case *ast.BasicLit:
		return simpleLiteral(x)
	case *ast.ParenExpr:
		return r.simpleExpr(x.X, env, owner)
	case *ast.Interpolation:
		return r.simpleInterpolation(x, env, owner)
	case *ast.UnaryExpr:
		operand, ok := r.simpleExpr(x.X, env, owner)
		if ok && x.Op == token.NOT && operand.Kind == outline.Bool {
			return boolean(operand.Text == "false"), true
		}
		if ok && x.Op == token.SUB {
			return simpleBinary(x.Op, outline.Value{Kind: outline.Number, Text: "0"}, operand)
		}
	case *ast.BinaryExpr:
		if left, ok := r.simpleExpr(x.X, env, owner); ok {
			if right, ok := r.simpleExpr(x.Y, env, owner); ok {
				return simpleBinary(x.Op, left, right)
			}
		}
	default:
		if v := r.resolve(expr, env); v != nil {
			value, ok := r.simplify(v)
			owner.trail = owner.trail.merge(v.trail)
			return value, ok
		}
	}
	return outline.Value{}, false
}

func simpleLiteral(x *ast.BasicLit) (outline.Value, bool) {
	switch x.Kind {
	case token.NULL:
		return outline.Value{}, true
	case token.TRUE, token.FALSE:
		return boolean(x.Kind == token.TRUE), true
	case token.STRING:
		text, err := literal.Unquote(x.Value)
		return outline.Value{Kind: outline.String, Text: text}, err == nil && !isBytes(x)
	default:
		return outline.Value{Kind: outline.Number, Text: x.Value}, plainNumber.MatchString(x.Value)
	}
}

func boolean(b bool) outline.Value {
	return outline.Value{Kind: outline.Bool, Text: strconv.FormatBool(b)}
}

func simpleBinary(op token.Token, left, right outline.Value) (outline.Value, bool) {
	integers := isInteger(left) && isInteger(right)
	alike := integers || left.Kind == right.Kind && (left.Kind == outline.String || left.Kind == outline.Bool)
	if alike && (op == token.EQL || op == token.NEQ) {
		return boolean((left.Text == right.Text) == (op == token.EQL)), true
	}
	// Beyond its precision CUE rounds, so large numbers are left to it.
	const mostDigits = 16
	if !integers || len(left.Text) > mostDigits || len(right.Text) > mostDigits {
		return outline.Value{}, false
	}
	x, _ := new(big.Int).SetString(left.Text, 10)
	y, _ := new(big.Int).SetString(right.Text, 10)
	switch op {
	case token.ADD:
		x.Add(x, y)
	case token.SUB:
		x.Sub(x, y)
	case token.MUL:
		x.Mul(x, y)
	case token.LSS:
		return boolean(x.Cmp(y) < 0), true
	case token.GTR:
		return boolean(x.Cmp(y) > 0), true
	default:
		return outline.Value{}, false
	}
	return outline.Value{Kind: outline.Number, Text: x.String()}, true
}

func (r *resolver) simpleInterpolation(x *ast.Interpolation, env *frame, owner *vertex) (outline.Value, bool) {
	texts, err := fragments(x)
	if first, _ := x.Quotes(); err != nil || isBytes(first) {
		return outline.Value{}, false
	}
	var pieces []outline.Value
	text := texts[0]
	for i, following := range texts[1:] {
		part, ok := r.simpleExpr(x.Elts[2*i+1], env, owner)
		switch {
		case ok && (part.Kind == outline.String || part.Kind == outline.Bool || isInteger(part)):
			text += part.Text + following
		case ok && (part.Kind == outline.Reference || part.Kind == outline.Template):
			pieces, text = append(pieces, outline.Value{Kind: outline.String, Text: text}, part), following
		default:
			return outline.Value{}, false
		}
	}
	last := outline.Value{Kind: outline.String, Text: text}
	if pieces == nil {
		return last, true
	}
	return outline.Value{Kind: outline.Template, Items: append(pieces, last)}, true
}

// constant returns a vertex that holds data.
func (r *resolver) constant(value outline.Value, env *frame) *vertex {
	return anonymous(conjunct{expr: syntax(value), env: env})
}

// syntax returns data as an expression.
func syntax(value outline.Value) ast.Expr {
	switch value.Kind {
	case outline.List:
		list := &ast.ListLit{}
		for _, item := range value.Items {
			list.Elts = append(list.Elts, syntax(item))
		}
		return list
	case outline.Struct:
		fields := &ast.StructLit{}
		for i, key := range value.Keys {
			fields.Elts = append(fields.Elts, &ast.Field{Label: ast.NewString(key), Value: syntax(value.Items[i])})
		}
		return fields
	case outline.Null:
		return ast.NewNull()
	case outline.Bool:
		return ast.NewBool(value.Text == "true")
	case outline.Number:
		if digits, negative := strings.CutPrefix(value.Text, "-"); negative {
			return &ast.UnaryExpr{Op: token.SUB, X: ast.NewLit(token.FLOAT, digits)}
		}
		return ast.NewLit(token.FLOAT, value.Text)
	case outline.String, outline.Bytes:
		return ast.NewLit(token.STRING, string(value.AppendCUE(nil)))
	default:
		return &ast.BottomLit{}
	}
}
