package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
)

// Local is one local value.
type Local struct {
	Header
	Value *term.Expr
}

// Variable is a variable block.
type Variable struct {
	Header
	// Conversion lacks the Range, which is that of the value given.
	Conversion term.Conversion
	// Default is cty.NilVal if the variable is required.
	Default cty.Value
	// TakesText says that -var and the environment give its value as it is, and not as an expression.
	TakesText   bool
	Validations []Condition
	Description string
}

var (
	variableSchema = schemaOf(
		"description", "default", "type", "sensitive", "nullable", "ephemeral", "deprecated", "validation{}")
	// reservedVariables could not be set by a module block.
	reservedVariables = []string{
		"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider", "_",
	}
)

func (d *decoder) variable(header Header, block *hcl.Block) *Variable {
	content := d.content(block.Body, variableSchema)
	v := &Variable{Header: header, TakesText: true, Validations: d.conditions(content, "validation")}
	if slices.Contains(reservedVariables, v.Name) {
		d.fail(block.LabelRanges[0], "Invalid variable name", "%q has a meaning of its own in a module block", v.Name)
	}
	v.Description = d.text(content, "description")
	d.text(content, "deprecated")
	v.Conversion = term.Conversion{
		Type:      cty.DynamicPseudoType,
		NotNull:   !d.flag(content, "nullable", true),
		Sensitive: d.flag(content, "sensitive", false),
		Ephemeral: d.flag(content, "ephemeral", false),
		Subject:   "var." + v.Name,
	}
	v.Conversion.Stored = !v.Conversion.Ephemeral
	if typ := content.Attributes["type"]; typ != nil {
		v.Conversion.Type, v.Conversion.Defaults = d.typeOf(typ.Expr)
		v.TakesText = v.Conversion.Type.IsPrimitiveType()
	}
	written := content.Attributes["default"]
	if written == nil {
		return v
	}
	conversion := v.Conversion
	conversion.Range = written.Expr.Range()
	conversion.Subject = "the default of " + conversion.Subject
	given, diags := written.Expr.Value(nil)
	d.note(diags)
	v.Default, diags = conversion.Apply(given)
	d.note(diags)
	if v.Conversion.NotNull {
		v.Conversion.IfNull = v.Default
	}
	return v
}

func (d *decoder) typeOf(written hcl.Expression) (cty.Type, *typeexpr.Defaults) {
	if _, isQuoted := written.(*hclsyntax.TemplateExpr); isQuoted {
		d.fail(written.Range(), "Invalid quoted type", "write the type without quotes, as in list(string)")
		return cty.DynamicPseudoType, nil
	}
	switch hcl.ExprAsKeyword(written) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil
	}
	t, defaults, diags := typeexpr.TypeConstraintWithDefaults(written)
	d.note(diags)
	if diags.HasErrors() {
		return cty.DynamicPseudoType, nil
	}
	return t, defaults
}

// Output is an output block.
type Output struct {
	Header
	Value                *term.Expr
	Description          string
	Sensitive, Ephemeral bool
	DependsOn            []*term.Expr
	Preconditions        []Condition
}

var outputSchema = schemaOf(
	"description", "value", "sensitive", "ephemeral", "deprecated", "depends_on", "precondition{}")

func (d *decoder) output(header Header, block *hcl.Block) *Output {
	content := d.content(block.Body, outputSchema)
	d.require(block, content, "value")
	d.text(content, "deprecated")
	return &Output{
		Header:        header,
		Value:         expr(content, "value"),
		Description:   d.text(content, "description"),
		Sensitive:     d.flag(content, "sensitive", false),
		Ephemeral:     d.flag(content, "ephemeral", false),
		DependsOn:     d.dependsOn(content),
		Preconditions: d.conditions(content, "precondition"),
	}
}

// Condition is a validation, precondition, postcondition or assert block.
type Condition struct {
	// Kind is the type of the block.
	Kind          string
	Test, Message *term.Expr
}

var conditionSchema = schemaOf("condition", "error_message")

func (d *decoder) conditions(content *hcl.BodyContent, kind string) []Condition {
	var conditions []Condition
	for _, block := range content.Blocks.OfType(kind) {
		inner := d.content(block.Body, conditionSchema)
		if !d.require(block, inner, "condition", "error_message") {
			continue
		}
		condition := Condition{Kind: kind, Test: expr(inner, "condition"), Message: expr(inner, "error_message")}
		if len(condition.Test.Syntax().Variables()) == 0 {
			d.fail(condition.Test.Range(), "Invalid "+kind+" expression",
				"the condition must refer to something else in the configuration, or it would check nothing")
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// Check is a check block.
type Check struct {
	Header
	// Data is the data source that only this check can read, or nil.
	Data    *Resource
	Asserts []Condition
}

var checkSchema = schemaOf("data**{}", "assert{}")

func (d *decoder) check(header Header, block *hcl.Block) *Check {
	content := d.content(block.Body, checkSchema)
	c := &Check{Header: header, Asserts: d.conditions(content, "assert")}
	if len(content.Blocks.OfType("assert")) == 0 {
		d.fail(header.Range, "Zero assert blocks", "a check block must have at least one")
	}
	data := d.single(content, "data")
	if data == nil {
		return c
	}
	c.Data = d.decode(&item{key: keyOf(data), block: data}).(*Resource)
	c.Data.Check = c.Name
	if c.Data.Repetition != (Repetition{}) {
		d.fail(data.DefRange, "Invalid data block in a check", "it may not have count, for_each or enabled")
	}
	return c
}
