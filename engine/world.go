package engine

import (
	"context"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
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
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		s.stored, err = gate.StoredPolicy(tx)
		return err
	})
	if err == nil {
		s.policies, err = e.policiesWith(s.stored)
	}
	if err != nil || caller.Direct {
		return s, err
	}
	s.limits = &gate.Limits{Catalog: catalog, Evaluator: e.evaluator, Root: e.Root(), Private: e.privatePaths()}
	s.limits.Permit, err = e.judge.Permit(ctx, s.policies)
	return s, err
}

// world returns the surroundings as a run sees them. An apply's providers are exclusive, since stopping one stops all its calls.
func (e *Engine) world(s *surroundings, store *state.Store, exclusive bool) *eval.World {
	world := &eval.World{
		Evaluator: e.evaluator, Catalog: s.catalog, Key: store.Key(), Parallelism: e.options.Parallelism,
		Outputs: e.remoteOutputs, Guard: func(*lang.Node, cty.Value) error { return nil },
	}
	var scan sync.Once
	var recorded secrets.Set
	world.RecordedSecrets = func(ctx context.Context) (secrets.Set, error) {
		snapshot, err := store.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		if exclusive {
			return eval.RecordedSecrets(snapshot), nil // An apply adds to them as it goes.
		}
		scan.Do(func() { recorded = eval.RecordedSecrets(snapshot) })
		return recorded, nil
	}
	if s.limits != nil {
		world.Guard = s.limits.Guard
	}
	world.Acquire = func(ctx context.Context, launch provider.Launch, config cty.Value) (eval.Provider, error) {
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

func packages(catalog *install.Catalog) []lang.Package {
	var out []lang.Package
	for _, p := range catalog.All() {
		out = append(out, lang.Package{Source: p.Source, Version: p.Version, SchemaFile: p.SchemaFile, SchemaHash: p.SchemaHash, Schema: p.Schema})
	}
	return out
}
