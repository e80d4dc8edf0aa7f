package policy

import (
	"bytes"
	"encoding/json"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/token"
)

// Permit lifts limits on what a tool call may do while planning.
type Permit struct {
	// Types names data source and ephemeral types that run commands or fetch URLs.
	Types []string `json:"types,omitempty"`
	// ProviderPaths allows providers that name a local binary with $path.
	ProviderPaths bool `json:"provider_paths,omitempty"`
	// ProviderConfig allows proposed files to change a provider's configuration.
	ProviderConfig bool `json:"provider_config,omitempty"`
	// Env names the environment variables that proposed files may begin to read.
	Env []string `json:"env,omitempty"`
	// OutsideRoot allows reading files and other states outside the root.
	OutsideRoot bool `json:"outside_root,omitempty"`
}

// Union returns what either permits.
func (p Permit) Union(other Permit) Permit {
	merge := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Permit{
		Types: merge(p.Types, other.Types), Env: merge(p.Env, other.Env),
		ProviderPaths:  p.ProviderPaths || other.ProviderPaths,
		ProviderConfig: p.ProviderConfig || other.ProviderConfig,
		OutsideRoot:    p.OutsideRoot || other.OutsideRoot,
	}
}

// Permit returns what the policy permits.
func (p *Policy) Permit() Permit { return Permit{}.Union(p.permit) }

// readPermit evaluates the permit field alone, because it is needed before there is a plan.
func (p *Policy) readPermit(file *ast.File) (Permit, error) {
	var permit Permit
	var written ast.Expr
	for _, decl := range file.Decls {
		if field := fieldNamed(decl, permitField); field != nil && written == nil {
			written = field.Value
		} else if field != nil {
			written = ast.NewBinExpr(token.AND, written, field.Value)
		} else if nested := conditionalField(decl, permitField); nested != nil {
			return permit, invalid(p.name, findingAt(nested.Pos(),
				"permit cannot stand under a condition: it is read before there is a plan"))
		}
	}
	if written == nil {
		return permit, nil
	}
	encoded, err := cuecontext.New().BuildExpr(written).MarshalJSON()
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&permit)
	}
	if err != nil {
		return permit, invalid(p.name, findingAt(written.Pos(),
			"permit takes the lists types and env, and the booleans provider_paths, "+
				"provider_config and outside_root, written out without references: "+err.Error()))
	}
	return permit, nil
}

func fieldNamed(decl ast.Node, name string) *ast.Field {
	if field, ok := decl.(*ast.Field); ok {
		if label, _, _ := ast.LabelName(field.Label); label == name {
			return field
		}
	}
	return nil
}

// conditionalField finds a top-level field of that name in the body of a comprehension.
func conditionalField(decl ast.Decl, name string) *ast.Field {
	var found *ast.Field
	ast.Walk(decl, func(node ast.Node) bool {
		if field := fieldNamed(node, name); field != nil {
			found = field
		}
		_, isField := node.(*ast.Field)
		return !isField
	}, nil)
	return found
}
