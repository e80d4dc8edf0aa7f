package eval

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

// World is what lies around a run.
type World struct {
	Evaluator lang.Evaluator
	Catalog   *install.Catalog
	Key       secrets.Key
	Acquire   func(context.Context, provider.Launch, cty.Value) (Provider, error)
	// Outputs reads the outputs of the root or state at a path, without the sensitive ones.
	Outputs func(ctx context.Context, path string) (cty.Value, error)
	// RecordedSecrets returns the secrets that the state holds.
	RecordedSecrets func(context.Context) (secrets.Set, error)
	// Guard refuses a node that may not be resolved with that configuration.
	Guard       func(*lang.Node, cty.Value) error
	Parallelism int
}

// Version returns the installed version of a provider, or "".
func (w *World) Version(source string) string {
	if installed, ok := w.Catalog.Get(source); ok {
		return installed.Version
	}
	return ""
}

func (w *World) launch(source string) (provider.Launch, error) {
	installed, ok := w.Catalog.Get(source)
	if !ok {
		return provider.Launch{}, fault.New(fault.InvalidSpec, "Import and declare that provider, and run plangate init.",
			"the provider %s is not installed", source)
	}
	definition, err := installed.Schema()
	return provider.Launch{Source: source, Version: installed.Version, Binary: installed.Binary, Schema: definition}, err
}

// Schema returns one of a provider's types.
func (w *World) Schema(source string, kind schema.Kind, name string) (*schema.Type, error) {
	launch, err := w.launch(source)
	if err != nil {
		return nil, err
	}
	if t := launch.Schema.Type(kind, name); t != nil {
		return t, nil
	}
	return nil, fault.New(fault.ProviderError, "Install a version of the provider that has this type.",
		"%s v%s has no %s type %s", source, launch.Version, kind, name)
}
