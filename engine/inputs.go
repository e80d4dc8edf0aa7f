package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/source/versions"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Inputs are what a specification is evaluated with, besides the files in the root.
type Inputs struct {
	Tags map[string]string `json:"tags,omitempty"`
	// SystemTags injects the language's system variables.
	SystemTags bool `json:"system_tags,omitempty"`
	// Files maps root-relative paths to proposed text, or to nil for a removal.
	Files map[string]*string `json:"-"`
	// Base maps paths of Files to the hashes of the versions that their texts were made from, or to "" for no file.
	// Without one, that is the version which the caller's connection last read through Source.
	Base map[string]string `json:"-"`
	// Edits change parts of files.
	Edits []TextEdit `json:"-"`
	// undo names the transaction whose edits are to be reversed.
	undo string
	// drafts is what all of those come to, once drafted has run.
	drafts []snapshot.Draft
	// mayBeEmpty is set for a destroy, which needs no source file.
	mayBeEmpty bool
	// asForPlan is set for a validation that needs every required variable, as a plan does.
	asForPlan bool
}

// read snapshots the source, with the proposed files in place. The store is nil where there is no state.
func (e *Engine) read(
	ctx context.Context, store *state.Store, inputs Inputs, terms gate.Terms,
) (*gate.Screened, error) {
	proposed, err := e.gate.Propose(ctx, store, inputs.asDrafts())
	if err != nil {
		return nil, err
	}
	src := proposed.Source
	if !inputs.mayBeEmpty {
		if err := e.root.CheckNotEmpty(src); err != nil {
			return nil, err
		}
	}
	input := lang.Input{Source: src, Providers: eval.Packages(terms.Catalog), Tags: inputs.Tags}
	input.System = e.root.Surroundings()
	if inputs.SystemTags && input.System == nil {
		input.System = e.root.Language.SystemVariables()
	}
	if err := e.setVariables(&input); err != nil {
		return nil, err
	}
	return e.gate.Screen(terms, store, input, proposed)
}

// rootInput returns the root as it is, with nothing from a caller.
func (e *Engine) rootInput() (lang.Input, error) {
	src, err := e.root.Read()
	if err != nil {
		return lang.Input{}, err
	}
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return lang.Input{}, err
	}
	input := lang.Input{Source: src, Providers: eval.Packages(catalog), System: e.root.Surroundings()}
	err = e.setVariables(&input)
	return input, err
}

// checkNotEmpty refuses an empty root to a call that has not read it, and may propose its first file.
func (e *Engine) checkNotEmpty(inputs Inputs) error {
	proposed, err := e.root.Propose(inputs.asDrafts())
	if err != nil || inputs.mayBeEmpty {
		return nil // The call reports the error when it reads the root.
	}
	return e.root.CheckNotEmpty(proposed.Source)
}

// blameEmptyRoot explains a missing state by an empty root, where there is one.
func (e *Engine) blameEmptyRoot(err error, inputs Inputs) error {
	if !fault.Is(err, fault.StateMissing) {
		return err
	}
	return cmp.Or(e.checkNotEmpty(inputs), err)
}

// explain words a mistake in the specification for the caller. Any other error is left as it is.
func (e *Engine) explain(mistake error, inputs Inputs) error {
	if !fault.Is(mistake, fault.InvalidSpec) {
		return mistake
	}
	if catalog, err := e.catalogs.Catalog(); err == nil {
		mistake = e.root.ExplainProposal(mistake, inputs.asDrafts(), eval.Packages(catalog))
	}
	return e.root.Located(e.root.ExplainImports(mistake, inputs.asDrafts()))
}

// startState gives an operator an empty state where there is none, and says so.
// An empty root gets none, nor does one that OpenTofu may have applied.
func (e *Engine) startState(ctx context.Context, caller Caller, inputs Inputs) error {
	if !caller.atGate().Operate {
		return nil
	}
	if _, err := e.states.Open(ctx); err == nil {
		return nil
	}
	if err := e.checkNotEmpty(inputs); err != nil {
		return err
	}
	if gate.SignOfEstate(e.root) != "" {
		return nil // The call finds no state, and says how to import one.
	}
	store, created, err := e.states.Create(ctx)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	if created {
		caller.note("No state was found, so an empty one was started in " + store.Location() +
			". Everything will be planned as new.")
	}
	return nil
}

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
		if len(inputs.Files) > 0 || len(inputs.Edits) > 0 {
			return nil, fault.New(fault.InvalidArgument, "Make two plans.", "undo takes neither files nor edits")
		}
		return e.gate.Plans.Reversal(ctx, store, inputs.undo)
	}
	given := map[string]string{}
	for path, hash := range inputs.Base {
		given[plainPath(path)] = hash
	}
	isApplied := func(planID string) (bool, error) { return plans.WasWritten(ctx, store, planID) }
	drafts := inputs.asDrafts()
	for i, draft := range drafts {
		path := plainPath(draft.Path)
		hash, hasBase := given[path]
		delete(given, path)
		switch {
		case len(draft.Replacements) > 0: // Its old texts are its base.
		case hasBase:
			drafts[i].Base = e.versions.ByHash(hash)
		default:
			base, err := e.versions.Base(caller.copyOf(path), isApplied)
			if err != nil {
				return nil, err
			}
			drafts[i].Base = base
		}
	}
	if stray := slices.Sorted(maps.Keys(given)); len(stray) > 0 {
		return nil, fault.New(fault.InvalidArgument, "Give base the same paths as files.",
			"base: %q is not among the files", stray[0])
	}
	return drafts, nil
}

// copyOf names the copy of a file that the caller's connection has.
func (c Caller) copyOf(path string) versions.Copy {
	return versions.Copy{Actor: c.Actor, Connection: c.Connection, Path: plainPath(path)}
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
