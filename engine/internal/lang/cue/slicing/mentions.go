package slicing

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

type mention struct {
	path Path
	// ordering says that it stands in a $depends_on.
	ordering bool
}

// isKey reports whether a label or an index is the key of the loop: k, (k) or "\(k)".
func (c *cutter) isKey(node ast.Node) bool {
	switch x := node.(type) {
	case *ast.ParenExpr:
		return c.isKey(x.X)
	case *ast.Interpolation:
		if len(x.Elts) != 3 {
			return false
		}
		bare := x.Elts[0].(*ast.BasicLit).Value == `"\(` && x.Elts[2].(*ast.BasicLit).Value == `)"`
		return bare && c.isKey(x.Elts[1])
	case *ast.Ident:
		return c.key != nil && x.Node == ast.Node(c.key)
	}
	return false
}

// follow returns the path that a reference starts with, or nil, and whether that is all of the reference.
func (c *cutter) follow(expr ast.Expr) (path Path, whole bool) {
	switch x := expr.(type) {
	case *ast.Ident:
		return c.followIdent(x)
	case *ast.SelectorExpr:
		path, whole = c.follow(x.X)
		label, _ := outline.Written(x.Sel, "")
		c.unit.declares = c.unit.declares || Families[label.Name] != ""
		if whole {
			path = extend(path, label)
		}
		return path, whole
	case *ast.IndexExpr:
		path, whole = c.follow(x.X)
		if lit, ok := x.Index.(*ast.BasicLit); whole && ok && lit.Kind == token.STRING {
			label, _ := outline.Written(lit, "")
			return extend(path, label), true
		}
		if whole && c.isKey(x.Index) {
			return extend(path, keyed), true
		}
		WalkUses(x.Index, c.findMentions)
		return path, false
	}
	WalkUses(expr, c.findMentions)
	return nil, false
}

func (c *cutter) followIdent(x *ast.Ident) (Path, bool) {
	u := c.unit
	if spec, ok := x.Node.(*ast.ImportSpec); ok {
		if !slices.Contains(u.imports, spec) {
			u.imports = append(u.imports, spec)
		}
		return nil, false
	}
	base, hasPath := c.paths[x.Scope]
	if x.Name == "_" || x.Scope != nil && !hasPath {
		return nil, false
	}
	switch binder := x.Node.(type) {
	case *ast.LetClause:
		return extend(base, letLabel(binder)), true
	case *ast.Field:
		u.aliases = append(u.aliases, binder)
		if label, written := outline.Written(binder.Label, ""); written {
			return extend(base, label), true
		}
		return append(Path{}, base...), false
	}
	return extend(base, outline.Identifier(x.Name, "")), true
}

// findMentions notes the paths that a unit refers to, for WalkUses.
func (c *cutter) findMentions(node ast.Node) bool {
	switch x := node.(type) {
	case *ast.Field:
		if _, isOrdering := Ordering(x); isOrdering && !c.ordering {
			c.ordering = true
			WalkUses(x.Value, c.findMentions)
			c.ordering = false
			return false
		}
	case *ast.ForClause:
		if c.unit.role == loop && x.Key == c.key {
			c.unit.mentions = append(c.unit.mentions, mention{path: extend(c.unit.source, keyed)})
			return false
		}
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		if path, _ := c.follow(x.(ast.Expr)); path != nil {
			// CUE refuses a let clause that is not there, even where it evaluates nothing.
			isLet := slices.ContainsFunc(path, func(l outline.Label) bool { return l.Kind == outline.Let })
			c.unit.mentions = append(c.unit.mentions, mention{path, c.ordering && !isLet})
		}
		return false
	}
	return true
}
