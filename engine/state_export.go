package engine

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/handover"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// ExportRequest asks for the state as a state file of OpenTofu.
type ExportRequest struct {
	// Inputs are those of the last apply. The source is evaluated to learn what OpenTofu would keep secret.
	Inputs `json:"-"`
	// Replaces is the content of the file that the export is to take the place of, if there is one.
	// It must hold nothing that the state lacks. Name is what messages call it.
	Replaces []byte `json:"-"`
	Name     string `json:"name,omitempty"`
}

// ExportState returns the text of a state file, which holds secrets in the clear. The caller must be direct.
func (e *Engine) ExportState(ctx context.Context, caller Caller, request ExportRequest) ([]byte, *StateFile, error) {
	var data []byte
	var result *StateFile
	err := e.operate(ctx, caller, operatorAct{name: "state export"}, request, func(c *state.Call) error {
		c.Wanted = true
		records, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		if err := e.checkImported(ctx, c.Store, records); err != nil {
			return err
		}
		declared, warnings := e.declaredSecrets(ctx, caller, c, request.Inputs)
		file, err := e.exportFile(ctx, c.Store, records, declared)
		if err != nil {
			return err
		}
		stamp := func(tx *state.Tx) error { return request.stamp(tx, c.Store, records, file) }
		if err := c.Commit(ctx, stamp); err != nil {
			return err
		}
		result = describeStateFile(file)
		result.Warnings = slices.Concat(warnings, uncertainWarnings(records))
		data, err = file.Encode()
		return err
	})
	return data, result, err
}

// declaredSecrets is a help and no condition: the way out must be open when the source does not evaluate.
func (e *Engine) declaredSecrets(
	ctx context.Context, caller Caller, c *state.Call, inputs Inputs,
) (declared map[addr.Addr]eval.DeclaredSecrets, warnings []string) {
	ctx = caller.evaluating(ctx, inputs)
	p, err := e.newPlanning(ctx, caller, c, inputs)
	if err == nil {
		err = p.run(ctx, func(ctx context.Context, request planner.Request) (err error) {
			declared, err = planner.DeclaredSecrets(ctx, request)
			return err
		})
	}
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, []string{"OpenTofu may plan updates that only change what is sensitive, " +
			"since the source could not be evaluated: " + strings.TrimSuffix(first, ":") +
			". Give the export the -var and -var-file that a plan takes"}
	}
	return declared, nil
}

func (e *Engine) exportFile(
	ctx context.Context, store *state.Store, records *state.Snapshot, declared map[addr.Addr]eval.DeclaredSecrets,
) (*tfstate.File, error) {
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	origin, err := readOrigin(ctx, store)
	if err != nil {
		return nil, err
	}
	sources := cmp.Or(origin, new(state.Origin)).Sources
	exporter := handover.Exporter{Catalog: catalog, Dialect: e.root.Dialect(), Sources: sources, Declared: declared}
	return exporter.Export(records)
}

func readOrigin(ctx context.Context, store *state.Store) (origin *state.Origin, err error) {
	err = store.View(ctx, func(tx *state.Tx) error {
		origin, err = tx.Origin()
		return err
	})
	return origin, err
}

// stamp gives the file its lineage and serial, if the records that it was made from are still all there is.
func (r ExportRequest) stamp(tx *state.Tx, store *state.Store, records *state.Snapshot, file *tfstate.File) error {
	if err := tx.CheckIdle(); err != nil {
		return err
	}
	now, err := tx.Snapshot()
	if err != nil {
		return err
	}
	for _, a := range now.Since(records) {
		if now.Revision(a) != records.Revision(a) {
			return fault.New(fault.Locked, "Export again.", "%s was written while the state was being exported", a)
		}
	}
	origin, err := tx.Origin()
	if err != nil {
		return err
	}
	if err := r.checkReplaced(origin, store); err != nil {
		return err
	}
	return tx.PutOrigin(handover.Stamp(file, origin, store.Key()))
}

func (r ExportRequest) checkReplaced(origin *state.Origin, store *state.Store) error {
	if len(bytes.TrimSpace(r.Replaces)) == 0 {
		return nil
	}
	const next = "Name another file, or add --force to replace it."
	old, err := tfstate.Decode(r.Name, r.Replaces)
	if err != nil {
		return fault.New(fault.InvalidArgument, next, "%s exists already, and is no state that can be read", r.Name)
	}
	switch handover.Compare(old, origin, store.Key()) {
	case handover.MovedOn:
		return fault.New(fault.InvalidArgument, next,
			"%s has moved on to serial %d since it was imported or exported, and what it gained would be lost",
			r.Name, old.Serial)
	case handover.Unrelated:
		return fault.New(fault.InvalidArgument, next, "%s holds the state of another estate", r.Name)
	default:
		return nil
	}
}

func uncertainWarnings(records *state.Snapshot) []string {
	var uncertain []addr.Addr
	for a, record := range records.Records.Under("") {
		if record.Uncertain != nil {
			uncertain = append(uncertain, a)
		}
	}
	if len(uncertain) == 0 {
		return nil
	}
	return []string{"the file cannot say that an interrupted apply may have acted on " + addr.Join(uncertain)}
}
