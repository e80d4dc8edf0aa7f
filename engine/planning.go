package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/plan"
	"github.com/plangate/plangate/engine/internal/planner"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/source"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
)

// Inputs are what a specification is evaluated with, besides the files in the root.
type Inputs struct {
	Tags map[string]string `json:"tags,omitempty"`
	// SystemTags injects CUE's system variables.
	SystemTags bool `json:"system_tags,omitempty"`
	// Files maps root-relative paths to proposed text, or to nil for a removal.
	Files map[string]*string `json:"-"`
}

// read snapshots the source, with the proposed files in place.
func (e *Engine) read(ctx context.Context, inputs Inputs, catalog *install.Catalog) (input spec.Input, edits []source.Edit, err error) {
	input = spec.Input{Providers: packages(catalog), Tags: inputs.Tags}
	if inputs.SystemTags {
		input.System = spec.SystemVariables()
	}
	if len(inputs.Files) == 0 {
		input.Source, err = e.reader.Read()
	} else if input.Source, edits, err = e.reader.Propose(inputs.Files); err == nil {
		err = e.checkEmbedded(ctx, input.Source)
	}
	return input, edits, err
}

// planning is the part that plan, why and drift share.
type planning struct {
	*surroundings
	engine  *Engine
	call    *call
	planner *planner.Planner
	edits   []source.Edit
	// edited and unchecked are those of plan.Plan, once the edits have been vetted.
	edited    []addr.Addr
	unchecked string
	// stored is set once the reads have been written back.
	stored bool
}

// planned runs a use case that plans. Whatever comes of it, what its reads found is kept.
func (e *Engine) planned(ctx context.Context, caller Caller, act string, arguments any, inputs Inputs, use func(*planning) error) error {
	var listeners audience
	defer listeners.join(caller)()
	return e.call(ctx, caller, act, arguments, func(c *call) error {
		if len(inputs.Files) > 0 {
			c.entry.Message = "proposes " + strings.Join(slices.Sorted(maps.Keys(inputs.Files)), ", ")
		}
		p, err := e.newPlanning(ctx, caller, c, inputs)
		if err != nil {
			return e.located(err)
		}
		p.planner.Emit = listeners.emit
		err = run.Contain(func() error { return use(p) })
		return e.located(cmp.Or(err, p.writeBack(context.WithoutCancel(ctx), nil)))
	})
}

func (e *Engine) newPlanning(ctx context.Context, caller Caller, c *call, inputs Inputs) (*planning, error) {
	around, err := e.surroundings(ctx, caller, c.store)
	if err != nil {
		return nil, err
	}
	p := &planning{surroundings: around, engine: e, call: c}
	request := planner.Request{World: e.world(around, c.store, false), Actor: caller.Actor, Now: time.Now().UTC(), Refresh: planner.RefreshAge}
	if request.Input, p.edits, err = e.read(ctx, inputs, around.catalog); err != nil {
		return nil, err
	}
	if last := e.baseline.Load(); last != nil && last.estate == c.store.Estate() {
		request.Baseline = last.learned
	}
	if request.State, err = c.store.Snapshot(ctx); err != nil {
		return nil, err
	}
	request.Vet = func(graph *spec.Graph, covers func(addr.Addr) bool, final bool) error {
		return p.vet(ctx, graph, covers, final)
	}
	p.planner = planner.New(request)
	return p, nil
}

func (p *planning) vet(ctx context.Context, graph *spec.Graph, covers func(addr.Addr) bool, final bool) error {
	if len(p.edits) > 0 {
		if err := p.vetProposal(ctx, graph, covers, final); err != nil {
			return err
		}
	}
	if declared := graph.Settings.StatePath; p.engine.stateFromSettings && declared != p.engine.options.State {
		return fault.New(fault.InvalidSpec, "Write $settings.state.path as a plain string, and start plangate again.",
			"$settings.state.path does not name the state that this process has open")
	}
	if p.limits == nil {
		return nil
	}
	return p.limits.Vet(ctx, graph, covers)
}

func (p *planning) vetProposal(ctx context.Context, graph *spec.Graph, covers func(addr.Addr) bool, final bool) error {
	proposal, input := gate.Proposal{Proposed: graph}, p.planner.Input
	var err error
	if input.Source, err = p.engine.reader.Read(); err == nil {
		proposal.Current, err = p.engine.evaluator.Load(ctx, input)
	}
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	if p.limits != nil {
		if err := p.limits.VetProposal(ctx, proposal); err != nil {
			return err
		}
	}
	if !final {
		return nil
	}
	p.edited, p.unchecked = graph.Since(proposal.Current), proposal.Unchecked(input.Source, p.planner.Input.Source)
	return proposal.CheckScope(func(a addr.Addr) bool { return covers(a) || addr.AnyCovers(p.planner.Only, a) })
}

