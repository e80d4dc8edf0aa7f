package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// TextEdit puts New where a file has Old, which it must have exactly once.
type TextEdit struct {
	// Path is relative to the root.
	Path string `json:"path"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func plainPath(path string) string { return strings.TrimPrefix(path, "./") }

// proposes reports whether the inputs hold source that is not on disk.
func (in Inputs) proposes() bool { return len(in.Files) > 0 || len(in.Edits) > 0 || in.undo != "" }

// asDrafts returns what the inputs want of each file. Until drafted has run, the drafts have no bases.
func (in Inputs) asDrafts() []snapshot.Draft {
	if in.drafts != nil {
		return in.drafts
	}
	byPath := map[string][]snapshot.Replacement{}
	for _, edit := range in.Edits {
		path := plainPath(edit.Path)
		byPath[path] = append(byPath[path], snapshot.Replacement{Old: edit.Old, New: edit.New})
	}
	drafts := snapshot.DraftsOf(in.Files)
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		drafts = append(drafts, snapshot.Draft{Path: path, Replacements: byPath[path]})
	}
	return drafts
}

// drafted completes the inputs' drafts: each whole text gets its base, and the gate confines those of data files.
// The store is nil where there is no state.
func (e *Engine) drafted(ctx context.Context, store *state.Store, caller Caller, inputs Inputs) (Inputs, error) {
	drafts, err := e.draftsWithBases(ctx, store, caller, inputs)
	if err != nil {
		return inputs, err
	}
	if e.gate.NamesData(drafts) {
		data, err := e.dataFiles(ctx, store)
		if err != nil {
			return inputs, err
		}
		e.gate.Confine(drafts, data)
	}
	inputs.drafts = drafts
	return inputs, nil
}

func (e *Engine) draftsWithBases(
	ctx context.Context, store *state.Store, caller Caller, inputs Inputs,
) ([]snapshot.Draft, error) {
	if inputs.undo != "" {
		return e.reversal(ctx, store, inputs)
	}
	given := map[string]string{}
	for path, hash := range inputs.Base {
		given[plainPath(path)] = hash
	}
	drafts := inputs.asDrafts()
	for i, draft := range drafts {
		path := plainPath(draft.Path)
		hash, hasBase := given[path]
		delete(given, path)
		if len(draft.Replacements) > 0 {
			continue // Its old texts are its base.
		}
		if !hasBase {
			var err error
			if hash, hasBase, err = e.lastKnown(ctx, store, caller, path); err != nil {
				return nil, err
			}
		}
		if hasBase {
			drafts[i].Base = e.versions.byHash(hash)
		}
	}
	for path := range given {
		return nil, fault.New(fault.InvalidArgument, "Give base the same paths as files.",
			"base: %q is not among the files", path)
	}
	return drafts, nil
}

// lastKnown returns the hash of a file as the caller's connection last read it, or last had it written.
func (e *Engine) lastKnown(
	ctx context.Context, store *state.Store, caller Caller, path string,
) (hash string, known bool, err error) {
	held, wasRead := e.versions.copyOf(caller, path)
	hash = held.read
	if len(held.sent) == 0 || store == nil {
		return hash, wasRead, nil
	}
	err = store.View(ctx, func(tx *state.Tx) error {
		for _, sent := range held.sent {
			head, err := tx.PlanHead(sent.planID)
			if err != nil && !fault.Is(err, fault.NotFound) {
				return err
			}
			if err == nil && len(head.Runs) > 0 {
				hash = sent.hash
			}
		}
		return nil
	})
	return hash, true, err
}

// reversal returns the drafts that take back the source edits of a transaction.
func (e *Engine) reversal(ctx context.Context, store *state.Store, inputs Inputs) ([]snapshot.Draft, error) {
	const byHand = "Send the reverse as edits. The log tool, with txn, lists what it changed."
	if len(inputs.Files) > 0 || len(inputs.Edits) > 0 {
		return nil, fault.New(fault.InvalidArgument, "Make two plans.", "undo takes neither files nor edits")
	}
	var txn *state.Txn
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		txn, err = tx.Txn(inputs.undo)
		return err
	})
	if err != nil {
		return nil, err
	}
	if txn.Status == report.Rejected || txn.PlanID == "" {
		return nil, fault.New(fault.InvalidArgument, "Call log for the transactions that were applied.",
			"undo: %s wrote no source", txn.ID)
	}
	applied, err := e.gate.Plans.Load(ctx, store, txn.PlanID)
	if fault.Is(err, fault.NotFound) {
		return nil, fault.New(fault.NotFound, byHand, "undo: the plan of %s is no longer kept", txn.ID)
	}
	if err != nil {
		return nil, err
	}
	if len(applied.Edits) == 0 {
		return nil, fault.New(fault.InvalidArgument, byHand,
			"undo: the plan of %s proposed no source edits; it applied what was on disk", txn.ID)
	}
	var drafts []snapshot.Draft
	for _, edit := range applied.Edits {
		draft, isKept := edit.Reverse()
		if !isKept {
			return nil, fault.New(fault.NotFound, byHand, "undo: %s did not keep what %s was before", txn.ID, edit.Path)
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// proposedPaths words the inputs' drafts for the transcript.
func (in Inputs) proposedPaths() string {
	var paths []string
	for _, draft := range in.asDrafts() {
		paths = append(paths, draft.Path)
	}
	slices.Sort(paths)
	return "proposes " + strings.Join(paths, ", ")
}
