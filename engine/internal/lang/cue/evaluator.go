package cue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/session"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

const (
	role = "spec"
	// recentGraphs is how many inputs are remembered with their graphs.
	recentGraphs = 8
)

// ServeWorker returns at once unless this process was started as an evaluator's worker.
func (Language) ServeWorker() {
	var state session.Session
	worker.Serve(role, func(method string, data []byte) ([]byte, error) {
		if method == outline.MethodEval {
			return handle(data, state.Eval)
		}
		return handle(data, state.Load)
	})
}

func handle[In, Out any](data []byte, do func(In) (Out, error)) ([]byte, error) {
	request, err := outline.Decode[In](data)
	if err != nil {
		return nil, err
	}
	answer, err := do(request)
	if err != nil {
		return nil, err
	}
	return outline.Encode(answer)
}

func call[Out, In any](
	ctx context.Context, process *worker.Process, method string, request In,
) (answer Out, err error) {
	data, err := outline.Encode(request)
	if err == nil {
		data, err = process.Call(ctx, method, data)
	}
	if err != nil {
		return answer, err
	}
	return outline.Decode[Out](data)
}

// Work counts what an Evaluator has done, so that tests can guard its speed without a clock.
type Work struct {
	// Files were parsed, Declarations evaluated, and Nodes checked against their schemas.
	Files, Declarations, Nodes int
	// Expressions counts the nodes that CUE evaluated on the values of others.
	Expressions int
	// Calls went to the worker.
	Calls int
}

// Evaluator evaluates one root, warm from each call to the next. It is safe for concurrent use.
type Evaluator struct {
	process  *worker.Process
	maxNodes int

	// turn is held for a whole exchange with the worker, and guards sent and head.
	turn chan struct{}
	sent sent
	head head

	mu     sync.Mutex
	recent []loaded // guarded by mu; the latest is last
	work   Work     // guarded by mu
}

type loaded struct {
	key   [sha256.Size]byte
	graph *lang.Graph
	err   error
}

// NewEvaluator returns an evaluator whose worker starts at the first Load.
func NewEvaluator(limits lang.Limits) *Evaluator {
	return &Evaluator{process: worker.New(role, limits.Limits), maxNodes: limits.Nodes(), turn: make(chan struct{}, 1)}
}

// Close ends the worker.
func (e *Evaluator) Close() error { return e.process.Close() }

// Work returns the totals so far.
func (e *Evaluator) Work() Work {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.work
}

func (e *Evaluator) count(work outline.Work, nodes int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.work.Files += work.Files
	e.work.Declarations += work.Declarations
	e.work.Expressions += work.Expressions
	e.work.Nodes += nodes
	e.work.Calls++
}

// Load returns the graph of a specification. Whatever is wrong with it regardless
// of the values of its nodes is an invalid_spec error that lists the diagnostics.
func (e *Evaluator) Load(ctx context.Context, in lang.Input) (*lang.Graph, error) {
	given := make(map[addr.Addr]outline.Value, len(in.Given))
	for a, value := range in.Given {
		given[a] = toOutline(value)
	}
	key, err := inputKey(in, given)
	if err != nil {
		return nil, err
	}
	if known, ok := e.recall(key); ok {
		return known.graph, known.err
	}
	select {
	case e.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { <-e.turn }()
	result, ok := e.recall(key)
	if !ok {
		result = e.load(ctx, key, in, given)
	}
	return result.graph, result.err
}

func (e *Evaluator) recall(key [sha256.Size]byte) (loaded, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.recent, func(l loaded) bool { return l.key == key })
	if i < 0 {
		return loaded{}, false
	}
	found := e.recent[i]
	e.recent = append(slices.Delete(e.recent, i, i+1), found)
	return found, true
}

func (e *Evaluator) load(
	ctx context.Context, key [sha256.Size]byte, in lang.Input, given map[addr.Addr]outline.Value,
) loaded {
	result := loaded{key: key}
	var delta *outline.Delta
	err := e.exchange(in, func(source outline.Source) (lost bool, err error) {
		request := &outline.LoadRequest{Source: source, Given: given, MaxNodes: e.maxNodes}
		delta, err = call[*outline.Delta](ctx, e.process, outline.MethodLoad, request)
		if err != nil {
			return false, err
		}
		e.count(delta.Work, len(delta.Nodes))
		return delta.Lost, nil
	})
	if err == nil {
		err = e.head.apply(delta, in)
	}
	if err != nil {
		e.sent.source = nil
		result.err = err
		return result
	}
	result.graph, result.err = e.head.result(delta, e.maxNodes)
	if result.graph != nil {
		result.graph.Given = in.Given
		result.graph.Input = in
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = append(slices.Delete(e.recent, 0, max(0, len(e.recent)+1-recentGraphs)), result)
	return result
}

func providersKey(providers []lang.Package) string {
	keys := make([]string, len(providers))
	for i, p := range providers {
		keys[i] = fmt.Sprintf("%q", []string{p.Source, p.Version, p.SchemaHash})
	}
	slices.Sort(keys)
	return fmt.Sprint(keys)
}

func inputKey(in lang.Input, given map[addr.Addr]outline.Value) ([sha256.Size]byte, error) {
	b := fmt.Appendf(nil,
		"%q %q %s %q %q", in.Source.Dir, in.Source.Digest, providersKey(in.Providers), in.Tags, in.System)
	for _, a := range slices.Sorted(maps.Keys(given)) {
		value, err := json.Marshal(given[a])
		if err != nil {
			return [sha256.Size]byte{}, fmt.Errorf("encoding the value of %s: %w", a, err)
		}
		b = fmt.Appendf(b, "%q%s", a, value)
	}
	return sha256.Sum256(b), nil
}
