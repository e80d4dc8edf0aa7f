package planner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// subject is one resource on its way through a level.
type subject struct {
	node *lang.Node
	// at is where its record is. In a move that is another address, or "" if its own goes to another node.
	at     addr.Addr
	schema *schema.Type
	config lang.Config
	hash   eval.Hash
	setup  eval.Setup
	// reasons says why it is reached, and outdated whether its record must be written even if nothing else happens.
	reasons  reasons
	outdated bool
	// doubtful is set if the source gives no reason to plan it, yet only its provider can tell that nothing is to do.
	doubtful bool
	// trigger is the change that makes replace_triggered_by replace it, if there is one.
	trigger addr.Addr
	change  *plan.Change
}

// visitResources decides which of one level's resources are reached, reads those and their inputs, and plans them.
func (w *pass) visitResources(ctx context.Context, nodes []*lang.Node) error {
	subjects, err := w.examine(ctx, nodes)
	if err != nil {
		return err
	}
	var reached []*subject
	for _, s := range subjects {
		if s.outdated || s.doubtful || len(s.reasons) > 0 {
			reached = append(reached, s)
		} else if err := w.skip(s); err != nil {
			return err
		}
	}
	w.sketchAhead(reached)
	if err := w.readReached(ctx, reached); err != nil {
		return err
	}
	if err := w.openEphemerals(ctx, reached); err != nil {
		return err
	}
	reached = slices.DeleteFunc(reached, w.isUnread)
	err = w.run.Each(ctx, len(reached), func(i int) error {
		return w.tolerate(ctx, reached[i].node.Addr, w.planResource(ctx, reached[i]))
	})
	if err != nil {
		return err
	}
	for _, s := range slices.DeleteFunc(reached, w.isUnread) {
		if err := w.noteReached(s); err != nil {
			return err
		}
	}
	return nil
}

// examine makes the reads that are due whatever the plan reaches, then evaluates the nodes that may have changed.
func (w *pass) examine(ctx context.Context, nodes []*lang.Node) ([]*subject, error) {
	var subjects []*subject
	var reads []readRequest
	for _, node := range nodes {
		at, err := w.locate(node)
		if err != nil {
			return nil, err
		}
		if w.forgetting[at] {
			continue // Its readers see it as it is recorded.
		}
		if err := w.convert(ctx, node, at); err != nil {
			return nil, err
		}
		subjects = append(subjects, &subject{node: node, at: at})
		reads = w.want(reads, node.Addr, w.managed(at), unreached)
	}
	if err := w.readAll(ctx, reads); err != nil {
		return nil, err
	}
	subjects = slices.DeleteFunc(subjects, func(s *subject) bool {
		read := w.reading(s.at)
		return !w.queued[s.node.Addr] && (read == nil || !read.differs)
	})
	configs, err := w.configs(ctx, nodesOf(subjects), eval.Stored)
	if err != nil {
		return nil, err
	}
	return subjects, w.run.Each(ctx, len(subjects), func(i int) (err error) {
		s := subjects[i]
		if s.schema, err = w.World.Schema(s.node.Source, schema.Resource, s.node.Type); err != nil {
			return err
		}
		if s.setup, err = w.run.Setup(ctx, s.node.Instance); err != nil {
			return err
		}
		s.config = configs[i]
		s.hash = w.run.HashResource(s.node, s.schema.Block, configs[i].Value)
		w.classify(s)
		return nil
	})
}

func nodesOf(subjects []*subject) []*lang.Node {
	nodes := make([]*lang.Node, len(subjects))
	for i, s := range subjects {
		nodes[i] = s.node
	}
	return nodes
}

// skip passes over an unchanged resource, and plans to write its record if only that is out of date.
func (w *pass) skip(s *subject) error {
	record := w.managed(s.at)
	why := w.bookkeeping(s, record)
	if len(why) == 0 && record.Imported {
		return w.noteImported(s, nil)
	}
	if len(why) == 0 {
		w.settle(s.node)
		return nil
	}
	value, ok := eval.Decode(record.Object, s.schema)
	if !ok {
		return eval.Mistake(s.node, "its record does not fit the provider's schema; plan with full to upgrade it")
	}
	c := w.newChange(s, record)
	c.Action = report.Record
	c.Why = why
	c.Before = value
	c.After = value
	c.Private = record.Object.Private
	c.Identity = record.Object.Identity
	w.changes[c.Addr] = c
	if c.From != "" {
		c.Action = report.Move
		w.spread(c.Addr, value)
	}
	return nil
}

