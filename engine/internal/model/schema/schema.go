package schema

import (
	"sync"

	"github.com/zclconf/go-cty/cty"
)

// Kind is the family that a type belongs to within its provider.
type Kind string

// The families of types.
const (
	Resource  Kind = "resource"
	Data      Kind = "data"
	Ephemeral Kind = "ephemeral"
)

// Nesting says how the objects of a block or nested attribute are collected.
type Nesting string

// The nesting modes. Only blocks have Group.
const (
	Single Nesting = "single"
	Group  Nesting = "group"
	List   Nesting = "list"
	Set    Nesting = "set"
	Map    Nesting = "map"
)

// Type is a resource, data source or ephemeral resource type.
type Type struct {
	Version  int64     `json:"version,omitempty"`
	Block    *Block    `json:"block"`
	Identity *Identity `json:"identity,omitempty"`
}

// Identity describes the values that identify an object for its whole life.
type Identity struct {
	Version int64    `json:"version,omitempty"`
	Type    cty.Type `json:"type"`
}

// Block describes one object. It must not change once it is in use.
type Block struct {
	Attributes  map[string]*Attribute `json:"attributes,omitempty"`
	Blocks      map[string]*Nested    `json:"blocks,omitempty"`
	Description string                `json:"description,omitempty"`
	Deprecated  bool                  `json:"deprecated,omitempty"`

	once    sync.Once
	implied cty.Type // guarded by once

	secretsOnce          sync.Once
	sensitive, writeOnly bool // guarded by secretsOnce
}

// Attribute has either a Type or, under protocol 6, Nested attributes.
type Attribute struct {
	Type        cty.Type `json:"type,omitzero"`
	Nested      *Nested  `json:"nested,omitempty"`
	Description string   `json:"description,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Optional    bool     `json:"optional,omitempty"`
	Computed    bool     `json:"computed,omitempty"`
	Sensitive   bool     `json:"sensitive,omitempty"`
	WriteOnly   bool     `json:"write_only,omitempty"`
	Deprecated  bool     `json:"deprecated,omitempty"`
}

// Nested is a nested block, or the shape of a nested attribute.
type Nested struct {
	Nesting  Nesting `json:"nesting"`
	Block    *Block  `json:"block"`
	MinItems int     `json:"min_items,omitempty"`
	MaxItems int     `json:"max_items,omitempty"`
}

// Function is a provider function's signature.
type Function struct {
	Parameters  []Parameter `json:"parameters,omitempty"`
	Variadic    *Parameter  `json:"variadic,omitempty"`
	Result      cty.Type    `json:"result"`
	Description string      `json:"description,omitempty"`
}

// Parameter is one argument of a Function.
type Parameter struct {
	Name        string   `json:"name"`
	Type        cty.Type `json:"type"`
	AllowNull   bool     `json:"allow_null,omitempty"`
	Description string   `json:"description,omitempty"`
}

// ImpliedType returns the type of the block's values.
func (b *Block) ImpliedType() cty.Type {
	b.once.Do(func() {
		types := make(map[string]cty.Type, len(b.Attributes)+len(b.Blocks))
		for name, attribute := range b.Attributes {
			types[name] = attribute.ImpliedType()
		}
		for name, nested := range b.Blocks {
			types[name] = nested.BlockType()
		}
		b.implied = cty.Object(types)
	})
	return b.implied
}

// RequireNoAttribute makes the required attributes optional, at any depth. It is for a provider's own
// configuration, whose schema depends on the environment that it was asked in: Vault's address is required
// unless VAULT_ADDR is set. The provider says what is missing when it validates that configuration.
func (b *Block) RequireNoAttribute() {
	for _, attribute := range b.Attributes {
		attribute.Optional = attribute.Optional || attribute.Required
		attribute.Required = false
		if attribute.Nested != nil {
			attribute.Nested.Block.RequireNoAttribute()
		}
	}
	for _, nested := range b.Blocks {
		nested.Block.RequireNoAttribute()
	}
}

// Secrets reports whether the block has a sensitive attribute, and a write-only one, at any depth.
func (b *Block) Secrets() (sensitive, writeOnly bool) {
	b.secretsOnce.Do(func() {
		add := func(sensitive, writeOnly bool) {
			b.sensitive = b.sensitive || sensitive
			b.writeOnly = b.writeOnly || writeOnly
		}
		for _, attribute := range b.Attributes {
			add(attribute.Sensitive, attribute.WriteOnly)
			if attribute.Nested != nil {
				add(attribute.Nested.Block.Secrets())
			}
		}
		for _, nested := range b.Blocks {
			add(nested.Block.Secrets())
		}
	})
	return b.sensitive, b.writeOnly
}

// ImpliedType returns the type of the attribute's values.
func (a *Attribute) ImpliedType() cty.Type {
	if a.Nested != nil {
		return a.Nested.collectionType()
	}
	return a.Type
}

// BlockType returns the type of a nested block's values. The elements of a list
// or map block with dynamic attributes may differ in type, so such a block is dynamic too.
func (n *Nested) BlockType() cty.Type {
	if (n.Nesting == List || n.Nesting == Map) && n.Block.ImpliedType().HasDynamicTypes() {
		return cty.DynamicPseudoType
	}
	return n.collectionType()
}

func (n *Nested) collectionType() cty.Type {
	element := n.Block.ImpliedType()
	switch n.Nesting {
	case List:
		return cty.List(element)
	case Set:
		return cty.Set(element)
	case Map:
		return cty.Map(element)
	default:
		return element
	}
}

// EmptyValue returns the block with nothing set.
func (b *Block) EmptyValue() cty.Value {
	attrs := make(map[string]cty.Value, len(b.Attributes)+len(b.Blocks))
	for name, attribute := range b.Attributes {
		attrs[name] = cty.NullVal(attribute.ImpliedType())
	}
	for name, nested := range b.Blocks {
		attrs[name] = nested.AbsentBlock()
	}
	return cty.ObjectVal(attrs)
}

// AbsentBlock returns the value that stands for a nested block that was not written.
func (n *Nested) AbsentBlock() cty.Value {
	element := n.Block.ImpliedType()
	switch {
	case n.Nesting == Single:
		return cty.NullVal(element)
	case n.Nesting == Group:
		return n.Block.EmptyValue()
	case n.Nesting == Set:
		return cty.SetValEmpty(element)
	case n.Nesting == List && element.HasDynamicTypes():
		return cty.EmptyTupleVal
	case n.Nesting == List:
		return cty.ListValEmpty(element)
	case element.HasDynamicTypes():
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(element)
	}
}
