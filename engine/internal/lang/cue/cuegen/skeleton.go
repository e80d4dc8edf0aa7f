package cuegen

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Skeleton returns a declaration of one type with its attributes' types in place of values,
// or "" if there is no such type. The kind is a schema.Kind, or "function".
func Skeleton[K ~string](source string, p *schema.Provider, kind K, typ string, requiredOnly bool) string {
	w := &writer{}
	instance := "$" + strings.TrimSuffix(PackageName(source), "_")
	family, isType := families[schema.Kind(kind)]
	t := p.Type(schema.Kind(kind), typ)
	function := p.Functions[typ]
	switch {
	case t != nil:
		w.open("example: %s.%s.%s & {", instance, family, label(typ))
		w.settable(t.Block, requiredOnly)
	case !isType && function != nil:
		w.open("example: %s.#Function.%s & {", instance, label(typ))
		w.open("args: [")
		for _, parameter := range function.Parameters {
			w.comment(parameter.Name)
			w.line("%s,", TypeOf(parameter.Type))
		}
		w.close("]")
	default:
		return ""
	}
	w.close("}")
	return w.String()
}

func (w *writer) settable(b *schema.Block, requiredOnly bool) {
	for _, name := range slices.Sorted(maps.Keys(b.Attributes)) {
		attribute := b.Attributes[name]
		switch {
		case !attribute.Required && (requiredOnly || !attribute.Optional):
		case attribute.Nested != nil:
			w.example(field(name, attribute.Required), attribute.Nested, requiredOnly)
		default:
			w.line("%s%s", field(name, attribute.Required), TypeOf(attribute.Type))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Blocks)) {
		if nested := b.Blocks[name]; nested.MinItems > 0 || !requiredOnly {
			w.example(field(name, nested.MinItems > 0), nested, requiredOnly)
		}
	}
}

func field(name string, required bool) string {
	if required {
		return label(name) + ": "
	}
	return label(name) + "?: "
}

func (w *writer) example(head string, n *schema.Nested, requiredOnly bool) {
	before, after := "{", "}"
	switch n.Nesting {
	case schema.List, schema.Set:
		before, after = "[{", "}]"
	case schema.Map:
		before = "key: {"
	case schema.Single, schema.Group:
	}
	w.open("%s%s", head, before)
	w.settable(n.Block, requiredOnly)
	for i := 1; i < n.MinItems && before == "[{"; i++ {
		w.depth--
		w.open("}, {")
		w.settable(n.Block, requiredOnly)
	}
	w.close(after)
}
