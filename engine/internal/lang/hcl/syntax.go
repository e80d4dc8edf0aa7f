package hcl

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// ParseAddress reads an address as OpenTofu spells it.
func (Language) ParseAddress(text string) (addr.Addr, error) { return addr.ParseTofu(text) }

// Declaration returns a provider's source, and the blocks that require and configure it.
func (Language) Declaration(provider string) (source, text string) {
	if provider == addr.TerraformProvider {
		return provider, ""
	}
	const blocks = "terraform {\n  required_providers {\n    %[1]s = { source = %[2]q }\n  }\n}\n\nprovider %[1]q {}\n"
	return provider, fmt.Sprintf(blocks, path.Base(provider), provider)
}

// Skeleton returns HCL that validates once the types in it are replaced by values.
func (Language) Skeleton(provider string, types *schema.Provider, kind, typ string, requiredOnly bool) string {
	w := &skeleton{requiredOnly: requiredOnly}
	if t := types.Type(schema.Kind(kind), typ); t != nil {
		fmt.Fprintf(w, "%s %q \"example\" {\n", kind, typ)
		w.settable(t.Block)
	} else if function := types.Functions[typ]; function != nil && kind == "function" {
		fmt.Fprintf(w, "locals {\nexample = provider::%s::%s(\n", path.Base(provider), typ)
		for _, parameter := range function.Parameters {
			fmt.Fprintf(w, "%s, # %s\n", typeName(parameter.Type), parameter.Name)
		}
		w.WriteString(")\n")
	} else {
		return ""
	}
	return string(hclwrite.Format([]byte(w.String() + "}\n")))
}

type skeleton struct {
	strings.Builder
	requiredOnly bool
}

func (w *skeleton) settable(b *schema.Block) {
	for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
		attribute := b.Attributes[name]
		// The legacy SDK calls every id optional, and lets none be set.
		isID := name == "id" && attribute.Computed
		switch {
		case !attribute.Required && (w.requiredOnly || !attribute.Optional || isID):
		case attribute.Nested != nil:
			w.nestedAttribute(name, attribute)
		default:
			fmt.Fprintf(w, "%s = %s%s\n", name, typeName(attribute.Type), remark(attribute.Required))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		nested := b.Blocks[name]
		if nested.MinItems == 0 && w.requiredOnly {
			continue
		}
		if nested.Nesting == schema.Map {
			name += ` "key"`
		}
		for range max(1, nested.MinItems) {
			fmt.Fprintf(w, "%s {%s\n", name, remark(nested.MinItems > 0))
			w.settable(nested.Block)
			w.WriteString("}\n")
		}
	}
}

func (w *skeleton) nestedAttribute(name string, attribute *schema.Attribute) {
	before, after := "{", "}"
	switch attribute.Nested.Nesting {
	case schema.List, schema.Set:
		before, after = "[{", "}]"
	case schema.Map:
		before, after = "{ key = {", "} }"
	case schema.Single, schema.Group:
	}
	fmt.Fprintf(w, "%s = %s%s\n", name, before, remark(attribute.Required))
	w.settable(attribute.Nested.Block)
	w.WriteString(after + "\n")
}

func remark(required bool) string {
	if required {
		return ""
	}
	return " # optional"
}

// TypeName spells a type as a variable's is written, such as list(string).
func (Language) TypeName(t cty.Type) string { return typeName(t) }

func typeName(t cty.Type) string { return typeexpr.TypeString(t) }

// NestedName spells an object, or a collection of objects.
func (Language) NestedName(nesting schema.Nesting, atMostOne bool) string {
	if nesting == schema.Single || nesting == schema.Group {
		return "object"
	}
	if atMostOne {
		return string(nesting) + "(object), at most one"
	}
	return string(nesting) + "(object)"
}
