// Package run gives one plan or apply the values of its nodes and their providers.
//
// Its owner walks the resources and data sources in dependency order and sets their values.
// Everything else (providers, ephemerals, functions, the environment) is resolved here on
// first demand, so that what nobody needs is never started or opened.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/secrets"
	"github.com/plangate/plangate/engine/internal/spec"
	"github.com/plangate/plangate/engine/internal/state"
)

// World is what lies around a run.
type World struct {
	Evaluator *spec.Evaluator
	Catalog   *install.Catalog
	Key       secrets.Key
	Acquire   func(context.Context, provider.Launch, cty.Value) (Provider, error)
	// Outputs reads the outputs of the root or state at a path, without the sensitive ones.
	Outputs func(ctx context.Context, path string) (cty.Value, error)
	// RecordedSecrets returns the secrets that the state holds.
	RecordedSecrets func(context.Context) (secrets.Set, error)
	// Guard refuses a node that may not be resolved with that configuration.
	Guard       func(*spec.Node, cty.Value) error
	Parallelism int
}

// Run holds the values of one pass over a graph. It is safe for concurrent use.
type Run struct {
	*World
	Graph *spec.Graph
	// Waits, if set, reports whether something upstream of a node has yet to be applied.
	Waits func(*spec.Node) bool

	record   func(addr.Addr) *state.Record
	warnings *Warnings

	values    memo[valueKey, cty.Value]
	instances memo[instanceKey, *Instance]
	setups    memo[addr.Addr, Setup]

	mu       sync.Mutex
	set      map[addr.Addr]cty.Value   // guarded by mu
	upstream map[addr.Addr][]addr.Addr // guarded by mu
	leases   []Provider                // guarded by mu
	closers  []func() error            // guarded by mu
	calls    []*state.Record           // guarded by mu
	counts   Counts                    // guarded by mu
}

// Counts says what a run has resolved through providers.
type Counts struct{ EphemeralOpened, FunctionsCalled int }

// New starts a run in which a resource or data source that was not set has its recorded value.
func New(world *World, graph *spec.Graph, record func(addr.Addr) *state.Record, warnings *Warnings) *Run {
	return &Run{
		World: world, Graph: graph, record: record, warnings: warnings,
		set: map[addr.Addr]cty.Value{}, upstream: map[addr.Addr][]addr.Addr{},
	}
}

// Node returns the node at a, or nil.
func (r *Run) Node(a addr.Addr) *spec.Node {
	node, _ := r.Graph.Nodes.Get(a)
	return node
}

// Counts returns what the run has resolved so far.
func (r *Run) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Upstream lists the nearest resources that the node at a depends on, through any other kinds of node.
func (r *Run) Upstream(a addr.Addr) []addr.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.upstreamLocked(a)
}

func (r *Run) upstreamLocked(a addr.Addr) []addr.Addr {
	found, ok := r.upstream[a]
	if node := r.Node(a); !ok && node != nil {
		for _, dep := range node.Deps {
			if other := r.Node(dep); other != nil && other.Kind == spec.Resource {
				found = append(found, dep)
			} else {
				found = append(found, r.upstreamLocked(dep)...)
			}
		}
		found = addr.Sorted(found)
		r.upstream[a] = found
	}
	return found
}

// Stop asks the run's providers to abandon their calls.
func (r *Run) Stop() {
	r.mu.Lock()
	leases := slices.Clone(r.leases)
	r.mu.Unlock()
	for _, lease := range leases {
		lease.Stop()
	}
}

// Close closes the ephemerals, last opened first, and gives the providers back.
func (r *Run) Close() {
	r.mu.Lock()
	closers, leases := r.closers, r.leases
	r.closers, r.leases = nil, nil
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

// failure says which node was being worked on, and how, when err occurred.
func failure(a addr.Addr, doing string, err error) error {
	if inner, ok := errors.AsType[*fault.Error](err); err == nil || (ok && inner.Details != nil) {
		return err
	}
	return fault.From(fmt.Errorf("%s: %s: %w", a, doing, err), fault.ProviderError).With(fault.Details{Addr: string(a)})
}

// memo computes each key's value once, however many goroutines ask for it.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() (V, error) // guarded by mu
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	entry, ok := m.entries[key]
	if !ok {
		if m.entries == nil {
			m.entries = map[K]func() (V, error){}
		}
		entry = sync.OnceValues(compute)
		m.entries[key] = entry
	}
	m.mu.Unlock()
	return entry()
}
