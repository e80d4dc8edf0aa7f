package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// A keyed loop, such as `for k, v in services {svc: (k): ...}`, writes each entry of its source to
// fields named after the key alone. So an edit to one entry calls for a visit to those fields only.

// target is where a keyed loop writes: beneath a path, at the key with some text around it.
type target struct {
	path           path
	prefix, suffix string
	// scopes are the structs that lead there, the loop's body first.
	scopes []ast.Node
}

// keyedTargets returns the targets of a keyed loop, relative to the struct that holds it, or nil for any other declaration.
func keyedTargets(decl ast.Decl) []target {
	loop, ok := decl.(*ast.Comprehension)
	if !ok {
		return nil
	}
	first, ok := loop.Clauses[0].(*ast.ForClause)
	if !ok || first.Key == nil || !isPath(first.Source) {
		return nil
	}
	return targetsWithin(loop.Value, first.Key, target{})
}

func isPath(expr ast.Expr) bool {
	if x, ok := expr.(*ast.SelectorExpr); ok {
		return isPath(x.X)
	}
	_, ok := expr.(*ast.Ident)
	return ok
}

func targetsWithin(body ast.Expr, key *ast.Ident, at target) (targets []target) {
	fields, ok := body.(*ast.StructLit)
	if !ok {
		return nil
	}
	at.scopes = append(slices.Clip(at.scopes), fields)
	for _, decl := range fields.Elts {
		field, ok := decl.(*ast.Field)
		if !ok || field.Constraint != token.ILLEGAL || len(field.Attrs) > 0 {
			return nil
		}
		var found []target
		if l, static := staticLabel(field.Label, ""); static && l.kind != definition {
			found = targetsWithin(field.Value, key, target{path: at.path.with(l), scopes: at.scopes})
		} else if at.prefix, at.suffix, ok = aroundKey(field.Label, key); ok {
			found = []target{at}
		}
		if found == nil {
			return nil
		}
		targets = append(targets, found...)
	}
	return targets
}

// aroundKey returns the text around the key in a label that reads nothing else.
func aroundKey(l ast.Label, key *ast.Ident) (prefix, suffix string, ok bool) {
	isKey := func(expr ast.Expr) bool {
		ident, ok := expr.(*ast.Ident)
		return ok && ident.Node == ast.Node(key)
	}
	switch x := l.(type) {
	case *ast.ParenExpr:
		return "", "", isKey(x.X)
	case *ast.Interpolation:
		if texts, err := fragments(x); err == nil && len(texts) == 2 && isKey(x.Elts[1]) {
			return texts[0], texts[1], true
		}
	}
	return "", "", false
}

// narrow returns the paths that a unit writes for the one entry of its source that a change lies within.
// It returns nil if the unit is no keyed loop, or if the change bears on it in another way.
func (u *unit) narrow(change path) (paths []path) {
	if u.targets == nil || len(u.mentions) == 0 {
		return nil
	}
	source := u.mentions[0].path
	if len(change) <= len(source) || !source.overlaps(change) || change[len(source)].kind != regular || u.mentionsBeside(change) {
		return nil
	}
	for _, t := range u.targets {
		paths = append(paths, t.path.with(label{name: t.prefix + change[len(source)].name + t.suffix}))
	}
	return paths
}

// passesOrder reports whether the order of the fields at p bears on a unit only as the order of its targets' fields.
func (u *unit) passesOrder(p path) bool {
	return u.targets != nil && slices.Equal(u.mentions[0].path, p) && !u.mentionsBeside(p)
}

func (u *unit) mentionsBeside(p path) bool {
	return slices.ContainsFunc(u.mentions[1:], func(m mention) bool { return m.path.overlaps(p) })
}

func (p path) overlaps(other path) bool {
	common := min(len(p), len(other))
	return slices.Equal(p[:common], other[:common])
}
