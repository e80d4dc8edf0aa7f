package builtin

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

// tfvarsFunctions returns the functions of provider::terraform.
func tfvarsFunctions() map[string]*serve.Function {
	unary := func(name string, from, to cty.Type, call func(cty.Value) (cty.Value, error)) *serve.Function {
		return &serve.Function{
			Signature: &schema.Function{Parameters: []schema.Parameter{{Name: name, Type: from}}, Result: to},
			Call:      func(args []cty.Value) (cty.Value, error) { return call(args[0]) },
		}
	}
	return map[string]*serve.Function{
		"decode_tfvars": unary("content", cty.String, cty.DynamicPseudoType, decodeTfvars),
		"encode_tfvars": unary("input", cty.DynamicPseudoType, cty.String, encodeTfvars),
		"encode_expr":   unary("expr", cty.DynamicPseudoType, cty.String, encodeExpr),
	}
}

func decodeTfvars(content cty.Value) (cty.Value, error) {
	file, problems := hclsyntax.ParseConfig([]byte(content.AsString()), "content", hcl.InitialPos)
	if problems.HasErrors() {
		return cty.NilVal, problems
	}
	attributes, problems := file.Body.JustAttributes()
	if problems.HasErrors() {
		return cty.NilVal, problems
	}
	variables := map[string]cty.Value{}
	for name, attribute := range attributes {
		variables[name], problems = attribute.Expr.Value(nil)
		if problems.HasErrors() {
			return cty.NilVal, problems
		}
	}
	return cty.ObjectVal(variables), nil
}

func encodeTfvars(input cty.Value) (cty.Value, error) {
	if !input.Type().IsObjectType() && !input.Type().IsMapType() {
		return cty.NilVal, errors.New("the input must be an object, with an attribute for each variable")
	}
	file := hclwrite.NewEmptyFile()
	for name, value := range input.Elements() {
		if !hclsyntax.ValidIdentifier(name.AsString()) {
			return cty.NilVal, fmt.Errorf("%q cannot be the name of a variable", name.AsString())
		}
		file.Body().SetAttributeValue(name.AsString(), value)
	}
	return cty.StringVal(string(file.Bytes())), nil
}

func encodeExpr(value cty.Value) (cty.Value, error) {
	return cty.StringVal(string(hclwrite.Format(hclwrite.TokensForValue(value).Bytes()))), nil
}
