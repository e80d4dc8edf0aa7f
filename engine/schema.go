package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider/manual"
	"github.com/plangate/plangate/engine/internal/state"
)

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
	// Providers lists all that are installed, beside the matches.
	Providers []InstalledProvider `json:"providers,omitempty"`
}

// InstalledProvider is a provider that a specification or a proposal can use.
type InstalledProvider struct {
	Source  string `json:"source"`
	Version string `json:"version"`
}

// The documentation of providers' types.
type (
	// TypeListing names one type of an installed provider.
	TypeListing = manual.Listing
	// TypeSchema documents one type.
	TypeSchema = manual.Page
	// AttributeSchema documents an attribute, a nested block or a function's parameter.
	AttributeSchema = manual.Attribute
)

// Schema documents the types of the installed providers. It starts none of them.
func (e *Engine) Schema(ctx context.Context, caller Caller, request SchemaRequest) (*Schema, error) {
	if caller.atGate().Untranscribed { // Nothing is transcribed, so no state is needed.
		return e.lookUp(request)
	}
	var result *Schema
	err := e.call(ctx, caller, "schema", request, func(*state.Call) (err error) {
		result, err = e.lookUp(request)
		return err
	})
	return result, err
}

func (e *Engine) lookUp(request SchemaRequest) (*Schema, error) {
	if request.Type != "" && request.Search != "" {
		return nil, fault.New(fault.InvalidArgument, "Search first, then ask for one of the types found.",
			"type and search cannot be given together")
	}
	providers, err := e.documented()
	if err != nil {
		return nil, err
	}
	if request.Type == "" {
		found := &Schema{Matches: manual.Search(providers, request.Search)}
		for _, p := range providers {
			found.Providers = append(found.Providers, InstalledProvider{p.Source, p.Version})
		}
		return found, nil
	}
	page, err := manual.Lookup(e.root.Language, providers, request.Type, request.Required)
	if err != nil {
		return nil, err
	}
	return &Schema{Type: page}, nil
}

// documented leaves out a provider whose package is missing, since it may be another root's, unless all are.
func (e *Engine) documented() ([]manual.Provider, error) {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	var providers []manual.Provider
	var missing error = fault.New(fault.InvalidSpec, "Run plangate init.", "no provider is installed for this root")
	for _, installed := range catalog.All() {
		schema, err := installed.Schema()
		if err != nil {
			missing = err
			continue
		}
		provider := manual.Provider{Source: installed.Source, Version: installed.Version, Schema: schema}
		providers = append(providers, provider)
	}
	if len(providers) == 0 {
		return nil, missing
	}
	return providers, nil
}
