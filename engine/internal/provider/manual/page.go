package manual

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Some types nest thousands of attributes. A page goes only as deep as these bounds allow.
const (
	maxAttributes    = 200
	maxSkeletonBytes = 6 << 10
)

// Page documents one type.
type Page struct {
	Listing
	Version string `json:"version"`
	// Import is the import path of the provider's package.
	Import string `json:"import"`
	// Declaration is the import and the provider instance that Skeleton needs, once in a root.
	Declaration string `json:"declaration"`
	// Skeleton is source that validates once the types in it are replaced by values.
	Skeleton string `json:"skeleton,omitempty"`
	// Attributes has the required ones first, and each nested one after its parent.
	Attributes []Attribute `json:"attributes"`
}

// Attribute documents an attribute, a nested block or a function's parameter.
type Attribute struct {
	// Name is a dotted path for what is nested.
	Name string `json:"name"`
	// Type is spelt in the root's language, such as [...string].
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	Optional    bool   `json:"optional,omitempty"`
	// Computed without Optional means that it can be read but not set.
	Computed   bool `json:"computed,omitempty"`
	Sensitive  bool `json:"sensitive,omitempty"`
	WriteOnly  bool `json:"write_only,omitempty"`
	Deprecated bool `json:"deprecated,omitempty"`
	// More is the name to look up for the attributes within, when they were too many to list.
	More string `json:"more,omitempty"`
}

// Lookup documents the type, or the nested block of a type, with that name.
func Lookup(syntax lang.Syntax, providers []Provider, name string, requiredOnly bool) (*Page, error) {
	e, within, err := find(providers, strings.TrimSpace(name))
	if err != nil {
		return nil, err
	}
	page := &Page{Listing: e.listing(), Version: e.provider.Version}
	page.Import, page.Declaration = syntax.Declaration(e.provider.Source)
	block := e.block()
	switch {
	case within != "":
		block, err = descend(block, e.name, within)
		if err != nil {
			return nil, err
		}
		page.Name = e.name + "." + within
		page.Description = block.Description
	case e.kind == kindFunction:
		page.Skeleton = e.skeleton(syntax, requiredOnly)
		page.Attributes = signature(syntax, e.provider.Schema.Functions[e.typ])
		return page, nil
	default:
		page.Skeleton = e.skeleton(syntax, requiredOnly)
	}
	page.Attributes = outline{syntax: syntax, name: page.Name, requiredOnly: requiredOnly}.fit(block)
	return page, nil
}

func (e entry) skeleton(syntax lang.Syntax, requiredOnly bool) string {
	text := syntax.Skeleton(e.provider.Source, e.provider.Schema, e.kind, e.typ, requiredOnly)
	if len(text) > maxSkeletonBytes && !requiredOnly {
		return e.skeleton(syntax, true)
	}
	return text
}

func nestedOf(block *schema.Block) map[string]*schema.Nested {
	nested := map[string]*schema.Nested{}
	maps.Copy(nested, block.Blocks)
	for name, attribute := range block.Attributes {
		if attribute.Nested != nil {
			nested[name] = attribute.Nested
		}
	}
	return nested
}

func descend(block *schema.Block, at, within string) (*schema.Block, error) {
	for name := range strings.SplitSeq(within, ".") {
		nested := nestedOf(block)
		if nested[name] == nil {
			return nil, notFound(at+" has no nested block", name, slices.Collect(maps.Keys(nested)),
				"Look up "+at+" to see what it has.")
		}
		block = nested[name].Block
		at += "." + name
	}
	return block, nil
}

func signature(syntax lang.Syntax, f *schema.Function) []Attribute {
	var rows []Attribute
	parameter := func(position string, p schema.Parameter, required bool) {
		rows = append(rows, Attribute{
			Name: "args[" + position + "]", Type: syntax.TypeName(p.Type), Required: required, Optional: !required,
			Description: strings.TrimSuffix(p.Name+": "+p.Description, ": "),
		})
	}
	for i, p := range f.Parameters {
		parameter(fmt.Sprint(i), p, true)
	}
	if f.Variadic != nil {
		parameter(fmt.Sprint(len(f.Parameters), ":"), *f.Variadic, false)
	}
	return append(rows, Attribute{Name: "result", Type: syntax.TypeName(f.Result), Computed: true})
}

// outline lists the attributes of the block that has that name.
type outline struct {
	syntax       lang.Syntax
	name         string
	requiredOnly bool
}

// fit lists as many whole levels of nesting as there is room for, and at least one.
func (o outline) fit(block *schema.Block) []Attribute {
	rows := o.list(block, "", 0)
	for depth := 1; slices.ContainsFunc(rows, func(row Attribute) bool { return row.More != "" }); depth++ {
		deeper := o.list(block, "", depth)
		if len(deeper) > maxAttributes {
			break
		}
		rows = deeper
	}
	return rows
}

func (o outline) list(block *schema.Block, prefix string, depth int) []Attribute {
	rows := []Attribute{}
	nested := nestedOf(block)
	for _, row := range level(o.syntax, block) {
		if o.requiredOnly && !row.Required {
			continue
		}
		inner := nested[row.Name]
		row.Name = prefix + row.Name
		if inner != nil && depth == 0 {
			row.More = o.name + "." + row.Name
		}
		rows = append(rows, row)
		if inner != nil && depth > 0 {
			rows = append(rows, o.list(inner.Block, row.Name+".", depth-1)...)
		}
	}
	return rows
}

// level lists a block's own attributes and blocks: required, then optional, then computed.
func level(syntax lang.Syntax, block *schema.Block) []Attribute {
	var rows []Attribute
	for name, a := range block.Attributes {
		row := Attribute{
			Name: name, Description: strings.TrimSpace(a.Description), Required: a.Required, Optional: a.Optional,
			Computed: a.Computed, Sensitive: a.Sensitive, WriteOnly: a.WriteOnly, Deprecated: a.Deprecated,
		}
		if a.Nested != nil {
			row.Type = syntax.NestedName(a.Nested.Nesting, false)
		} else {
			row.Type = syntax.TypeName(a.Type)
		}
		rows = append(rows, row)
	}
	for name, n := range block.Blocks {
		row := Attribute{
			Name: name, Type: syntax.NestedName(n.Nesting, n.MaxItems == 1),
			Description: strings.TrimSpace(n.Block.Description),
			Required:    n.MinItems > 0, Optional: n.MinItems == 0, Deprecated: n.Block.Deprecated,
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Attribute) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Name, b.Name))
	})
	return rows
}

func rank(a Attribute) int {
	switch {
	case a.Required:
		return 0
	case a.Optional:
		return 1
	}
	return 2
}
