package eval

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

// Parts is what a World is made of.
type Parts struct {
	Pool      Pool
	Store     *state.Store
	Catalog   *install.Catalog
	Evaluator lang.Evaluator
	// Limits is nil for a caller who has none.
	Limits Limits
	// Outputs reads the outputs of the root or state at a path, without the sensitive ones.
	Outputs func(ctx context.Context, path string) (cty.Value, error)
	// RemoteState reads what terraform_remote_state finds at a path.
	RemoteState func(ctx context.Context, path string) (RemoteState, error)
	Parallelism int
	// Logger and Waits may be nil.
	Logger *slog.Logger
	Waits  *waits.Reporter
	// Secrets lasts from one world to the next. Without it, each world indexes the state's secrets anew.
	Secrets *SecretIndex
}

// Limits refuses what a caller may not make a run do.
type Limits interface {
	// Guard refuses a node that may not be resolved with that configuration.
	Guard(node *lang.Node, config cty.Value) error
	// CheckProvider refuses a provider that may not be started.
	CheckProvider(source string) error
}

type noLimits struct{}

func (noLimits) Guard(*lang.Node, cty.Value) error { return nil }
func (noLimits) CheckProvider(string) error        { return nil }

// World is what lies around the runs of one plan or apply. Nothing in it can change an object.
type World struct {
	Evaluator   lang.Evaluator
	Catalog     *install.Catalog
	Parallelism int
	// Timeouts is told of a wait that reaches its bound.
	Timeouts *waits.Reporter

	logger  *slog.Logger
	key     secrets.Key
	limits  Limits
	outputs func(ctx context.Context, path string) (cty.Value, error)
	acquire func(context.Context, provider.Launch, cty.Value) (Provider, error)
	secrets *SecretIndex

	remoteState func(ctx context.Context, path string) (RemoteState, error)
	// catchUpSecrets comes before each search of secrets.
	catchUpSecrets func(context.Context) error
}

// NewWorld returns the world of a plan, or of anything else that only looks. It shares its providers with others.
func NewWorld(parts Parts) *World {
	world := newWorld(parts)
	world.acquire = parts.Pool.Acquire

	// Nothing that only looks adds a secret to the state, so catching up once is enough.
	var caughtUp atomic.Bool
	world.catchUpSecrets = func(ctx context.Context) error {
		if caughtUp.Load() {
			return nil
		}
		err := world.secrets.catchUp(ctx, parts.Store)
		caughtUp.Store(err == nil)
		return err
	}
	return world
}

// NewApplyWorld returns the world of an apply, and the means to change objects through its providers.
func NewApplyWorld(parts Parts) (*World, *Appliers) {
	appliers := &Appliers{pool: parts.Pool, byProvider: map[Provider]Applier{}}
	world := newWorld(parts)
	world.acquire = appliers.acquire
	world.catchUpSecrets = func(ctx context.Context) error { return world.secrets.catchUp(ctx, parts.Store) }
	return world, appliers
}

func newWorld(parts Parts) *World {
	world := &World{
		Evaluator:   parts.Evaluator,
		Catalog:     parts.Catalog,
		Parallelism: parts.Parallelism,
		Timeouts:    parts.Waits,
		logger:      cmp.Or(parts.Logger, slog.New(slog.DiscardHandler)),
		key:         parts.Store.Key(),
		limits:      parts.Limits,
		outputs:     parts.Outputs,
		remoteState: parts.RemoteState,
		secrets:     cmp.Or(parts.Secrets, new(SecretIndex)),
	}
	if world.limits == nil {
		world.limits = noLimits{}
	}
	return world
}

// Packages lists the installed providers as an evaluator takes them.
func Packages(catalog *install.Catalog) []lang.Package {
	var packages []lang.Package
	for _, p := range catalog.All() {
		packages = append(packages, lang.Package{
			Source: p.Source, Version: p.Version, SchemaFile: p.SchemaFile, SchemaHash: p.SchemaHash, Schema: p.Schema,
		})
	}
	return packages
}

// startProvider acquires a provider, if the limits allow it.
func (w *World) startProvider(ctx context.Context, launch provider.Launch, config cty.Value) (Provider, error) {
	if err := w.limits.CheckProvider(launch.Source); err != nil {
		return nil, err
	}
	return w.acquire(ctx, launch, config)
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
		return provider.Launch{},
			fault.New(fault.InvalidSpec, "Declare that provider in the root, and run plangate init.",
				"the provider %s is not installed", source)
	}
	definition, err := installed.Schema()
	return provider.Launch{
		Source:  source,
		Version: installed.Version,
		Binary:  func() (string, error) { return installed.BinaryFor(w.key) },
		Schema:  definition,
	}, err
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
