package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/policy/internal/reads"
)

// evaluate unifies the policy with the document, in a context of its own so that nothing accumulates.
func evaluate(file *ast.File, document any, traced *reads.Traced) cue.Value {
	skipUndecided(file, traced.Undecided)
	hoistLoops(file)
	file.Decls = append(file.Decls, literalOf(document, documentShape, traced.Root).(*ast.StructLit).Elts...)
	// With structure sharing, an error that is reached through two references interpolates as "".
	return cuecontext.New(cuecontext.CUE_DEBUG("sharing=0")).BuildFile(file)
}

// skipUndecided guards each clause that meets a hidden value. Otherwise CUE would abandon
// the whole loop there, and miss a violation in another change.
func skipUndecided(file *ast.File, undecided map[ast.Clause]bool) {
	ast.Walk(file, nil, func(node ast.Node) {
		comprehension, ok := node.(*ast.Comprehension)
		if !ok {
			return
		}
		var clauses []ast.Clause
		for _, clause := range comprehension.Clauses {
			if undecided[clause] {
				operand := &ast.ParenExpr{X: operandOf(clause)}
				exists := ast.NewBinExpr(token.NEQ, operand, &ast.BottomLit{})
				clauses = append(clauses, &ast.IfClause{Condition: exists})
			}
			clauses = append(clauses, clause)
		}
		comprehension.Clauses = clauses
	})
}

func operandOf(clause ast.Clause) ast.Expr {
	if loop, ok := clause.(*ast.ForClause); ok {
		return loop.Source
	}
	return clause.(*ast.IfClause).Condition
}

// literalOf writes decoded JSON as CUE. A hidden value that the policy uses becomes _, so that nothing
// follows from it. Maps are closed, so that a constraint on a key that is not there fails.
func literalOf(data any, shape *reads.Shape, place *reads.Place) ast.Expr {
	if place.Blank() {
		return ast.NewIdent("_")
	}
	switch data := data.(type) {
	case map[string]any:
		members := &ast.StructLit{}
		for _, name := range slices.Sorted(maps.Keys(data)) {
			value := literalOf(data[name], shape.Member(name), place.Field(name))
			members.Elts = append(members.Elts, &ast.Field{Label: ast.NewString(name), Value: value})
		}
		if shape != nil && shape.Fields != nil {
			return members
		}
		return ast.NewCall(ast.NewIdent("__close"), members)
	case []any:
		elements := make([]ast.Expr, len(data))
		for i, element := range data {
			elements[i] = literalOf(element, shape.Member(""), place.Item(i))
		}
		return ast.NewList(elements...)
	case string:
		return ast.NewString(data)
	case bool:
		return ast.NewBool(data)
	case json.Number:
		return numberLiteral(string(data))
	default:
		return ast.NewNull()
	}
}

func numberLiteral(digits string) ast.Expr {
	if positive, ok := strings.CutPrefix(digits, "-"); ok {
		return &ast.UnaryExpr{Op: token.SUB, X: numberLiteral(positive)}
	}
	if strings.ContainsAny(digits, ".eE") {
		return ast.NewLit(token.FLOAT, digits)
	}
	return ast.NewLit(token.INT, digits)
}
