package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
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

// parts returns what the world of a plan or apply is made of.
func (e *Engine) parts(s *surroundings, store *state.Store) eval.Parts {
	parts := eval.Parts{
		Pool:        eval.Processes(e.pool),
		Store:       store,
		Catalog:     s.catalog,
		Evaluator:   e.evaluator,
		Outputs:     e.remoteOutputs,
		Parallelism: e.options.Parallelism,
	}
	if s.limits != nil {
		parts.Limits = s.limits
	}
	return parts
}

func packages(catalog *install.Catalog) []lang.Package {
	var out []lang.Package
	for _, p := range catalog.All() {
		out = append(out, lang.Package{Source: p.Source, Version: p.Version, SchemaFile: p.SchemaFile, SchemaHash: p.SchemaHash, Schema: p.Schema})
	}
	return out
}
