package eval

import (
	"context"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// Run holds the values of one pass over a graph. It is safe for concurrent use.
type Run struct {
	*World
	Graph *lang.Graph
	// Waits, if set, reports whether something upstream of a node has yet to be applied.
	Waits func(*lang.Node) bool
	// Reread, if set, may give a fresher value for a data source that was not set than the recorded one.
	Reread func(ctx context.Context, run *Run, node *lang.Node) (cty.Value, bool)

	record   func(addr.Addr) *state.Record
	warnings *Warnings

	values    memo[valueKey, cty.Value]
	instances memo[instanceKey, *Instance]
	setups    memo[addr.Addr, Setup]
	echoless  memo[addr.Addr, lang.Config]
	// environment has one entry.
	environment memo[struct{}, *secrets.Index]

	mu       sync.Mutex
	set      map[addr.Addr]cty.Value     // guarded by mu
	upstream map[upstreamKey][]addr.Addr // guarded by mu
	leases   []Provider                  // guarded by mu
	closers  []func() error              // guarded by mu
	calls    []*state.Record             // guarded by mu
	counts   Counts                      // guarded by mu
}

// Counts says what a run has resolved through providers.
type Counts struct{ EphemeralOpened, FunctionsCalled int }

// New starts a run in which a resource or data source that was not set has its recorded value.
func New(world *World, graph *lang.Graph, record func(addr.Addr) *state.Record, warnings *Warnings) *Run {
	return &Run{
		World: world, Graph: graph, record: record, warnings: warnings,
		set: map[addr.Addr]cty.Value{}, upstream: map[upstreamKey][]addr.Addr{},
	}
}

// Node returns the node at a, or nil.
func (r *Run) Node(a addr.Addr) *lang.Node {
	node, _ := r.Graph.Nodes.Get(a)
	return node
}

// Counts returns what the run has resolved so far.
func (r *Run) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

func (r *Run) started() []Provider {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.leases)
}

// NeedsRenewal reports whether running writes keep one of the run's providers in a process that is due.
func (r *Run) NeedsRenewal() bool { return slices.ContainsFunc(r.started(), Provider.NeedsRenewal) }

// Stop asks the run's providers to abandon their calls.
func (r *Run) Stop() {
	for _, lease := range r.started() {
		lease.Stop()
	}
}

// Kill ends the processes of the providers that Stop has not moved.
func (r *Run) Kill() {
	for _, lease := range r.started() {
		lease.Kill()
	}
}

// Close closes the ephemerals, last opened first, and gives the providers back.
func (r *Run) Close() {
	r.mu.Lock()
	closers := r.closers
	leases := r.leases
	r.closers = nil
	r.leases = nil
	r.mu.Unlock()
	for _, closeEphemeral := range slices.Backward(closers) {
		if err := closeEphemeral(); err != nil {
			r.warnings.Add("", err.Error())
		}
	}
	for _, lease := range leases {
		lease.Release()
	}
}
