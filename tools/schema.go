package tools

import (
	"context"
	"strings"

	"github.com/plangate/plangate/engine"
)

const (
	schemaListing = "schema"
	guideType     = "guide"
)

var schemaTool = define(Tool{
	Name:  "schema",
	Title: "Look up types and the language",
	Description: "Look up what you can write. " +
		"`type: \"guide\"` gives a short guide to the root's language, CUE or HCL: " +
		"read it before your first edit. " +
		"Any other `type` gives that type's attributes and a `skeleton` to fill in. " +
		"`search`, or no argument, lists the installed `providers` and their types.",
	ReadOnly: true, Idempotent: true,
}, fetchSchema, presentSchema)

type schemaInput struct {
	Type     text `json:"type,omitempty" jsonschema:"\"guide\", or a listed name such as local_file, data.local_file or provider.random."`
	Search   text `json:"search,omitempty" jsonschema:"List the types whose name or description holds all these words."`
	Required flag `json:"required,omitempty" jsonschema:"With type: only the attributes that must be set."`
	Brief    flag `json:"brief,omitempty" jsonschema:"Only names and types, with no descriptions or skeleton."`
	continuation
}

func (in schemaInput) wantsGuide() bool { return strings.EqualFold(string(in.Type), guideType) }

// schemaPage has the guide, or the members of one type, or the types that match.
type schemaPage struct {
	Guide string `json:"guide,omitempty"`

	Type        string                   `json:"type,omitempty"`
	Kind        string                   `json:"kind,omitempty"`
	Provider    string                   `json:"provider,omitempty"`
	Version     string                   `json:"version,omitempty"`
	Import      string                   `json:"import,omitempty"`
	Description string                   `json:"description,omitempty"`
	Skeleton    string                   `json:"skeleton,omitempty"`
	Attributes  []engine.AttributeSchema `json:"attributes,omitzero"`

	Providers []engine.InstalledProvider `json:"providers,omitempty"`
	Types     []engine.TypeListing       `json:"types,omitzero"`
	Next      string                     `json:"next,omitempty"`
	paging
}

func fetchSchema(ctx context.Context, c call, in schemaInput) (*engine.Schema, error) {
	if err := c.checkCursor(ctx, in.Cursor, schemaListing, in.Type); err != nil {
		return nil, err
	}
	if in.wantsGuide() && !c.whole {
		c.answered(ctx)
		return &engine.Schema{}, nil
	}
	return c.engine.Schema(ctx, c.caller, engine.SchemaRequest{
		Type: string(in.Type), Search: string(in.Search), Required: bool(in.Required),
	})
}

func presentSchema(c call, in schemaInput, found *engine.Schema) schemaPage {
	switch {
	case in.wantsGuide():
		return schemaPage{Guide: GuideTo(c.Language())}
	case found.Type != nil:
		return presentType(c, in, found.Type)
	}
	page := schemaPage{
		Next: `Call schema with one of these names as type. Before your first edit, call it with type "guide".`,
	}
	if len(found.Matches) == 0 {
		page.Next = "No installed type matches. Search with fewer words. " +
			"For another provider, ask a human to run: plangate init --provider NAMESPACE/TYPE"
	}
	if !in.Cursor.given() {
		page.Providers, page.Cut = shrink(found.Providers, c.headBytes(), "providers")
	}
	page.Types = fillWith(from(found.Matches, in.Cursor), c.room(page), "types", &page.paging,
		func(listing engine.TypeListing) engine.TypeListing {
			if in.Brief {
				listing.Description = ""
			}
			return listing
		})
	in.Cursor.scope = string(in.Type)
	page.advance(in.Cursor, schemaListing, len(page.Types), len(found.Matches))
	return page
}

func presentType(c call, in schemaInput, found *engine.TypeSchema) schemaPage {
	page := schemaPage{
		Type:     found.Name,
		Kind:     found.Kind,
		Provider: found.Provider,
		Version:  found.Version,
		Import:   found.Import,
	}
	if !in.Cursor.given() && !bool(in.Brief) {
		page.Description = clip(found.Description, c.headBytes()/4)
		page.Skeleton = found.Skeleton
		if size(page) > 2*c.headBytes() {
			// Half a skeleton would not parse.
			page.Skeleton = ""
			page.Cut = []string{"skeleton: left out; required: true gives a shorter one"}
		}
	}
	page.Attributes = fillWith(from(found.Attributes, in.Cursor), c.room(page), "attributes", &page.paging,
		func(a engine.AttributeSchema) engine.AttributeSchema {
			if in.Brief {
				return engine.AttributeSchema{Name: a.Name, Type: a.Type, Required: a.Required, More: a.More}
			}
			return a
		})
	in.Cursor.scope = string(in.Type)
	page.advance(in.Cursor, schemaListing, len(page.Attributes), len(found.Attributes))
	return page
}
