package engine

import (
	"context"
	"os"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

// checkImported refuses a state that is empty only because the root's estate has not been imported yet.
func (e *Engine) checkImported(ctx context.Context, store *state.Store, records *state.Snapshot) error {
	sign, err := gate.UnimportedEstate(ctx, e.root, store, records)
	if err != nil || sign == "" {
		return err
	}
	return gate.NeedsImport(sign)
}

// blameMissingImport explains a missing state by an estate that has not been imported, where the root shows one.
func (e *Engine) blameMissingImport(err error) error {
	if !fault.Is(err, fault.StateMissing) {
		return err
	}
	if sign := gate.SignOfEstate(e.root); sign != "" {
		return gate.NeedsImport(sign)
	}
	return err
}

// initState creates the state, unless the root has an estate to import and the operator has not said otherwise.
func (e *Engine) initState(ctx context.Context, caller Caller, request InitRequest, result *Initialization) error {
	if sign := gate.SignOfEstate(e.root); sign != "" && !request.EmptyState {
		store, err := e.states.Open(ctx)
		if fault.Is(err, fault.StateMissing) {
			result.AwaitsImport = sign
			return nil
		}
		if err != nil {
			return err
		}
		records, err := store.Snapshot(ctx)
		if err != nil {
			return err
		}
		result.AwaitsImport, err = gate.UnimportedEstate(ctx, e.root, store, records)
		return err
	}
	var err error
	_, result.StateCreated, err = e.states.Create(ctx)
	if err != nil || !request.EmptyState {
		return err
	}
	return e.call(ctx, caller, "init", request, func(c *state.Call) error {
		records, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		if records.HasResources() {
			result.Warnings = append(result.Warnings, "the state has records, and --empty-state removes none")
			return nil
		}
		return c.Commit(ctx, func(tx *state.Tx) error {
			if origin, err := tx.Origin(); err != nil || origin != nil {
				return err
			}
			return tx.PutOrigin(new(state.Origin))
		})
	})
}

// stateFileName is where OpenTofu keeps the root's state, if it keeps it in a file.
func (e *Engine) stateFileName() string {
	if backend := e.root.Backend(); backend != nil && backend.Path != "" {
		return backend.Path
	}
	return tfstate.DefaultName
}

// otherEstateWarnings doubts an imported file if the root's own state file is that of another estate.
func (e *Engine) otherEstateWarnings(imported *tfstate.File) []string {
	name := e.stateFileName()
	data, _ := os.ReadFile(e.options.absolute(name)) // Without it there is nothing to compare.
	own, err := tfstate.Decode(name, data)
	if err != nil || own.Lineage == imported.Lineage || len(own.Objects) == 0 {
		return nil
	}
	return []string{"the root's own " + name + " is of another lineage, so this may be the wrong estate, and a plan " +
		"would create the root's objects again; if so, run plangate state import --force " + name}
}

// checkStateFile is the doctor's look at the root's own state file of OpenTofu.
func (e *Engine) checkStateFile(ctx context.Context, store *state.Store, records *state.Snapshot) []Finding {
	if err := e.checkImported(ctx, store, records); err != nil {
		return []Finding{failedCheck("state", err)}
	}
	origin, err := readOrigin(ctx, store)
	if err != nil {
		return []Finding{failedCheck("state", err)}
	}
	name := e.stateFileName()
	data, err := os.ReadFile(e.options.absolute(name))
	if err != nil || len(data) == 0 || origin == nil || origin.Lineage == "" {
		return nil
	}
	const next = "Only one program may manage an estate. If that file is right, run plangate state import --force; " +
		"if not, move it aside and run plangate drift."
	file, err := tfstate.Decode(name, data)
	if err != nil {
		return []Finding{doubtfulCheck("state", "Make sure that nobody still applies this root with OpenTofu.",
			"it is not known whether %s has moved on since the import: %v", name, err)}
	}
	switch handover.Compare(file, origin, store.Key()) {
	case handover.MovedOn:
		return []Finding{doubtfulCheck("state", next,
			"%s has moved on since the import, to serial %d: another program has written it", name, file.Serial)}
	case handover.Unrelated:
		return []Finding{doubtfulCheck("state", next,
			"%s is of another lineage than the state that was imported", name)}
	default:
		return nil
	}
}
