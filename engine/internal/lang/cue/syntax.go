package cue

import (
	"fmt"
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuegen"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// ParseAddress reads a path of CUE.
func (Language) ParseAddress(text string) (addr.Addr, error) { return addr.Parse(text) }

// Declaration returns the import of a provider's package, and an instance of the provider.
func (Language) Declaration(provider string) (importPath, text string) {
	importPath = "pravo.dev/providers/" + provider
	name := cuegen.PackageName(provider)
	if name != path.Base(provider) {
		importPath += ":" + name
	}
	// The alias keeps a resource or a field that has the provider's name from hiding the package.
	short := strings.TrimSuffix(name, "_")
	return importPath, fmt.Sprintf("import %s_provider %q\n\n$%[1]s: %[1]s_provider.#Provider\n", short, importPath)
}

// Skeleton returns CUE that validates once the types in it are replaced by values.
func (Language) Skeleton(provider string, types *schema.Provider, kind, typ string, requiredOnly bool) string {
	return cuegen.Skeleton(provider, types, kind, typ, requiredOnly)
}

// TypeName spells a type in CUE, such as [...string].
func (Language) TypeName(t cty.Type) string { return cuegen.TypeOf(t) }

// NestedName spells a struct, or a list or map of structs.
func (Language) NestedName(nesting schema.Nesting, atMostOne bool) string {
	switch {
	case nesting == schema.Single || nesting == schema.Group:
		return "{...}"
	case nesting == schema.Map:
		return "{[string]: {...}}"
	case atMostOne:
		return "[{...}]"
	}
	return "[...{...}]"
}
