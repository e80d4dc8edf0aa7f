package config

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Written is a body as its author wrote it, for showing. It lacks the dynamic blocks.
type Written struct {
	Arguments map[string]hclsyntax.Expression
	Blocks    []WrittenBlock
}

// WrittenBlock is a nested block. It has a label if its nesting is a map.
type WrittenBlock struct {
	Type, Label string
	Nested      *schema.Nested
	Body        *Body
}

// Written reads the body against a schema, and leaves out what does not fit.
func (b *Body) Written(block *schema.Block) Written {
	body := b.syntax()
	nested, bodySchema := layoutOf(body, block)
	content, _ := body.Content(bodySchema)
	written := Written{Arguments: map[string]hclsyntax.Expression{}}
	for name, attribute := range content.Attributes {
		written.Arguments[name] = term.Native(attribute.Expr)
	}
	for _, inner := range content.Blocks {
		if nested[inner.Type] == nil {
			continue
		}
		found := WrittenBlock{Type: inner.Type, Nested: nested[inner.Type], Body: &Body{written: inner.Body}}
		if len(inner.Labels) > 0 {
			found.Label = inner.Labels[0]
		}
		written.Blocks = append(written.Blocks, found)
	}
	return written
}
