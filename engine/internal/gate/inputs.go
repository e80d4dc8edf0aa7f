package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Screened is the input of one call, held to the caller's limits before any of it is evaluated.
// An error of the evaluation could quote a secret, so checking its graph would come too late.
type Screened struct {
	Input lang.Input
	Edits []snapshot.Edit

	gate     *Gate
	proposed snapshot.Proposed
	// limits is nil for a caller who has none, and store where there is no state.
	limits *limits.Limits
	store  *state.Store
	audit  lang.Audit
}

// Screen refuses proposed files for what their text shows.
func (g *Gate) Screen(
	terms Terms, store *state.Store, input lang.Input, proposed snapshot.Proposed,
) (*Screened, error) {
	s := &Screened{Input: input, Edits: proposed.Edits, gate: g, proposed: proposed, limits: terms.Limits, store: store}
	if g.Auditor == nil || len(s.Edits) == 0 {
		return s, nil
	}
	current := beforeOrEmpty(proposed)
	s.audit = g.Auditor.Audit(current, input, editsData(g.Root, s.Edits))
	if s.limits == nil {
		return s, nil
	}
	s.Input.KeepSecrets = len(s.audit.Reveals) > 0
	if err := s.limits.Files(current, g.Root.IsSource).CheckModules(s.files()); err != nil {
		return nil, err
	}
	return s, s.limits.CheckAudit(s.audit)
}

func (s *Screened) files() limits.Files { return s.limits.Files(s.Input.Source, s.gate.Root.IsSource) }

// Prefetch adds to the source the files that an earlier evaluation of the root asked for.
// It leaves out those that the caller may not read, which may not be needed any more.
func (s *Screened) Prefetch(lookups []snapshot.Lookup) error {
	if len(lookups) == 0 {
		return nil
	}
	if s.limits != nil {
		files := s.files()
		isRefused := func(lookup snapshot.Lookup) bool { return files.Check(lookup) != nil }
		lookups = slices.DeleteFunc(slices.Clone(lookups), isRefused)
	}
	return s.extend(lookups)
}

// Fetch adds to the source the files that an evaluation has asked for, or refuses them.
func (s *Screened) Fetch(ctx context.Context, lookups []snapshot.Lookup) error {
	if s.limits == nil {
		return s.extend(lookups)
	}
	files := s.files()
	for _, lookup := range lookups {
		if err := files.Check(lookup); err != nil {
			return err
		}
	}
	if err := s.extend(lookups); err != nil {
		return err
	}
	return s.checkRecordedSecrets(ctx, lookups)
}

func (s *Screened) extend(lookups []snapshot.Lookup) error {
	extended, err := s.gate.Root.Extend(s.Input.Source, s.Edits, lookups)
	if err != nil {
		return err
	}
	if s.limits != nil {
		files := s.files()
		for lookup, data := range extended.Contents(lookups) {
			if err := files.CheckContent(lookup, data); err != nil {
				return err
			}
		}
	}
	s.Input.Source = extended
	return nil
}

// checkRecordedSecrets refuses a file that holds a secret of the state, if only the caller's files or tags read it.
// What a function reads is not masked.
func (s *Screened) checkRecordedSecrets(ctx context.Context, lookups []snapshot.Lookup) error {
	if s.store == nil || (len(s.Edits) == 0 && len(s.Input.Tags) == 0) {
		return nil
	}
	records, err := s.store.Snapshot(ctx)
	if err != nil {
		return err
	}
	recorded := eval.RecordedSecrets(records)
	for lookup, data := range s.Input.Source.Contents(lookups) {
		if recorded.FoundIn(string(data)) && !s.rootReads(ctx, lookup) {
			return fault.New(fault.Forbidden, "Refer to the resource that makes the secret.",
				"the proposed files or tags make a function read a file that holds a secret")
		}
	}
	return nil
}

// rootReads reports whether the root asks for a file with no help from the caller.
func (s *Screened) rootReads(ctx context.Context, lookup snapshot.Lookup) bool {
	input := s.Input
	input.Source = beforeOrEmpty(s.proposed)
	input.Tags = nil
	graph, err := s.gate.fetching().Load(ctx, input)
	return err == nil && slices.Contains(graph.Input.Source.Lookups(), lookup)
}

// mostFetches bounds how often one evaluation starts again, as it does for each file that names the next.
const mostFetches = 64

// Fetching runs an evaluation again for as long as it asks for files, and fetch adds them.
func Fetching(evaluate func() error, fetch func(*lang.NeedsFiles) error) error {
	for range mostFetches {
		err := evaluate()
		needs, ok := errors.AsType[*lang.NeedsFiles](err)
		if !ok {
			return err
		}
		if err := fetch(needs); err != nil {
			return err
		}
	}
	return fault.New(fault.LimitExceeded, "Compute the paths of files from values that stay the same.",
		"functions still ask for more files after %d evaluations", mostFetches)
}

// fetchingEvaluator loads with any file that the source asks for. It is for graphs that are only compared.
type fetchingEvaluator struct {
	lang.Evaluator
	root Root
	// edits are those that the source was proposed with. Their files are not taken from the disk.
	edits []snapshot.Edit
}

func (g *Gate) fetching(edits ...snapshot.Edit) lang.Evaluator {
	return fetchingEvaluator{Evaluator: g.Evaluator, root: g.Root, edits: edits}
}

// LoadRoot evaluates the root as it is, with no input from a caller. A variable that nobody has set is unknown.
func (g *Gate) LoadRoot(ctx context.Context, input lang.Input) (*lang.Graph, error) {
	input.UnsetIsUnknown = true
	return g.fetching().Load(ctx, input)
}

// Load implements lang.Evaluator.
func (e fetchingEvaluator) Load(ctx context.Context, input lang.Input) (graph *lang.Graph, err error) {
	load := func() (err error) {
		graph, err = e.Evaluator.Load(ctx, input)
		return err
	}
	err = Fetching(load, func(needs *lang.NeedsFiles) (err error) {
		input.Source, err = e.root.Extend(input.Source, e.edits, needs.Lookups)
		return err
	})
	return graph, err
}

// SecretTags names those of the input's tags that set a secret variable, sorted.
func (g *Gate) SecretTags(src *snapshot.Snapshot, tags map[string]string) []string {
	if g.Auditor == nil || len(tags) == 0 {
		return nil
	}
	var names []string
	for name, variable := range g.Auditor.Variables(src) {
		if _, set := tags[name]; set && variable.Secret {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
