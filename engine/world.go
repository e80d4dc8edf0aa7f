package engine

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/secrets"
	"github.com/plangate/plangate/engine/internal/source"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
)

// surroundings is all that one plan or apply needs besides its source and the records.
type surroundings struct {
	catalog  *install.Catalog
	policies []gate.Policy
	// stored is the stored policy, which is also among the policies.
	stored *gate.Policy
	// limits is nil for a direct caller.
	limits *gate.Limits
}

func (e *Engine) surroundings(ctx context.Context, caller Caller, store *state.Store) (*surroundings, error) {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	s := &surroundings{catalog: catalog}
	if s.policies, err = gate.LoadPolicies(e.Root(), e.options.Policies); err != nil {
		return nil, err
	}
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		s.stored, err = gate.StoredPolicy(tx)
		return err
	})
	if s.stored != nil {
		s.policies = append(s.policies, *s.stored)
	}
	if err != nil || caller.Direct {
		return s, err
	}
	s.limits = &gate.Limits{Catalog: catalog, Evaluator: e.evaluator, Root: e.Root(), Private: e.privatePaths()}
	s.limits.Permit, err = e.judge.Permit(ctx, s.policies)
	return s, err
}

// world returns the surroundings as a run sees them. An apply's providers are exclusive, since stopping one stops all its calls.
func (e *Engine) world(s *surroundings, store *state.Store, exclusive bool) *run.World {
	world := &run.World{
		Evaluator: e.evaluator, Catalog: s.catalog, Key: store.Key(), Parallelism: e.options.Parallelism,
		Outputs: e.remoteOutputs, Guard: func(*spec.Node, cty.Value) error { return nil },
	}
	var scan sync.Once
	var recorded secrets.Set
	world.RecordedSecrets = func(ctx context.Context) (secrets.Set, error) {
		snapshot, err := store.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		if exclusive {
			return run.RecordedSecrets(snapshot), nil // An apply adds to them as it goes.
		}
		scan.Do(func() { recorded = run.RecordedSecrets(snapshot) })
		return recorded, nil
	}
	if s.limits != nil {
		world.Guard = s.limits.Guard
	}
	world.Acquire = func(ctx context.Context, launch provider.Launch, config cty.Value) (run.Provider, error) {
		if s.limits != nil {
			if err := s.limits.CheckProvider(launch.Source); err != nil {
				return nil, err
			}
		}
		lease, err := e.pool.Acquire(ctx, launch, config, exclusive)
		if err != nil {
			return nil, err
		}
		return lease, nil
	}
	return world
}

func packages(catalog *install.Catalog) []spec.Package {
	var out []spec.Package
	for _, p := range catalog.All() {
		out = append(out, spec.Package{Source: p.Source, Version: p.Version, SchemaFile: p.SchemaFile, SchemaHash: p.SchemaHash, Schema: p.Schema})
	}
	return out
}

// remoteOutputs reads the outputs that are not sensitive from another root, or from a state itself.
func (e *Engine) remoteOutputs(ctx context.Context, location string) (cty.Value, error) {
	if !state.IsURL(location) {
		location = stateOfRoot(e.absolute(location))
	}
	store, _, err := state.Open(ctx, location, false)
	if fault.Is(err, fault.StateMissing) {
		return cty.NilVal, fault.New(fault.NotFound, "Correct state.path, or apply that root first.", "there is no state at the path that it names")
	}
	if err != nil {
		return cty.NilVal, err
	}
	defer store.Close()
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return cty.NilVal, err
	}
	outputs := map[string]cty.Value{}
	for a, output := range snapshot.Outputs {
		if !output.Sensitive {
			outputs[outputName(a)] = run.LoadOutput(output)
		}
	}
	return cty.ObjectVal(outputs), nil
}

// stateOfRoot returns where the root at dir keeps its state. A directory without a specification is taken to be a state.
func stateOfRoot(dir string) string {
	entries, _ := os.ReadDir(dir) // What cannot be read has no state either, which opening it reports.
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".cue") {
			continue
		}
		other := &Engine{options: Options{Root: dir}}
		if snapshot, err := source.NewReader(dir).Read(); err == nil {
			other.options.State = spec.StatePath(snapshot)
		}
		return other.stateLocation()
	}
	if info, err := os.Stat(filepath.Join(dir, ".plangate")); err == nil && info.IsDir() {
		return filepath.Join(dir, ".plangate")
	}
	return dir
}

// outputName is an output's address, without the quotes of a lone label such as "db-url".
func outputName(a addr.Addr) string {
	if steps := a.Steps(); len(steps) == 1 {
		return steps[0].Label
	}
	return string(a)
}
