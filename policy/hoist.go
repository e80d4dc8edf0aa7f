package policy

import (
	"slices"

	"cuelang.org/go/cue/ast"
)

// hoistedField holds the results of the loops that hoistLoops moved. No policy can name it.
const hoistedField = "requirements"

// hoistLoops makes the loops that only deny or require approval yield a list, with an element for each
// round: CUE takes quadratic time to merge thousands of rounds into one struct. It leaves alone
// a policy that mentions require_approval anywhere else, since that could tell the difference.
func hoistLoops(file *ast.File) {
	var loops []ast.Expr
	var rest []ast.Decl
	for _, decl := range file.Decls {
		if loop, ok := decl.(*ast.Comprehension); ok && onlyDeniesOrAsks(loop) {
			loops = append(loops, loop)
		} else if mentions(decl, requireApprovalField) {
			return
		} else {
			rest = append(rest, decl)
		}
	}
	rest = append(rest, &ast.Field{Label: ast.NewString(hoistedField), Value: ast.NewList(loops...)})
	file.Decls = rest
}

// onlyDeniesOrAsks reports whether a declaration does nothing but call error or set require_approval.
func onlyDeniesOrAsks(decl ast.Decl) bool {
	switch decl := decl.(type) {
	case *ast.Comprehension:
		body, ok := decl.Value.(*ast.StructLit)
		doesMore := func(inner ast.Decl) bool { return !onlyDeniesOrAsks(inner) }
		readsAnswer := func(clause ast.Clause) bool { return mentions(clause, requireApprovalField) }
		return ok && !slices.ContainsFunc(body.Elts, doesMore) && !slices.ContainsFunc(decl.Clauses, readsAnswer)
	case *ast.Field:
		return fieldNamed(decl, requireApprovalField) != nil && !mentions(decl.Value, requireApprovalField)
	case *ast.EmbedDecl:
		call, ok := decl.Expr.(*ast.CallExpr)
		return ok && mentions(call.Fun, "error") && !mentions(call, requireApprovalField)
	default:
		return false
	}
}

func mentions(root ast.Node, name string) (found bool) {
	ast.Walk(root, func(node ast.Node) bool {
		ident, ok := node.(*ast.Ident)
		found = found || (ok && ident.Name == name) || fieldNamed(node, name) != nil
		return !found
	}, nil)
	return found
}
