package cue

import (
	"context"
	"crypto/sha256"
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

const role = "spec"

// ServeWorker returns at once unless this process was started as an evaluator's worker.
func (Language) ServeWorker() {
	var state session.Session
	worker.Serve(role, func(method string, data []byte) ([]byte, error) {
		if method == outline.MethodEval {
			return worker.Answer(data, state.Eval)
		}
		return worker.Answer(data, state.Load)
	})
}

// Work counts what an Evaluator has done.
type Work = outline.Work

// Evaluator evaluates one root, warm from each call to the next. It is safe for concurrent use.
type Evaluator struct {
	process  *worker.Process
	maxNodes int

	// A turn is held for a whole exchange with the worker, and guards sent and head.
	turns *lang.Turns
	sent  sent
	head  head

	mu   sync.Mutex
	work Work // guarded by mu
}

// NewEvaluator returns an evaluator whose worker starts at the first Load.
func NewEvaluator(limits lang.Limits) *Evaluator {
	return &Evaluator{process: worker.New(role, limits.Limits), maxNodes: limits.Nodes(), turns: lang.NewTurns()}
}

// Close ends the worker.
func (e *Evaluator) Close() error { return e.process.Close() }

// Work returns the totals so far.
func (e *Evaluator) Work() Work {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.work
}

func (e *Evaluator) count(work Work) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.work.Files += work.Files
	e.work.Declarations += work.Declarations
	e.work.Expressions += work.Expressions
	e.work.Nodes += work.Nodes
	e.work.Calls++
}

// Load returns the graph of a specification. Whatever is wrong with it regardless
// of the values of its nodes is an invalid_spec error that lists the diagnostics.
func (e *Evaluator) Load(ctx context.Context, in lang.Input) (*lang.Graph, error) {
	request := &outline.LoadRequest{Given: map[addr.Addr]outline.Value{}, MaxNodes: e.maxNodes}
	text := fmt.Appendf(nil,
		"%q %q %s %q %q", in.Source.Dir, in.Source.Digest, providersKey(in.Providers), in.Tags, in.System)
	for _, a := range slices.Sorted(maps.Keys(in.Given)) {
		value := toOutline(in.Given[a])
		request.Given[a] = value
		text = value.AppendMeaning(fmt.Appendf(text, "%q", a))
	}
	return e.turns.Load(ctx, sha256.Sum256(text), func() lang.Loaded { return e.load(ctx, in, request) })
}

func (e *Evaluator) load(ctx context.Context, in lang.Input, request *outline.LoadRequest) lang.Loaded {
	delta, err := exchange[outline.Delta](ctx, e, in, outline.MethodLoad, request, &request.Source)
	if err == nil {
		e.count(delta.Work)
		err = e.head.apply(delta, in)
	}
	if err != nil {
		e.sent.source = nil
		return lang.Loaded{Err: err}
	}
	graph, err := e.head.result(delta, e.maxNodes)
	if graph != nil {
		graph.Given = in.Given
		graph.Input = in
	}
	return lang.Loaded{Graph: graph, Err: err, Repeatable: true}
}

func providersKey(providers []lang.Package) string {
	keys := make([]string, len(providers))
	for i, p := range providers {
		keys[i] = fmt.Sprintf("%q", []string{p.Source, p.Version, p.SchemaHash})
	}
	slices.Sort(keys)
	return fmt.Sprint(keys)
}
