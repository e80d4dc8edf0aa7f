package config

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// This file turns nested blocks into expressions, so that they are bound and evaluated like any argument.

type evaluation = func(*hcl.EvalContext, []hclsyntax.Expression) (cty.Value, hcl.Diagnostics)

func custom(name string, at hcl.Range, evaluate evaluation, args ...hclsyntax.Expression) *term.Custom {
	c := &term.Custom{Name: name, Args: args, Evaluate: evaluate}
	c.SrcRange = at
	return c
}

func literal(text string, at hcl.Range) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: cty.StringVal(text), SrcRange: at}
}

// typed converts the value of an argument to its attribute's type.
func typed(name string, value hclsyntax.Expression, attribute *schema.Attribute) hclsyntax.Expression {
	want := constraintOf(attribute)
	if isLiteralOf(want, value) {
		return value
	}
	at := value.Range()
	evaluate := func(ctx *hcl.EvalContext, args []hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
		v, diags := args[0].Value(ctx)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		converted, err := convert.Convert(v, want)
		if err == nil {
			return converted, nil
		}
		reason := term.Explain(err)
		if values.Marked(v) {
			reason = want.FriendlyNameForConstraint() + " required" // The error may name a key.
		}
		detail := fmt.Sprintf("inappropriate value for %q: %s", name, reason)
		return cty.DynamicVal, term.Mistake(at, "Incorrect attribute value type", detail)
	}
	return custom("typed", at, evaluate, value)
}

func isLiteralOf(want cty.Type, e hclsyntax.Expression) bool {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return want.IsPrimitiveType() && e.Val.Type().Equals(want)
	case *hclsyntax.TemplateExpr:
		return e.IsStringLiteral() && isLiteralOf(want, e.Parts[0])
	}
	return false
}

// constraintOf returns an attribute's type, in which the nested attributes that are not required may be left out.
func constraintOf(attribute *schema.Attribute) cty.Type {
	if attribute.Nested == nil {
		return attribute.Type
	}
	types := map[string]cty.Type{}
	var optional []string
	for name, inner := range attribute.Nested.Block.Attributes {
		types[name] = constraintOf(inner)
		if !inner.Required {
			optional = append(optional, name)
		}
	}
	object := cty.ObjectWithOptionalAttrs(types, optional)
	switch attribute.Nested.Nesting {
	case schema.List:
		return cty.List(object)
	case schema.Set:
		return cty.Set(object)
	case schema.Map:
		return cty.Map(object)
	}
	return object
}

// blocksMadeBy returns an expression for a tuple of what a block makes: itself, or any number if it is dynamic.
// Each element is a pair of a label and an object.
func (d *decoder) blocksMadeBy(block *hcl.Block, nested *schema.Nested) hclsyntax.Expression {
	if block.Type != typeMadeBy(block) {
		return d.dynamic(block, nested)
	}
	label := ""
	if len(block.Labels) > 0 {
		label = block.Labels[0]
	}
	pair := d.labelled(literal(label, block.DefRange), block, nested)
	return &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{pair}, SrcRange: block.DefRange}
}

func (d *decoder) labelled(label hclsyntax.Expression, block *hcl.Block, nested *schema.Nested) hclsyntax.Expression {
	at := block.DefRange
	object := &hclsyntax.ObjectConsExpr{SrcRange: at}
	for _, f := range d.fields(block.Body, at, nested.Block) {
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: literal(f.name, at), ValueExpr: f.value})
	}
	return &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{label, object}, SrcRange: at}
}

var (
	dynamicSchema         = schemaOf("for_each", "iterator", "content{}")
	labelledDynamicSchema = schemaOf("for_each", "iterator", "labels", "content{}")
)

func (d *decoder) dynamic(block *hcl.Block, nested *schema.Nested) hclsyntax.Expression {
	at := block.DefRange
	bodySchema := dynamicSchema
	if nested.Nesting == schema.Map {
		bodySchema = labelledDynamicSchema
	}
	content := d.content(block.Body, bodySchema)
	template := d.single(content, "content")
	if template == nil {
		d.fail(at, "Missing dynamic content block", "a dynamic block must have a content block")
	}
	if !d.require(block, content, "for_each") || template == nil {
		return term.Failing(at, nil)
	}
	iterator := block.Labels[0]
	if written := content.Attributes["iterator"]; written != nil {
		iterator = hcl.ExprAsKeyword(written.Expr)
		if iterator == "" {
			d.fail(written.Expr.Range(), "Invalid dynamic iterator name", "it must be a single name")
		}
	}
	label := literal("", at)
	if labels := d.list(content, "labels"); len(labels) == 1 {
		label = term.Native(labels[0])
	} else if nested.Nesting == schema.Map {
		d.fail(at, "Invalid dynamic block labels", "blocks of type %q have one label", block.Labels[0])
	}
	forEach := term.Native(content.Attributes["for_each"].Expr)
	loop := custom("dynamic", at, repeat(iterator), forEach, d.labelled(label, template, nested))
	loop.Iterator = iterator
	return loop
}