func (w *pass) newChange(s *subject, record *state.Record) *plan.Change {
	c := &plan.Change{
		Addr:       s.node.Addr,
		Mode:       report.Managed,
		Type:       s.node.Type,
		Provider:   s.node.Source,
		ConfigHash: s.hash.Whole,
	}
	if s.at != s.node.Addr {
		c.From = s.at
		c.Vacated = s.at == ""
	}
	if record != nil {
		c.Uncertain = record.Uncertain != nil
		c.LiftsPreventDestroy = record.PreventDestroy && !eval.Protected(s.node, record)
	}
	return c
}

// readReached reads the reached resources and those they read. Drift in one of
// the latter changes what was evaluated, so the pass starts over with that knowledge.
func (w *pass) readReached(ctx context.Context, reached []*subject) error {
	var reads []readRequest
	for _, s := range reached {
		how := asReached
		record := w.managed(s.at)
		if record != nil && (record.Uncertain != nil || record.ReadAt.IsZero() ||
			record.Mark == state.MarkAffected || record.ProviderHash != s.setup.Hash) {
			how = forced
		}
		reads = w.want(reads, s.node.Addr, record, how)
	}
	own := len(reads)
	for _, a := range w.run.UpstreamOfAll(nodesOf(reached)) {
		if _, planned := w.reached[a]; !planned {
			at := a
			if c := w.changes[a]; c != nil {
				at = c.RecordAddr()
			}
			reads = w.want(reads, a, w.managed(at), asInput)
		}
	}
	if err := w.readAll(ctx, reads); err != nil {
		return err
	}
	for _, request := range reads[own:] {
		if read := w.reading(request.record.Addr); read != nil && read.differs {
			return errRedo
		}
	}
	return nil
}

// openEphemerals evaluates again, with real values, the configurations that have ephemeral parts.
func (w *pass) openEphemerals(ctx context.Context, reached []*subject) error {
	reached = slices.DeleteFunc(slices.Clone(reached), func(s *subject) bool {
		// Write-only values cause no change by themselves, so looking for one needs none of them.
		return s.doubtful || !eval.IsEphemeral(s.config.Value)
	})
	configs, err := w.configs(ctx, nodesOf(reached), eval.Live)
	if err != nil {
		return err
	}
	for i, s := range reached {
		s.config = configs[i]
	}
	return nil
}

func (w *pass) noteReached(s *subject) error {
	a := s.node.Addr
	c := s.change
	record := w.managed(s.at)
	w.weighPlanned(s)
	w.reached[a] = c.Why
	if c.Action == report.NoOp {
		return w.noteUnchanged(s)
	}
	if err := w.checkAbandoned(s, record); err != nil {
		return err
	}
	if err := w.checkSwap(s, record); err != nil {
		return err
	}
	if c.Overwrites() {
		w.noteOverwritten(c)
	}
	if c.Destroys() && s.node.Lifecycle.Keep {
		keepReplaced(c, record)
	}
	if c.Destroys() {
		if err := w.protect(c, eval.Protected(s.node, record)); err != nil {
			return err
		}
	}
	if record != nil && record.Mark == state.MarkRestless && c.Material() {
		w.warnings.Add(a, report.Reason{Kind: report.NotConverging}.String())
	}
	if c.Action == report.Create && record == nil {
		w.hashes[a] = s.hash
	}
	// Going back to the configuration that the last apply replaced undoes the work of its actor.
	goesBack := record != nil && s.hash.Whole != "" && s.hash.Whole == record.ReplacedHash
	if goesBack && (c.Action == report.Update || c.Action == report.Replace) {
		c.Reverts = w.reverts(record)
	}
	w.changes[a] = c
	w.causes[a] = w.resourceCause(s, record)
	w.spread(a, c.After)
	return nil
}

// noteUnchanged passes on the value of a resource whose provider plans no change.
func (w *pass) noteUnchanged(s *subject) error {
	if read := w.reading(s.at); read != nil && read.differs {
		w.causes[s.node.Addr] = w.resourceCause(s, read.record)
		w.spread(s.node.Addr, s.change.After)
	}
	if w.isImported(s) {
		return w.noteImported(s, s.change) // It stays a suspect until the state has it adopted.
	}
	// A mark keeps it a suspect until the state has lost the mark.
	if w.stored(s.at).Mark == "" {
		w.settle(s.node)
	}
	return nil
}

// reverts names the actor who last wrote the record, unless that is the planner.
func (w *pass) reverts(record *state.Record) *report.Reverts {
	if record.Actor == "" || record.Actor == w.Actor {
		return nil
	}
	return &report.Reverts{Actor: record.Actor, Txn: record.Txn}
}
