package term

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Native returns an expression in HCL's own syntax. One from a JSON file is translated: each string is a template.
func Native(e hcl.Expression) hclsyntax.Expression {
	if native, isNative := e.(hclsyntax.Expression); isNative {
		return native
	}
	at := e.Range()
	if elements, diags := hcl.ExprList(e); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
		for _, element := range elements {
			tuple.Exprs = append(tuple.Exprs, Native(element))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(e); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
		for _, pair := range pairs {
			item := hclsyntax.ObjectConsItem{KeyExpr: Native(pair.Key), ValueExpr: Native(pair.Value)}
			object.Items = append(object.Items, item)
		}
		return object
	}
	literal, diags := e.Value(nil)
	if diags.HasErrors() {
		return Failing(at, diags)
	}
	if literal.Type() != cty.String || literal.IsNull() {
		return &hclsyntax.LiteralValueExpr{Val: literal, SrcRange: at}
	}
	afterQuote := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
	template, diags := hclsyntax.ParseTemplate([]byte(literal.AsString()), at.Filename, afterQuote)
	if diags.HasErrors() {
		return Failing(at, diags)
	}
	return template
}

// Failing returns an expression that has only mistakes to give.
func Failing(at hcl.Range, diags hcl.Diagnostics) hclsyntax.Expression {
	return &hclsyntax.ExprSyntaxError{Placeholder: cty.DynamicVal, ParseDiags: diags, SrcRange: at}
}
