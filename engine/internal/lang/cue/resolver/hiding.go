package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// checkHiding refuses `name: name.id`, where the field hides the very thing that it means to read.
func (s *scanner) checkHiding(x *ast.Ident) {
	field, ok := s.around[len(s.around)-1].(*ast.Field)
	if !ok || x.Node != ast.Node(field.Value) || x.Scope == ast.Node(s.file.syntax) || holdsStruct(field.Value) {
		return
	}
	s.refuseHiding(x, s.file.excerpt(field.Value, x.Name))
}

// loopsOverItself reports whether the source of a loop is the field being defined,
// when that is a list, or hides another field of its name.
func (s *scanner) loopsOverItself(x *ast.Ident) bool {
	scope := slices.Index(s.around, x.Scope)
	if scope < 1 || scope+1 == len(s.around) {
		return false
	}
	field, ok := s.around[scope+1].(*ast.Field)
	if !ok || x.Node != ast.Node(field.Value) {
		return false
	}
	_, isList := field.Value.(*ast.ListLit)
	return isList || slices.ContainsFunc(s.around[:scope], func(outer ast.Node) bool {
		var decls []ast.Decl
		switch outer := outer.(type) {
		case *ast.StructLit:
			decls = outer.Elts
		case *ast.File:
			decls = outer.Decls
		}
		return slices.ContainsFunc(decls, func(decl ast.Decl) bool {
			field, ok := decl.(*ast.Field)
			if ok {
				name, isIdent, _ := ast.LabelName(field.Label)
				ok = isIdent && name == x.Name
			}
			return ok
		})
	})
}

func (s *scanner) refuseHiding(x *ast.Ident, value string) {
	s.refuse(x.Pos(), "%[1]s here refers to the field %[1]s that is being defined, which hides any outer %[1]s; "+
		"quote the label, so that it hides nothing: %[1]q: %[2]s", x.Name, value)
}

func holdsStruct(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.StructLit, *ast.ListLit:
		return true
	case *ast.ParenExpr:
		return holdsStruct(x.X)
	case *ast.BinaryExpr:
		return (x.Op == token.AND || x.Op == token.OR) && (holdsStruct(x.X) || holdsStruct(x.Y))
	}
	return false
}
