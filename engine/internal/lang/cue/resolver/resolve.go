package resolver

import (
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

type exprKey struct {
	expr ast.Expr
	env  *frame
}

// valueOf returns the vertex of any expression.
func (r *resolver) valueOf(expr ast.Expr, env *frame) *vertex {
	if v := r.resolve(expr, env); v != nil {
		return v
	}
	return r.unnamed(expr, env)
}

func (r *resolver) unnamed(expr ast.Expr, env *frame) *vertex {
	key := exprKey{expr, env}
	v := r.unnamedValues[key]
	if v == nil {
		v = anonymous(conjunct{expr: expr, env: env})
		r.unnamedValues[key] = v
	}
	return v
}

// resolve returns the vertex that a reference leads to, or nil for
// a builtin, an index that needs an input, or what is no reference.
func (r *resolver) resolve(expr ast.Expr, env *frame) *vertex {
	switch x := expr.(type) {
	case *ast.ParenExpr:
		return r.resolve(x.X, env)
	case *ast.Ident:
		return r.resolveIdent(x, env)
	case *ast.SelectorExpr:
		l, ok := staticLabel(x.Sel, env.pkg.suffix)
		if ident, isIdent := x.X.(*ast.Ident); ok && isIdent {
			if spec, isImport := ident.Node.(*ast.ImportSpec); isImport {
				return r.imported(spec, l, x.Pos())
			}
		}
		if ok {
			return r.selectFrom(r.base(x.X, env), l, x.Pos(), env)
		}
	case *ast.IndexExpr:
		return r.resolveIndex(x, env)
	}
	return nil
}

// base returns the vertex that is selected from. One that is built on the spot has no other chance to be checked.
func (r *resolver) base(expr ast.Expr, env *frame) *vertex {
	v := r.valueOf(expr, env)
	if v.parent == nil && v.input == nil && len(v.conjuncts) == 1 && v.conjuncts[0].expr != nil {
		if r.expand(v); v.checked && !v.computed && !v.opaque() {
			r.check(v)
		} else if v.members != nil && len(v.fences) > 0 {
			r.audits = append(r.audits, check{v, r.current})
		}
	}
	return v
}

func (r *resolver) resolveIndex(x *ast.IndexExpr, env *frame) *vertex {
	key, decided := r.constantOf(r.valueOf(x.Index, env))
	l := label{name: key.Text}
	if i, err := strconv.Atoi(key.Text); key.Kind == outline.Number && err == nil && i >= 0 {
		l = elementLabel(i)
	} else if key.Kind != outline.String {
		return nil
	}
	target := r.selectFrom(r.base(x.X, env), l, x.Pos(), env)
	if env.trail.merge(decided) == env.trail || target.input != nil || r.holdsNodes(target) {
		return target
	}
	return anonymous(conjunct{ref: target, env: env.with(decided)})
}

// selectFrom selects a field for a reference written in env. From within, a node sees its own source.
func (r *resolver) selectFrom(v *vertex, l label, pos token.Pos, env *frame) *vertex {
	for f := env; f != nil && v.input == nil; f = f.up {
		if _, isStruct := f.scope.(*ast.StructLit); isStruct && f.self == v {
			return r.member(v, l, pos)
		}
	}
	return r.pick(v, l, pos)
}

func (r *resolver) resolveIdent(x *ast.Ident, env *frame) *vertex {
	l := identLabel(x.Name, env.pkg.suffix)
	if x.Node == nil {
		if !env.pkg.declares(x.Name) {
			return nil
		}
		return r.member(r.packageRoot(env.pkg), l, x.Pos())
	}
	f := env.find(x.Scope)
	if f == nil {
		return nil
	}
	switch scope := x.Scope.(type) {
	case *ast.ForClause:
		if x.Node == ast.Node(scope.Key) {
			return f.key
		}
		return f.self
	case *ast.LetClause:
		return f.self
	case *ast.Field:
		return resolveAlias(x, f)
	}
	switch node := x.Node.(type) {
	case *ast.LetClause:
		return r.valueOf(node.Expr, f)
	case *ast.Field:
		var ok bool
		if l, ok = staticLabel(node.Label, env.pkg.suffix); !ok {
			expr, _ := bareLabel(node.Label).(ast.Expr)
			if l.name, ok = r.text(r.valueOf(expr, f)); !ok {
				return flawedVertex(x.Pos(), "an alias of a field whose label reads a resource is not supported")
			}
		}
	}
	return r.member(f.self, l, x.Pos())
}

// resolveAlias returns what an alias of a field's value or of a pattern's label stands for.
func resolveAlias(x *ast.Ident, f *frame) *vertex {
	switch x.Node.(type) {
	case *ast.Alias, *ast.Field:
		return f.self
	}
	for f.key == nil {
		f = f.up
	}
	return f.key
}

// text returns the string that v is without any input.
func (r *resolver) text(v *vertex) (string, bool) {
	value, _ := r.constantOf(v)
	return value.Text, value.Kind == outline.String
}

// constantOf returns the value that v has without any input, or else Unknown, and what it owes to.
func (r *resolver) constantOf(v *vertex) (outline.Value, *trail) {
	if value, ok := r.simplify(v); ok && value.Kind <= outline.Struct {
		return value, v.trail
	}
	t := r.value(v)
	if t.has(dynamic | flawed) {
		return outline.Value{Kind: outline.Unknown}, nil
	}
	return r.evaluate(t), t.allTrail()
}

// pick selects a field from outside v. What it selects from a node is an input.
func (r *resolver) pick(v *vertex, l label, pos token.Pos) *vertex {
	switch {
	case v.input != nil && l.visible():
		in := *v.input
		in.path = append(slices.Clip(in.path), l.step())
		return &vertex{input: &in}
	case v.input != nil:
		return missingVertex(l, pos)
	case v.is(lacking | flawed):
		return v
	case !r.isNode(v):
		return r.member(v, l, pos)
	}
	m := v.marker.marker
	result, hasOne := results[m.kind]
	if l.kind != regular || strings.HasPrefix(l.name, "$") || m.kind == kindProvider || m.kind == kindOutput || hasOne && l.name != result {
		if families[l.name] == "" {
			r.peeked[v.addr()] = true
		}
		return r.member(v, l, pos)
	}
	return r.pick(r.inputOf(v, pos), l, pos)
}

func (r *resolver) inputOf(node *vertex, pos token.Pos) *vertex {
	return &vertex{input: &input{node: identity(node), pos: pos}}
}

// member returns a field of v as the source declares it.
func (r *resolver) member(v *vertex, l label, pos token.Pos) *vertex {
	if r.settle(v); v.marker != nil && !v.isAlias() {
		if found := r.markerMember(v, l, pos); found != nil {
			return found
		}
	}
	arc := r.lookup(v, l)
	if t := r.awaited(arc); t != nil {
		return anonymous(conjunct{term: t})
	}
	switch isFamily := l.kind == definition && families[l.name] != ""; {
	case isFamily && v.clouded(l) && !r.declared(v).has(open):
		return flawedVertex(pos, "which provider this is cannot be told, because a disjunction or an expression gives it; refer to it directly")
	case isFamily && v.isAlias() && slices.ContainsFunc(r.all(v), (*vertex).isWritten):
		return flawedVertex(pos, "a reference to a provider cannot add to its configuration; declare another instance instead")
	case l.isSourceOnly() && r.picksNode(v):
		return anonymous(conjunct{term: sourceOnlyFlaw(l, pos)})
	case v.clouded(l) || v.mixesInput():
		return anonymous(conjunct{term: selection(r.whole(v), l).at(pos)})
	case arc.certain(nil):
		return arc
	case arc.exists():
		return anonymous(conjunct{term: r.declared(arc)})
	}
	arc.used = true
	if v.marker != nil && l.kind == regular {
		return r.unsetAttribute(v, l, pos)
	}
	if arc.isRequired() {
		missing := missingVertex(l, pos)
		missing.conjuncts[0].term.of = arc
		return missing
	}
	return r.missingField(v, l, pos)
}

// isWritten reports whether v is a regular field that the source sets, and not one of a node that its parent stands for.
func (v *vertex) isWritten() bool {
	return v.label.kind == regular && slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return c.expr != nil && !c.optional })
}

