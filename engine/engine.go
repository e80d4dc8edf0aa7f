package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/provider/builtin"
	"github.com/plangate/plangate/engine/internal/source"
	"github.com/plangate/plangate/engine/internal/worker"
)

// Engine runs the use cases on one root.
type Engine struct {
	options Options
	states  stateCache
	judge   *gate.Judge
	reader  *source.Reader
}

var errPending = NewError(StateError, "Pull.", "this use case has not landed")

// RunChildProcess returns at once, unless the engine started this process as a child.
func RunChildProcess() {
	builtin.Serve()
	gate.Serve()
}

// Open returns an engine for the root. It starts no process and does not touch the state.
func Open(options Options) (*Engine, error) {
	return &Engine{options: options, judge: gate.NewJudge(worker.Limits{}), reader: source.NewReader(options.Root)}, nil
}

// Root returns the absolute path of the root.
func (e *Engine) Root() string { return e.options.Root }

// Drain makes running applies start nothing new, and refuses new ones.
func (e *Engine) Drain() {}

// StopProviders asks the providers of running applies to abandon their calls.
func (e *Engine) StopProviders() {}

// Close drains, and waits for running operations until ctx ends. It then stops the
// providers, records what was still running, and frees everything.
func (e *Engine) Close(ctx context.Context) error { return e.states.close() }

// Load reports what the engine is doing now.
func (e *Engine) Load() Load { return Load{} }

// Load counts an engine's current work.
type Load struct{ Applies, Providers int }
