package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Definition is everything that a provider says about itself.
type Definition struct {
	Config       *Block                    `json:"config"`
	Meta         *Block                    `json:"meta,omitempty"`
	Types        map[Kind]map[string]*Type `json:"types"`
	Functions    map[string]*Function      `json:"functions,omitempty"`
	Capabilities Capabilities              `json:"capabilities"`
}

// Capabilities are the optional parts of the protocol that a provider supports.
type Capabilities struct {
	PlanDestroy       bool `json:"plan_destroy,omitempty"`
	GetSchemaOptional bool `json:"get_schema_optional,omitempty"`
}

// Provider is a stored Definition whose types are decoded on first use,
// because a root mentions a handful of a large provider's thousands.
type Provider struct {
	Config       *Block
	Meta         *Block
	Functions    map[string]*Function
	Capabilities Capabilities

	types map[Kind]map[string]func() *Type
	// lastWords holds the last word of each resource type's name.
	lastWords map[string]bool
}

// Encode returns the stored form of d.
func (d *Definition) Encode() ([]byte, error) { return json.Marshal(d) }

// Decode reads what Encode wrote.
func Decode(data []byte) (*Provider, error) {
	var stored struct {
		Definition
		Types map[Kind]map[string]json.RawMessage `json:"types"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, fmt.Errorf("reading a provider schema: %w", err)
	}
	p := &Provider{
		Config: stored.Config, Meta: stored.Meta, Functions: stored.Functions, Capabilities: stored.Capabilities,
		types: map[Kind]map[string]func() *Type{}, lastWords: map[string]bool{},
	}
	if p.Config == nil {
		p.Config = &Block{}
	}
	p.Config.RequireNoAttribute() // Earlier releases stored it as the provider gave it.
	for name := range stored.Types[Resource] {
		p.lastWords[name[strings.LastIndexByte(name, '_')+1:]] = true
	}
	for kind, types := range stored.Types {
		p.types[kind] = make(map[string]func() *Type, len(types))
		for name, raw := range types {
			p.types[kind][name] = sync.OnceValue(func() *Type {
				var t Type
				if json.Unmarshal(raw, &t) != nil || t.Block == nil {
					return nil
				}
				return &t
			})
		}
	}
	return p, nil
}

// Type returns the named type, or nil if the provider has none.
func (p *Provider) Type(kind Kind, name string) *Type {
	if decode := p.types[kind][name]; decode != nil {
		return decode()
	}
	return nil
}

// IsLocal reports whether the provider has nothing to configure, and so no server and no credentials.
func (p *Provider) IsLocal() bool { return len(p.Config.Attributes)+len(p.Config.Blocks) == 0 }

// HasResourceEndingIn reports whether a resource type's name has that last word, as aws_iam_role has role.
func (p *Provider) HasResourceEndingIn(word string) bool { return p.lastWords[word] }

// Names returns the sorted names of the provider's types of one kind.
func (p *Provider) Names(kind Kind) []string { return slices.Sorted(maps.Keys(p.types[kind])) }
