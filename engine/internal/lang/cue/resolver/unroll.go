package resolver

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// comprehension prints one that lies in a list, or else in a struct.
func (p *printer) comprehension(x *ast.Comprehension, inList bool) {
	defer p.enter(x)()
	if p.unrolled == 0 {
		p.clauses(x, 0, inList)
	} else if !p.remainder(x, 0, inList) {
		p.t.write("if false {}")
	}
}

// remainder prints a comprehension from a clause on, unless a constant guard leaves it out.
func (p *printer) remainder(x *ast.Comprehension, from int, inList bool) bool {
	env, depth := p.env, len(p.scopes)
	next, admitted := p.passConstants(x.Clauses, from)
	if admitted {
		p.t.write("if true ")
		p.clauses(x, next, inList)
	}
	p.env, p.scopes = env, p.scopes[:depth]
	return admitted
}

// clauses prints a comprehension from a clause on, up to the first loop that can be unrolled.
func (p *printer) clauses(x *ast.Comprehension, from int, inList bool) {
	for i := from; i < len(x.Clauses); i++ {
		p.t.mark(x.Clauses[i].Pos())
		switch c := x.Clauses[i].(type) {
		case *ast.ForClause:
			if entries, ok := p.entries(x, c); ok {
				p.unroll(x, i, entries, inList)
				return
			}
			p.forClause(c)
		case *ast.IfClause:
			p.t.write("if ")
			p.scalar(c.Condition)
		case *ast.LetClause:
			p.let(c)
		}
		p.t.write(" ")
		p.enter(x.Clauses[i])
	}
	p.expr(x.Value)
}

func (p *printer) forClause(c *ast.ForClause) {
	if p.t.write("for "); c.Key != nil {
		p.name(c.Key.Name)
		p.t.write(",")
	}
	p.name(c.Value.Name)
	p.t.write(" in ")
	p.container(c.Source, p.operand)
	if p.isOfNodes(c.Source) {
		p.overNodes = append(p.overNodes, c)
	}
}

// entries returns what a loop ranges over, if that reads nodes and the resolver can tell it. Printed entry by entry,
// the loop reads only what its body selects, and sees the hidden fields of nodes.
func (p *printer) entries(x *ast.Comprehension, c *ast.ForClause) ([]entry, bool) {
	if !p.free(c.Source) {
		return nil, false
	}
	source := p.r.valueOf(c.Source, p.env)
	if t := p.r.value(source); !t.has(reading) || t.has(open|unfinished) || source.validated() {
		return nil, false
	}
	entries, ok := p.r.entries(source, c.Pos())
	// Over nodes of several types a loop may test for an attribute that some of them lack.
	var types []string
	for _, e := range entries {
		if p.r.isNode(e.value) {
			types = union(types, []string{e.value.marker.marker.typ})
		}
	}
	return entries, ok && (len(types) <= 1 || !toleratesAbsence(x))
}

// toleratesAbsence reports whether there is a default or a _|_ within a node of the syntax.
func toleratesAbsence(node ast.Node) (found bool) {
	ast.Walk(node, func(node ast.Node) bool {
		if expr, ok := node.(ast.Expr); ok {
			_, isDefault := undefault(expr)
			found = found || isDefault || isBottom(expr)
		}
		return !found
	}, nil)
	return found
}

func (p *printer) unroll(x *ast.Comprehension, at int, entries []entry, inList bool) {
	before, after := "if true {", "}"
	if inList {
		before, after = "for x$ in [", "] {x$}"
	}
	p.t.write(before)
	env := p.env
	p.unrolled++
	for _, e := range entries {
		p.env = env.push(x.Clauses[at], e.value, p.r.constant(e.key, env))
		if p.remainder(x, at+1, inList) {
			p.t.write(",")
		}
	}
	p.unrolled--
	p.env = env
	p.t.write(after)
}

// passConstants takes the clauses that need no input, so that nothing is read for an entry which a guard leaves out.
func (p *printer) passConstants(clauses []ast.Clause, i int) (next int, admitted bool) {
	for ; i < len(clauses); i++ {
		if let, ok := clauses[i].(*ast.LetClause); ok && p.free(let.Expr) {
			p.env = p.env.push(let, p.r.valueOf(let.Expr, p.env), nil)
			continue
		}
		guard, ok := clauses[i].(*ast.IfClause)
		if !ok || !p.free(guard.Condition) {
			break
		}
		value, owed := p.r.constantOf(p.r.valueOf(guard.Condition, p.env))
		if value.Kind != outline.Bool {
			break
		}
		if p.t.trail = p.t.trail.merge(owed); value.Text == "false" {
			return i, false
		}
	}
	return i, true
}

// container prints a struct or list whose parts come out again as they went in. Structs among them
// may yet be unified, or asked for a hidden field, so those keep their declarations.
func (p *printer) container(expr ast.Expr, otherwise func(ast.Expr)) {
	if p.free(expr) {
		v := p.r.valueOf(expr, p.env)
		if t := p.r.value(v); t.has(reading) && !t.has(unfinished) && p.r.holdsStructs(v) {
			p.expr(expr)
			return
		}
	}
	otherwise(expr)
}

// holdsStructs reports whether there is a struct beneath v that is no node and no group of them.
func (r *resolver) holdsStructs(v *vertex) bool {
	if r.holdsNodes(v) || !r.transparent(v, nil) {
		return false
	}
	return slices.ContainsFunc(r.fields(v), func(arc *vertex) bool {
		r.all(arc)
		return arc.isStruct && !arc.isAlias() || r.holdsStructs(arc)
	})
}

// isOfNodes reports whether an expression takes from a group of nodes, of which CUE is given only the values.
func (p *printer) isOfNodes(expr ast.Expr) bool {
	if p.free(expr) {
		if v := p.r.resolve(expr, p.env); v != nil {
			return p.r.holdsNodes(v)
		}
	}
	switch x := expr.(type) {
	case *ast.Ident:
		return slices.Contains(p.overNodes, x.Scope)
	case *ast.SelectorExpr:
		return p.isOfNodes(x.X)
	case *ast.IndexExpr:
		return p.isOfNodes(x.X)
	}
	return false
}

// isSourceOnly reports whether a field of a node, or of a group, is no part of its value.
func (l label) isSourceOnly() bool { return !l.visible() || strings.HasPrefix(l.name, "$") }

func sourceOnlyFlaw(l label, pos token.Pos) *term {
	return flawedTerm(pos, l.name+" is no attribute, and which resource it is read from is not known while loading; "+
		"keep it in a struct of its own, under the same keys")
}

// picksNode reports whether v is a member of a group of nodes that an input selects.
func (r *resolver) picksNode(v *vertex) bool {
	return slices.ContainsFunc(v.atoms, func(c conjunct) bool {
		return c.expr != nil && (&printer{r: r, env: c.env}).isOfNodes(c.expr)
	})
}
