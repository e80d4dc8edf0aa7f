package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// overlay is a body with another laid over it. An argument of the upper replaces that of the lower, and its blocks
// of one type replace all the lower's of that type. Only lifecycle blocks are merged, argument by argument.
type overlay struct{ lower, upper hcl.Body }

func (o overlay) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	lower, lowerDiags := o.lower.Content(schema)
	upper, upperDiags := o.upper.Content(schema)
	return mergeContent(lower, upper), append(lowerDiags, upperDiags...)
}

func (o overlay) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	lower, lowerRest, lowerDiags := o.lower.PartialContent(schema)
	upper, upperRest, upperDiags := o.upper.PartialContent(schema)
	return mergeContent(lower, upper), overlay{lowerRest, upperRest}, append(lowerDiags, upperDiags...)
}

func (o overlay) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	lower, lowerDiags := o.lower.JustAttributes()
	upper, upperDiags := o.upper.JustAttributes()
	return mergeAttributes(lower, upper), append(lowerDiags, upperDiags...)
}

func (o overlay) MissingItemRange() hcl.Range { return o.lower.MissingItemRange() }

func mergeAttributes(lower, upper hcl.Attributes) hcl.Attributes {
	merged := hcl.Attributes{}
	maps.Copy(merged, lower)
	maps.Copy(merged, upper)
	return merged
}

func mergeContent(lower, upper *hcl.BodyContent) *hcl.BodyContent {
	merged := &hcl.BodyContent{
		Attributes:       mergeAttributes(lower.Attributes, upper.Attributes),
		Blocks:           slices.Clone(upper.Blocks),
		MissingItemRange: lower.MissingItemRange,
	}
	for _, block := range lower.Blocks {
		over := slices.IndexFunc(upper.Blocks, func(b *hcl.Block) bool { return typeMadeBy(b) == typeMadeBy(block) })
		switch {
		case over < 0:
			merged.Blocks = append(merged.Blocks, block)
		case block.Type == "lifecycle":
			both := *block
			both.Body = overlay{block.Body, upper.Blocks[over].Body}
			merged.Blocks[over] = &both
		}
	}
	return merged
}

// typeMadeBy returns the type of a block, or of those that a dynamic block makes.
func typeMadeBy(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}

// overridden returns a declaration as an override file leaves it.
func (d *decoder) overridden(base, over *item) *item {
	if over.local != nil {
		return over
	}
	upper := over.syntax()
	content, _ := d.partial(upper.Body, schemaOf("depends_on"))
	if dependsOn := content.Attributes["depends_on"]; dependsOn != nil {
		d.fail(dependsOn.NameRange, "Unsupported override", "depends_on may not be overridden")
	}
	block := *base.syntax()
	block.Body = overlay{block.Body, upper.Body}
	overrides := append(slices.Clone(base.overrides), over.place.Filename)
	return &item{key: base.key, kind: base.kind, place: base.place, block: &block, overrides: overrides}
}
