package gate

import (
	"context"
	"log/slog"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Gate guards one root. Its fields do not change, and it is safe for concurrent use.
type Gate struct {
	Root      Root
	Evaluator lang.Evaluator
	Catalogs  Catalogs
	// Auditor is nil for a language whose text needs no audit, such as CUE.
	Auditor lang.Auditor
	// Settings returns what this process's environment and options say of a source's variables.
	Settings func(*snapshot.Snapshot) ([]snapshot.Setting, error)
	// Parts starts the providers whose functions a source calls while it is loaded.
	Parts eval.Parts
	// Private lists the paths that planning may never read: the state and recordings.
	Private []string
	// StatePath is the place of the open state as the root's settings gave it, or nil if an option overrode them.
	StatePath *string

	Judge *judge.Judge
	Files judge.Files
	Plans *plans.Registry

	Runner Runner
	Logger *slog.Logger

	names recentNames
	held  heldValues
}

// Catalogs gives the providers that are installed now.
type Catalogs interface {
	Catalog() (*install.Catalog, error)
}

// Runner is what admission needs of the code that will run its tickets.
type Runner interface {
	// Inspect reads the objects that the work would overwrite, and returns those that changed since the plan.
	Inspect(ctx context.Context, work Work) ([]ChangedObject, error)
	// Expect announces a transaction that is about to begin. It fails during shutdown.
	Expect(txn string) error
	// Forget withdraws a transaction that did not begin after all.
	Forget(txn string)
}

// ChangedObject is an object that is not as the plan found it.
type ChangedObject struct {
	Reason string
	// Record is its record with a drift mark, or nil if it has none yet.
	Record *state.Record
}

// Terms is what one plan or apply is held to. They are read anew for each.
type Terms struct {
	Catalog  *install.Catalog
	Policies []judge.Policy
	// Stored is the stored policy, which is also among the Policies, or nil.
	Stored *judge.Policy
	// Limits is nil for a caller who has none.
	Limits *limits.Limits
}

// Terms returns the terms that bind the caller now. The store is nil where there is no state.
func (g *Gate) Terms(ctx context.Context, store *state.Store, caller Caller) (Terms, error) {
	catalog, err := g.Catalogs.Catalog()
	if err != nil {
		return Terms{}, err
	}
	terms := Terms{Catalog: catalog}
	if store != nil {
		err = store.View(ctx, func(tx *state.Tx) (err error) {
			terms.Stored, err = judge.Stored(tx)
			return err
		})
	}
	if err != nil {
		return Terms{}, err
	}
	terms.Policies, err = g.Files.Load(terms.Stored)
	if err != nil {
		return Terms{}, err
	}
	if caller.Unlimited {
		return terms, nil
	}
	permit, err := g.Judge.Permit(ctx, terms.Policies)
	if err != nil {
		return Terms{}, err
	}
	terms.Limits = &limits.Limits{
		Permit: permit, Catalog: catalog, Evaluator: g.Evaluator, Root: g.Root.Dir(), Private: g.Private,
		Auditor: g.Auditor,
	}
	return terms, nil
}

// Bind completes the parts of a run's world with a state and with the terms.
func (t Terms) Bind(parts eval.Parts, store *state.Store) eval.Parts {
	parts.Store = store
	parts.Catalog = t.Catalog
	if t.Limits != nil {
		parts.Limits = t.Limits
	}
	return parts
}
