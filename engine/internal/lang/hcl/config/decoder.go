package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
)

// decoder collects the problems of one block while its parts are read.
type decoder struct{ problems hcl.Diagnostics }

func (d *decoder) note(diags hcl.Diagnostics) { d.problems = append(d.problems, diags...) }

func (d *decoder) fail(at hcl.Range, summary, format string, args ...any) {
	d.note(term.Mistake(at, summary, fmt.Sprintf(format, args...)))
}

// schemaOf describes a body. A name that ends in braces is a block, with as many labels as it has stars:
// "count" is an argument, "lifecycle{}" a block, and "provisioner*{}" a block with one label.
func schemaOf(names ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range names {
		header, isBlock := strings.CutSuffix(name, "{}")
		if !isBlock {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
			continue
		}
		labels := slices.Repeat([]string{"name"}, strings.Count(header, "*"))
		block := hcl.BlockHeaderSchema{Type: strings.TrimRight(header, "*"), LabelNames: labels}
		schema.Blocks = append(schema.Blocks, block)
	}
	return schema
}

func (d *decoder) content(body hcl.Body, schema *hcl.BodySchema) *hcl.BodyContent {
	content, diags := body.Content(schema)
	d.note(diags)
	return content
}

func (d *decoder) partial(body hcl.Body, schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body) {
	content, rest, diags := body.PartialContent(schema)
	d.note(diags)
	return content, rest
}

// require reports whether all those arguments are set.
func (d *decoder) require(block *hcl.Block, content *hcl.BodyContent, names ...string) bool {
	complete := true
	for _, name := range names {
		if content.Attributes[name] == nil {
			d.note(missingArgument(block.DefRange, name))
			complete = false
		}
	}
	return complete
}

func missingArgument(at hcl.Range, name string) hcl.Diagnostics {
	return term.Mistake(at, "Missing required argument", fmt.Sprintf("the argument %q is required", name))
}

// single returns the only block of a type, or nil.
func (d *decoder) single(content *hcl.BodyContent, blockType string) *hcl.Block {
	blocks := content.Blocks.OfType(blockType)
	if len(blocks) == 0 {
		return nil
	}
	if len(blocks) > 1 {
		d.fail(blocks[1].DefRange, "Duplicate "+blockType+" block", "there is one at %s already", blocks[0].DefRange)
	}
	return blocks[0]
}

// expr returns nil for an argument that is not set.
func expr(content *hcl.BodyContent, name string) *term.Expr {
	if attribute := content.Attributes[name]; attribute != nil {
		return term.NewExpr(attribute.Expr)
	}
	return nil
}

// constant returns null for an argument that is not set, or is not a constant of that type.
func (d *decoder) constant(content *hcl.BodyContent, name string, t cty.Type) cty.Value {
	attribute := content.Attributes[name]
	if attribute == nil {
		return cty.NullVal(t)
	}
	v, diags := attribute.Expr.Value(nil)
	d.note(diags)
	if diags.HasErrors() {
		return cty.NullVal(t)
	}
	v, err := convert.Convert(v, t)
	if err != nil {
		d.fail(attribute.Expr.Range(), "Invalid value for "+name, "%v", err)
		return cty.NullVal(t)
	}
	return v
}

func (d *decoder) text(content *hcl.BodyContent, name string) string {
	if v := d.constant(content, name, cty.String); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

// optionalFlag returns nil for an argument that is not set.
func (d *decoder) optionalFlag(content *hcl.BodyContent, name string) *bool {
	if v := d.constant(content, name, cty.Bool); !v.IsNull() {
		return new(v.True())
	}
	return nil
}

func (d *decoder) flag(content *hcl.BodyContent, name string, otherwise bool) bool {
	return *cmp.Or(d.optionalFlag(content, name), &otherwise)
}

// list returns the elements of an argument that must be written as a list.
func (d *decoder) list(content *hcl.BodyContent, name string) []hcl.Expression {
	attribute := content.Attributes[name]
	if attribute == nil {
		return nil
	}
	elements, diags := hcl.ExprList(attribute.Expr)
	d.note(diags)
	return elements
}

func inOrder(attributes hcl.Attributes) []*hcl.Attribute {
	return slices.SortedFunc(maps.Values(attributes), func(a, b *hcl.Attribute) int {
		return cmp.Or(cmp.Compare(a.Range.Start.Byte, b.Range.Start.Byte), cmp.Compare(a.Name, b.Name))
	})
}
