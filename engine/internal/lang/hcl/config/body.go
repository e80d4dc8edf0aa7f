package config

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Body is the part of a block that only its provider's schema gives a meaning.
type Body struct {
	// written is dropped once Arguments has read it, if it can be had again from origin.
	written hcl.Body
	origin  *item
	at      hcl.Range

	// The rest caches Arguments.
	schema    *schema.Block
	arguments []*Argument
	problems  hcl.Diagnostics
}

// Argument is one argument, or all the nested blocks of one type.
type Argument struct {
	Name  string
	Range hcl.Range
	Value *term.Expr
}

// Arguments returns what the body sets, sorted by name. The value of an argument has its attribute's type.
// That of nested blocks is a tuple or an object of objects, which have only what the blocks set.
func (b *Body) Arguments(block *schema.Block) ([]*Argument, hcl.Diagnostics) {
	if b.schema == block {
		return b.arguments, b.problems
	}
	d := &decoder{}
	b.arguments = nil
	for _, f := range d.fields(b.syntax(), b.at, block) {
		b.arguments = append(b.arguments, &Argument{Name: f.name, Range: f.value.Range(), Value: term.NewExpr(f.value)})
	}
	b.schema = block
	b.problems = d.problems
	if b.origin != nil {
		b.written = nil
	}
	return b.arguments, b.problems
}

func (b *Body) syntax() hcl.Body {
	if b.written != nil {
		return b.written
	}
	return new(decoder).decode(b.origin).(*Resource).Body.written
}

type field struct {
	name  string
	value hclsyntax.Expression
}

// fields reads a body against a schema.
func (d *decoder) fields(body hcl.Body, at hcl.Range, block *schema.Block) []field {
	nested, bodySchema := layoutOf(body, block)
	content, misspelt := body.Content(bodySchema)
	d.note(misspelt)
	var fields []field
	for name, attribute := range content.Attributes {
		fields = append(fields, field{name, typed(name, term.Native(attribute.Expr), block.Attributes[name])})
	}
	sources := map[string][]hclsyntax.Expression{}
	for _, inner := range content.Blocks {
		name := typeMadeBy(inner)
		if nested[name] == nil {
			d.fail(inner.LabelRanges[0], "Unsupported block type", "blocks of type %q are not expected here", name)
			continue
		}
		sources[name] = append(sources[name], d.blocksMadeBy(inner, nested[name]))
	}
	for name, list := range sources {
		collection := blockCollection{name, nested[name].Nesting, block.Attributes[name] != nil}
		fields = append(fields, field{name, collection.of(list)})
	}
	for name, attribute := range block.Attributes {
		// A misspelt argument is most likely this one.
		if attribute.Required && content.Attributes[name] == nil && sources[name] == nil && !misspelt.HasErrors() {
			d.note(missingArgument(at, name))
		}
	}
	slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.name, b.name) })
	return fields
}

// layoutOf says which names of a schema a body has as blocks, and which as arguments.
func layoutOf(body hcl.Body, block *schema.Block) (map[string]*schema.Nested, *hcl.BodySchema) {
	nested := map[string]*schema.Nested{}
	bodySchema := &hcl.BodySchema{Attributes: make([]hcl.AttributeSchema, 0, len(block.Attributes))}
	var written map[string]bool
	for name, attribute := range block.Attributes {
		t := attribute.Type
		mayBeBlocks := attribute.Nested == nil && (t.IsListType() || t.IsSetType()) && t.ElementType().IsObjectType()
		if mayBeBlocks && written == nil {
			written = map[string]bool{}
			findBlocks(body, written)
		}
		if mayBeBlocks && written[name] {
			nested[name] = asBlocks(t)
		} else {
			bodySchema.Attributes = append(bodySchema.Attributes, hcl.AttributeSchema{Name: name})
		}
	}
	for name, inner := range block.Blocks {
		nested[name] = inner
	}
	for name, inner := range nested {
		header := hcl.BlockHeaderSchema{Type: name}
		if inner.Nesting == schema.Map {
			header.LabelNames = []string{"key"}
		}
		bodySchema.Blocks = append(bodySchema.Blocks, header)
	}
	if block.Attributes["dynamic"] == nil && nested["dynamic"] == nil {
		bodySchema.Blocks = append(bodySchema.Blocks, dynamicHeader.Blocks...)
	}
	return nested, bodySchema
}

var dynamicHeader = schemaOf("dynamic*{}")

// findBlocks notes the types of the blocks in a body. In JSON, only dynamic blocks differ from arguments.
func findBlocks(body hcl.Body, found map[string]bool) {
	switch body := body.(type) {
	case overlay:
		findBlocks(body.lower, found)
		findBlocks(body.upper, found)
	case *hclsyntax.Body:
		for _, block := range body.Blocks {
			found[typeMadeBy(block.AsHCLBlock())] = true
		}
	default:
		content, _, _ := body.PartialContent(dynamicHeader)
		for _, block := range content.Blocks {
			found[typeMadeBy(block)] = true
		}
	}
}

// asBlocks describes a list or set of objects as nested blocks, which is how the ingress of an
// aws_security_group is mostly written.
func asBlocks(t cty.Type) *schema.Nested {
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for name, attributeType := range t.ElementType().AttributeTypes() {
		block.Attributes[name] = &schema.Attribute{Type: attributeType, Optional: true}
	}
	return &schema.Nested{Nesting: schema.List, Block: block}
}
