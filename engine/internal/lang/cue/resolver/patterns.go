package resolver

import (
	"math"
	"regexp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// pattern constrains the fields whose labels match, or a list's elements from an index on.
type pattern struct {
	conjunct
	matches func(label) bool
}

func (r *resolver) addPattern(v *vertex, p pattern) {
	p.optional, p.literal = true, false
	// Patterns come last, so that they never decide the order of fields.
	p.rank = rank{place: math.MaxInt64, computed: true}
	v.patterns = append(v.patterns, p)
	for _, arc := range slices.Clone(v.arcs) {
		if len(arc.conjuncts) > 0 && arc.label.visible() {
			r.apply(p, arc)
		}
	}
}

func (r *resolver) apply(p pattern, arc *vertex) {
	if !p.matches(arc.label) {
		return
	}
	c := p.conjunct
	if arc.label.kind == regular {
		c.env = c.env.push(c.field, arc, r.constant(outline.Value{Kind: outline.String, Text: arc.label.name}, c.env))
	}
	r.unify(arc, c)
}

func (r *resolver) addPatternField(v *vertex, c conjunct, field *ast.Field, expr ast.Expr) bool {
	if alias, ok := expr.(*ast.Alias); ok {
		expr = alias.Expr
	}
	matches := r.matcher(expr, c.env)
	if matches == nil {
		return false
	}
	c = c.sub(field.Value)
	c.field = field
	r.addPattern(v, pattern{c, func(l label) bool { return l.kind == regular && matches(l.name) }})
	return true
}

// matcher returns the test of a pattern's label, or nil if that reads a node.
func (r *resolver) matcher(expr ast.Expr, env *frame) func(string) bool {
	switch x := expr.(type) {
	case *ast.Ident:
		if (x.Name == "string" || x.Name == "_") && r.resolve(x, env) == nil {
			return func(string) bool { return true }
		}
	case *ast.UnaryExpr:
		if text, ok := r.simpleExpr(x.X, env, &vertex{}); ok && x.Op == token.MAT && text.Kind == outline.String {
			if re, err := regexp.Compile(text.Text); err == nil {
				return re.MatchString
			}
		}
	}
	t := r.declared(r.valueOf(expr, env))
	if t.has(dynamic) {
		return nil
	}
	return func(name string) bool {
		return r.evaluate(compose("(%v & "+quoted(name)+") != _|_", t)).Text == "true"
	}
}