// repeat evaluates its second argument for each element of its first.
func repeat(iterator string) evaluation {
	return func(ctx *hcl.EvalContext, args []hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
		marked, diags := args[0].Value(ctx)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		collection, marks := marked.Unmark()
		if collection.IsNull() || (!collection.CanIterateElements() && collection.Type() != cty.DynamicPseudoType) {
			have := "null"
			if !collection.IsNull() {
				have = "a " + collection.Type().FriendlyName()
			}
			detail := "it must be a collection, and is " + have
			return cty.DynamicVal, term.Mistake(args[0].Range(), "Invalid dynamic for_each value", detail)
		}
		if !collection.IsKnown() {
			return cty.DynamicVal.WithMarks(marks), nil
		}
		var blocks []cty.Value
		for key, value := range collection.Elements() {
			turn := ctx.NewChild()
			turn.Variables = map[string]cty.Value{iterator: cty.ObjectVal(map[string]cty.Value{
				"key": key.WithMarks(marks), "value": value.WithMarks(marks),
			})}
			block, diags := args[1].Value(turn)
			if diags.HasErrors() {
				return cty.DynamicVal, diags
			}
			blocks = append(blocks, block.WithMarks(marks))
		}
		return cty.TupleVal(blocks), nil
	}
}

// blockCollection puts together all the blocks of one type.
type blockCollection struct {
	name    string
	nesting schema.Nesting
	// isAttribute says that the blocks stand for an attribute, which none of them leaves unset.
	isAttribute bool
}

func (c blockCollection) of(sources []hclsyntax.Expression) hclsyntax.Expression {
	return custom("blocks", sources[0].Range(), c.evaluate, sources...)
}

func (c blockCollection) evaluate(ctx *hcl.EvalContext, sources []hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	var labels, objects, unknown []cty.Value
	var problems hcl.Diagnostics
	for _, source := range sources {
		blocks, diags := source.Value(ctx)
		problems = append(problems, diags...)
		if !blocks.IsKnown() || diags.HasErrors() {
			unknown = append(unknown, blocks)
			continue
		}
		for _, pair := range blocks.Elements() {
			labels = append(labels, pair.Index(cty.Zero))
			objects = append(objects, pair.Index(cty.NumberIntVal(1)))
		}
	}
	at := sources[0].Range()
	switch isSingle := c.nesting == schema.Single || c.nesting == schema.Group; {
	case len(unknown) > 0:
		return cty.DynamicVal.WithSameMarks(unknown...), problems
	case len(objects) == 0 && (isSingle || c.isAttribute):
		return cty.NullVal(cty.DynamicPseudoType), nil
	case isSingle && len(objects) > 1:
		return cty.DynamicVal, term.Mistake(at, "Duplicate "+c.name+" block", "only one is allowed")
	case isSingle:
		return objects[0], nil
	case c.nesting == schema.Map:
		return c.byLabel(labels, objects, at)
	}
	return cty.TupleVal(objects), nil
}

func (c blockCollection) byLabel(labels, objects []cty.Value, at hcl.Range) (cty.Value, hcl.Diagnostics) {
	keyed := map[string]cty.Value{}
	for i, written := range labels {
		label, err := convert.Convert(written, cty.String)
		if err != nil || label.IsMarked() || label.IsNull() {
			return cty.DynamicVal, term.Mistake(at, "Invalid dynamic block label", "it must be a string, and no secret")
		}
		if !label.IsKnown() {
			return cty.DynamicVal, nil
		}
		if _, taken := keyed[label.AsString()]; taken {
			return cty.DynamicVal, term.Mistake(at, "Duplicate "+c.name+" block", "two have the same label")
		}
		keyed[label.AsString()] = objects[i]
	}
	return cty.ObjectVal(keyed), nil
}