// isRequired reports whether v is declared with ! and is not set.
func (v *vertex) isRequired() bool {
	return v.label.kind == regular && !v.exists() && slices.ContainsFunc(v.conjuncts, func(c conjunct) bool {
		return c.field != nil && c.field.Constraint == token.NOT && len(c.guards) == 0
	})
}

// awaited returns the term that stands for a field while a Shape that may yield it is undecided.
func (r *resolver) awaited(arc *vertex) *term {
	if !arc.exists() {
		for _, h := range arc.parent.hazes {
			if h.open != nil && h.heads.has(arc.label) {
				return h.open
			}
		}
		return nil
	}
	if guards := r.undecidedGuards(arc); len(guards) > 0 {
		conditions := make([]*term, len(guards))
		for i, g := range guards {
			conditions[i] = r.value(g.condition)
		}
		return openTerm(conditions...)
	}
	if t := arc.waiting(); t != nil && r.isNode(arc) {
		return t
	}
	return nil
}

// undecidedGuards returns the guards that decide whether v is a node or holds one.
func (r *resolver) undecidedGuards(v *vertex) (guards []*guard) {
	if v.certain(nil) {
		if r.isNode(v) {
			return v.marker.guards
		}
		return nil
	}
	if r.holdsNodes(v) {
		for _, c := range v.conjuncts {
			guards = union(guards, c.guards)
		}
	}
	return guards
}

// mixesInput reports whether v unifies a struct of its own with a part of a node.
func (v *vertex) mixesInput() bool {
	return v.isStruct && slices.ContainsFunc(v.links, func(c conjunct) bool { return c.ref.input != nil })
}

// isAlias reports whether v stands for a whole node, or a group. A marker is then only a constraint on it.
func (v *vertex) isAlias() bool {
	return slices.ContainsFunc(v.links, func(c conjunct) bool { return c.ref.input == nil || len(c.ref.input.path) == 0 })
}