// plan makes the plan, and keeps what it learned for the next.
func (p *planning) plan(ctx context.Context) (*plan.Plan, error) {
	made, err := p.planner.Plan(ctx)
	if err == nil {
		p.engine.baseline.Store(&estateBaseline{p.call.store.Estate(), p.planner.Learned()})
	}
	return made, err
}

// writeBack stores the reads in a transaction of their own, and tells the plan, if any, which revisions that raised.
func (p *planning) writeBack(ctx context.Context, made *plan.Plan) error {
	if p.stored || (len(p.planner.WriteBacks()) == 0 && len(p.planner.Forgotten()) == 0) {
		return nil
	}
	var raised []addr.Addr
	err := p.call.store.Update(ctx, func(tx *state.Tx) (err error) {
		raised, err = p.storeReads(tx)
		return err
	})
	p.stored = true
	for _, a := range raised {
		if made == nil {
			break
		}
		if _, pinned := made.Revisions[a]; pinned {
			made.Revisions[a]++
		}
	}
	return err
}

func (p *planning) storeReads(tx *state.Tx) (raised []addr.Addr, err error) {
	if p.stored {
		return nil, nil
	}
	for _, back := range p.planner.WriteBacks() {
		stored, err := tx.Refresh(back.Record, back.Expected, back.Raise)
		if err != nil {
			return nil, err
		}
		if !stored && back.Raise {
			if stored, err = foundAlready(tx, back); err != nil {
				return nil, err
			}
		}
		if stored && back.Raise {
			raised = append(raised, back.Record.Addr)
		}
	}
	for _, a := range p.planner.Forgotten() {
		if err := tx.Forget(a); err != nil {
			return nil, err
		}
	}
	return raised, nil
}

// foundAlready reports whether another call's read has just stored the same difference.
func foundAlready(tx *state.Tx, back planner.WriteBack) (bool, error) {
	snapshot, err := tx.Snapshot()
	if err != nil {
		return false, err
	}
	ours := back.Record
	theirs, ok := snapshot.Records.Get(ours.Addr)
	return ok && theirs.Revision == back.Expected+1 && theirs.Mark != "" && theirs.Mark == ours.Mark && theirs.Txn == ours.Txn &&
		theirs.Uncertain == nil && theirs.Object != nil && bytes.Equal(theirs.Object.Attributes, ours.Object.Attributes), nil
}

// checkReserved refuses pending changes on another actor's reservation.
func (p *planning) checkReserved(ctx context.Context, changes []*plan.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return p.call.store.View(ctx, func(tx *state.Tx) error { return tx.CheckReserved(p.planner.Actor, plan.Writes(changes)) })
}

func parseRefresh(text string) (planner.RefreshMode, error) {
	switch mode := planner.RefreshMode(cmp.Or(text, "age")); mode {
	case planner.RefreshAge, planner.RefreshExpired, planner.RefreshAll, planner.RefreshNone:
		return mode, nil
	default:
		return "", fault.New(fault.InvalidArgument, "Give age, expired, all or false.", "%.80q is not a refresh mode", text)
	}
}

// located rewrites a mistake in the specification to name its places as the user would open them.
func (e *Engine) located(err error) error {
	if !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	mistake := fault.From(err, fault.InvalidSpec)
	if mistake.Details == nil || len(mistake.Details.Diagnostics) == 0 {
		return mistake
	}
	dir := filepath.ToSlash(filepath.Clean(e.typedRoot))
	if filepath.IsLocal(e.typedRoot) && dir != "." {
		dir = "./" + dir
	}
	lines := strings.Split(mistake.Message, "\n")
	for i, line := range lines {
		if place, indented := strings.CutPrefix(line, "    "); indented && positionLine.MatchString(place) {
			lines[i] = "    " + dir + "/" + strings.TrimPrefix(place, "./")
		}
	}
	mistake.Message = fmt.Sprintf("evaluating %s:\n%s", dir, strings.Join(lines, "\n"))
	return mistake
}

var positionLine = regexp.MustCompile(`^\S.*\.cue:\d+(:\d+)?$`)
