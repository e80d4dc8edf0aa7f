package planner

import (
	"context"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// pass is one walk over the graph. Its maps are written only between its parallel steps.
type pass struct {
	*planner
	graph   *lang.Graph
	covered scope
	// run sees planned values. before sees recorded ones, as a deletion does.
	run, before *eval.Run
	// applied does not even see what this plan has read. It tells whether a declaration is the one that was applied.
	applied *eval.Run
	// asRecorded is set when nothing is planned from the source, so that records are served as they were made.
	asRecorded bool
	// final is set on the pass that makes the plan, and not on those that find which nodes exist.
	final bool

	suspects addr.Editor[struct{}]
	ambient  addr.Editor[string]

	levels map[addr.ListID]int // by a node's Deps
	queue  [][]addr.Addr
	// queued says, of each node that was queued, whether it needs evaluating and not only reading.
	queued map[addr.Addr]bool

	// differs holds the nodes whose value is not the one that the baseline assumes.
	differs map[addr.Addr]bool
	// spreadThrough holds the groups with such a member, and doubtedThrough those with one whose ambient value is new.
	spreadThrough, doubtedThrough map[addr.Addr]bool
	// groupInputs holds what inputsOfGroup has found.
	groupInputs sync.Map

	changes map[addr.Addr]*plan.Change
	// outputs is apart from changes because an output may take the address of a removed resource.
	outputs map[addr.Addr]*plan.Change
	causes  map[addr.Addr]plan.Cause
	// reached holds the reasons of each resource and data source that was planned.
	reached map[addr.Addr]reasons
	// withinAge holds the records that would have been read but for their refresh age.
	withinAge map[addr.Addr]bool
	// hashes holds the configurations of new resources, for rename hints.
	hashes    map[addr.Addr]eval.Hash
	adopting  adoptions
	ahead     sketchesAhead
	dataReads int
	removed   int

	// overwritten maps an address to an update or replacement at or beneath it.
	// alerted holds the nodes downstream of those.
	overwritten map[addr.Addr]*plan.Change
	alerted     map[addr.Addr]bool
	// pending holds what pendingAt has found, and following what follows has.
	pending   sync.Map
	following map[addr.Addr]bool
	// deletions calls findDeletions once.
	deletions func() deletions
}

func (p *planner) newPass(graph *lang.Graph, covered scope) *pass {
	w := &pass{
		planner: p, graph: graph, covered: covered, asRecorded: p.Destroy,
		run:      eval.New(p.World, graph, p.recordOf, &p.warnings),
		before:   eval.New(p.World, graph, p.recordOf, &p.warnings),
		suspects: p.Baseline.suspects.Edit(), ambient: p.Baseline.ambient.Edit(),
		levels: map[addr.ListID]int{}, queued: map[addr.Addr]bool{}, differs: map[addr.Addr]bool{},
		changes: map[addr.Addr]*plan.Change{},
		outputs: map[addr.Addr]*plan.Change{},
		causes:  map[addr.Addr]plan.Cause{},
		reached: map[addr.Addr]reasons{}, withinAge: map[addr.Addr]bool{}, hashes: map[addr.Addr]eval.Hash{},
		ahead:         sketchesAhead{files: map[string]bool{}},
		adopting:      newAdoptions(),
		spreadThrough: map[addr.Addr]bool{}, doubtedThrough: map[addr.Addr]bool{},
		overwritten: map[addr.Addr]*plan.Change{}, alerted: map[addr.Addr]bool{}, following: map[addr.Addr]bool{},
	}
	for _, shape := range graph.Shapes {
		if shape.StandIn != "" {
			w.following[shape.StandIn] = false // Nothing keeps up with nodes that are missing.
		}
	}
	w.run.Waits = func(node *lang.Node) bool { return len(w.awaited(node)) > 0 }
	storedOf := func(a addr.Addr) *state.Record { return p.stored(p.moves.recordAddr(a)) }
	w.applied = eval.New(p.World, graph, storedOf, &p.warnings)
	w.run.Reread = w.rereadForProviders()
	w.before.Reread = w.run.Reread
	w.deletions = sync.OnceValue(w.findDeletions)
	return w
}

func (w *pass) close() {
	for _, record := range w.run.Calls() {
		w.keep(record)
	}
	w.run.Close()
	w.before.Close()
	w.applied.Close()
}

func (w *pass) learned() *Baseline {
	learned := *w.Baseline
	learned.suspects = w.suspects.Done()
	learned.ambient = w.ambient.Done()
	learned.given = w.Input.Given
	if !w.names.Empty() {
		learned.names = w.names
	}
	return &learned
}

func (w *pass) walk(ctx context.Context) error {
	w.seed()
	for level := 0; len(w.queue[level:]) > 0; level++ { // The queue grows as it is walked.
		var resources, assertions, others []*lang.Node
		for _, a := range addr.Sorted(w.queue[level]) {
			switch node := w.run.Node(a); node.Kind {
			case lang.Resource:
				resources = append(resources, node)
			case lang.Assertion:
				assertions = append(assertions, node)
			default:
				others = append(others, node)
			}
		}
		if err := w.visitAssertions(ctx, assertions); err != nil {
			return err
		}
		if err := w.visitOthers(ctx, others); err != nil {
			return err
		}
		if err := w.visitResources(ctx, resources); err != nil {
			return err
		}
	}
	return nil
}

// seed queues what the baseline cannot vouch for, what the request names, and what is due to be read.
func (w *pass) seed() {
	for _, a := range w.among(w.Baseline.suspects) {
		w.push(a, true)
	}
	for _, a := range w.among(w.Baseline.impure) {
		w.push(a, true)
	}
	w.seedMoves()
	for _, a := range w.Replace {
		w.push(a, true)
	}
	for _, a := range w.among(w.Baseline.aged) {
		w.push(a, false)
	}
	for a, read := range w.readings {
		w.push(a, read.differs)
	}
	kinds := volatile
	if w.Full || w.Refresh == RefreshAll || w.Refresh == RefreshExpired {
		kinds = append(slices.Clone(kinds), lang.Resource)
	}
	if w.covered != nil {
		for a := range w.covered {
			if node := w.run.Node(a); node != nil && slices.Contains(kinds, node.Kind) {
				w.push(a, w.Full || w.Survey)
			}
		}
		if w.final {
			w.seedAssertions()
		}
		return
	}
	for _, kind := range kinds {
		for node := range w.graph.OfKind(kind) {
			w.push(node.Addr, w.Full || w.Survey)
		}
	}
}

// volatile lists the kinds whose values can change while source and state do not.
var volatile = []lang.Kind{lang.Provider, lang.Data, lang.Env, lang.RemoteOutputs}

// among lists the covered members of a set, at the cost of the scope if there is one.
func (w *pass) among(set addr.Tree[struct{}]) []addr.Addr {
	var out []addr.Addr
	if w.covered == nil {
		for a := range set.Under("") {
			out = append(out, a)
		}
	}
	for a := range w.covered {
		if _, ok := set.Get(a); ok {
			out = append(out, a)
		}
	}
	return out
}

func (w *pass) push(a addr.Addr, evaluate bool) {
	if already, queued := w.queued[a]; queued {
		w.queued[a] = already || evaluate
		return
	}
	node := w.run.Node(a)
	if node == nil || lang.IsGroup(a) || !w.includes(node) {
		return
	}
	w.queued[a] = evaluate
	level := w.level(node)
	for len(w.queue) <= level {
		w.queue = append(w.queue, nil)
	}
	w.queue[level] = append(w.queue[level], a)
}

// includes also takes in an output that reads nothing but covered nodes, so that it keeps up with them.
func (w *pass) includes(node *lang.Node) bool {
	switch {
	case w.covered.has(node.Addr):
		return true
	case node.Kind == lang.Assertion:
		return w.final && w.bearsOn(node)
	case node.Kind == lang.Output:
		// OpenTofu's outputs may be judged only once their values are final.
		return w.follows(node) && (w.final || w.graph.Dialect == lang.CUE)
	default:
		return node.Kind == lang.Value && w.final && w.follows(node)
	}
}

// follows reports whether all that a node depends on is covered, or only computes from what is.
func (w *pass) follows(node *lang.Node) bool {
	follows, known := w.following[node.Addr]
	if !known {
		follows = !slices.ContainsFunc(node.Deps, func(dep addr.Addr) bool { return !w.keepsUp(dep) })
		w.following[node.Addr] = follows
	}
	return follows
}

// keepsUp reports whether the node at a is covered, or only computes from what is.
func (w *pass) keepsUp(a addr.Addr) bool {
	node := w.run.Node(a)
	return w.covered.has(a) || ((node.Kind == lang.Value || node.Kind == lang.Assertion) && w.follows(node))
}

func (w *pass) level(node *lang.Node) int {
	level, ok := w.levels[addr.IDOf(node.Deps)]
	if !ok {
		for _, dep := range node.Deps {
			level = max(level, w.level(w.run.Node(dep))+1)
		}
		w.levels[addr.IDOf(node.Deps)] = level
	}
	return level
}

// spread notes that the node's value is not the recorded one, and queues its dependents.
func (w *pass) spread(a addr.Addr, value cty.Value) {
	w.run.Set(a, value)
	w.differs[a] = true
	w.graph.EachDependent(a, w.spreadThrough, func(dependent addr.Addr) { w.push(dependent, true) })
}

func (w *pass) inputsDiffer(node *lang.Node) bool {
	return slices.ContainsFunc(node.Deps, func(dep addr.Addr) bool { return w.differs[dep] || w.spreadThrough[dep] })
}

// settle clears a node that matches its record, unless it was judged on values that are only planned.
func (w *pass) settle(node *lang.Node) {
	if !w.inputsDiffer(node) && !w.leftBehind(node) {
		w.suspects.Delete(node.Addr)
	}
}

// leftBehind reports whether the state holds something of another kind at the node's address.
func (w *pass) leftBehind(node *lang.Node) bool {
	_, output := w.State.Outputs[node.Addr]
	record := w.record(node.Addr)
	return (output && node.Kind != lang.Output) || (record != nil && record.Mode != eval.ModeOf(node))
}

// pendingUpstream lists the resources just upstream of a whose objects an apply will change.
func (w *pass) pendingUpstream(a addr.Addr) []addr.Addr {
	var pending []addr.Addr
	for _, up := range w.run.Upstream(a) {
		c := w.changes[up]
		if c != nil && (c.Action == report.Create || c.Action == report.Update || c.Action == report.Replace) {
			pending = append(pending, up)
		}
	}
	return pending
}

// configs evaluates nodes together, and reports the mistakes of all of them at once.
func (w *pass) configs(ctx context.Context, nodes []*lang.Node, depth eval.Depth) ([]lang.Config, error) {
	configs, err := w.run.Configs(ctx, addrsOf(nodes), depth)
	if err != nil {
		return nil, err
	}
	var diagnostics []fault.Diagnostic
	for _, config := range configs {
		diagnostics = append(diagnostics, config.Diagnostics...)
	}
	return configs, eval.Invalid(diagnostics)
}

func addrsOf(nodes []*lang.Node) []addr.Addr {
	addrs := make([]addr.Addr, len(nodes))
	for i, node := range nodes {
		addrs[i] = node.Addr
	}
	return addrs
}
