package evaluate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/expand"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// Evaluator evaluates one root, warm from each call to the next. It is safe for concurrent use.
type Evaluator struct {
	process  *worker.Process
	maxNodes int

	// A turn is held for a whole exchange with the worker, and guards mirror.
	turns  *lang.Turns
	mirror mirror

	mu   sync.Mutex
	work expand.Work // guarded by mu
}

// NewEvaluator returns an evaluator whose worker starts at the first Load.
func NewEvaluator(limits lang.Limits) *Evaluator {
	return &Evaluator{process: worker.New(role, limits.Limits), maxNodes: limits.Nodes(), turns: lang.NewTurns()}
}

// Close ends the worker.
func (e *Evaluator) Close() error { return e.process.Close() }

// Work returns the totals so far.
func (e *Evaluator) Work() expand.Work {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.work
}

// Load implements [lang.Evaluator].
func (e *Evaluator) Load(ctx context.Context, in lang.Input) (*lang.Graph, error) {
	request := e.newRequest(in)
	return e.turns.Load(ctx, keyOf(in, request), func() lang.Loaded {
		graph, occasional, err := e.load(ctx, in, request)
		return lang.Loaded{Graph: graph, Err: err, Repeatable: err == nil && !occasional}
	})
}

// newRequest returns all of a request but the files.
func (e *Evaluator) newRequest(in lang.Input) *expand.LoadRequest {
	request := &expand.LoadRequest{
		Settings:       hclfiles.Settings(in),
		System:         in.System,
		KeepSecrets:    in.KeepSecrets,
		UnsetIsUnknown: in.UnsetIsUnknown,
		Given:          make(map[addr.Addr]string, len(in.Given)),
		MaxNodes:       e.maxNodes,
	}
	for _, p := range in.Providers {
		request.Providers = append(request.Providers,
			expand.Provider{Source: p.Source, Version: p.Version, SchemaHash: p.SchemaHash})
	}
	for a, value := range in.Given {
		request.Given[a] = string(packed.Append(nil, value))
	}
	return request
}

// surroundingsOf spells the part of an input that all of a worker's work rests on.
func surroundingsOf(in lang.Input) string {
	text := fmt.Sprintf("%q %t", in.System, in.KeepSecrets)
	for _, p := range in.Providers {
		text += fmt.Sprintf(" %q %q %q", p.Source, p.Version, p.SchemaHash)
	}
	return text
}

func keyOf(in lang.Input, request *expand.LoadRequest) [sha256.Size]byte {
	text := fmt.Appendf(nil, "%s %s %#v %q %t", in.Source.Digest, surroundingsOf(in), in.Settings, in.Tags,
		in.UnsetIsUnknown)
	for _, a := range slices.Sorted(maps.Keys(request.Given)) {
		text = packed.AppendText(packed.AppendText(text, string(a)), request.Given[a])
	}
	return sha256.Sum256(text)
}

// load has the worker load an input, and answers its questions until it has none. The caller holds the turn.
func (e *Evaluator) load(
	ctx context.Context, in lang.Input, request *expand.LoadRequest,
) (graph *lang.Graph, occasional bool, err error) {
	request.Occasion = occasionOf(ctx)
	for {
		delta, err := e.send(ctx, in, request)
		if err != nil {
			return nil, false, err
		}
		request.Schemas, err = describe(in.Providers, delta.Wants.Types)
		if err != nil {
			return nil, false, err
		}
		switch wants := delta.Wants; {
		case wants.Lost:
			e.mirror = mirror{}
		case len(wants.Types) > 0: // With the types, it may want other things or none.
		case len(wants.Files) > 0:
			return nil, false, &lang.NeedsFiles{Lookups: wants.Files}
		case len(wants.Calls) > 0:
			if err := answer(ctx, &request.Occasion, wants.Calls); err != nil {
				return nil, false, err
			}
		case delta.TooMany:
			return nil, false, lang.TooManyNodes(e.maxNodes)
		case len(delta.Problems) > 0:
			// A warning may name the cause.
			return nil, false, lang.Invalid(append(delta.Problems, delta.Warnings...))
		default:
			graph, err := e.mirror.apply(delta, in)
			return graph, delta.Occasional, err
		}
	}
}

// send makes one call, with the files that the worker does not have yet.
func (e *Evaluator) send(ctx context.Context, in lang.Input, request *expand.LoadRequest) (*expand.Delta, error) {
	m := &e.mirror
	surroundings := surroundingsOf(in)
	request.Fresh = m.source == nil || m.surroundings != surroundings
	if request.Fresh {
		*m = mirror{source: &snapshot.Snapshot{}, surroundings: surroundings, graph: &lang.Graph{}}
	}
	request.Changed, request.Removed = in.Source.Since(m.source)
	m.source = in.Source
	m.isCurrent = false
	m.isWhole = len(request.Only) == 0
	m.part = request.Only
	m.parsedAll = m.parsedAll || len(request.OnlyFiles) == 0
	delta, err := call[expand.Delta](ctx, e.process, methodLoad, request)
	if err != nil {
		*m = mirror{}
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.work.Files += delta.Work.Files
	e.work.Nodes += delta.Work.Nodes
	e.work.Bytes += delta.Work.Bytes
	e.work.Steps += delta.Work.Steps
	return delta, nil
}
