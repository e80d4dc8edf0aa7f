package engine

import "context"

// SchemaRequest asks for one type, or for the types that match a search. With neither it lists them all.
type SchemaRequest struct {
	// Type is a name as listed: local_file, data.local_file, ephemeral.random_password,
	// function.rfc3339_parse or provider.random. The path of a nested block may follow it.
	Type string `json:"type,omitempty"`
	// Search holds words that a type's name or description must all contain.
	Search string `json:"search,omitempty"`
	// Required leaves out the attributes that need not be set.
	Required bool `json:"required,omitempty"`
}

// Schema holds either one type or a list of matches.
type Schema struct {
	Type    *TypeSchema   `json:"type,omitempty"`
	Matches []TypeListing `json:"matches,omitempty"`
}

// TypeListing names one type of an installed provider.
type TypeListing struct {
	// Name is what SchemaRequest.Type takes.
	Name string `json:"name"`
	// Kind is resource, data, ephemeral, function or provider.
	Kind     string `json:"kind"`
	Provider string `json:"provider"`
	// Description is only the first sentence in a list of matches.
	Description string `json:"description,omitempty"`
}

// TypeSchema documents one type.
type TypeSchema struct {
	TypeListing
	Version string `json:"version"`
	// Import is the import path of the provider's package.
	Import string `json:"import"`
	// Skeleton is CUE that validates once its placeholders are filled in.
	Skeleton string `json:"skeleton,omitempty"`
	// Attributes has the required ones first, and each nested one after its parent.
	Attributes []AttributeSchema `json:"attributes"`
}

// AttributeSchema documents an attribute, a nested block or a function's parameter.
type AttributeSchema struct {
	// Name is a dotted path for what is nested.
	Name string `json:"name"`
	// Type is spelt in CUE, such as [...string].
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
	// Computed without Optional means that it can be read but not set.
	Optional   bool `json:"optional,omitempty"`
	Computed   bool `json:"computed,omitempty"`
	Sensitive  bool `json:"sensitive,omitempty"`
	WriteOnly  bool `json:"write_only,omitempty"`
	Deprecated bool `json:"deprecated,omitempty"`
	// More is the type to ask for to see the attributes within, when they were too many to list.
	More string `json:"more,omitempty"`
}

// Schema documents the types of the installed providers. It starts none of them.
func (e *Engine) Schema(ctx context.Context, caller Caller, request SchemaRequest) (*Schema, error) {
	return nil, errPending
}
