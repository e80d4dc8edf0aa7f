package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue"
	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/builtin"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// frontEnd is the language that roots are written in.
var frontEnd lang.Language = cue.Language{}

// Engine runs the use cases on one root.
type Engine struct {
	// options has its defaults filled in, and absolute paths.
	options Options
	// typedRoot is the root as the user wrote it, for messages.
	typedRoot string
	// stateFromSettings is set when the options named no state, so that $settings may.
	stateFromSettings bool

	language  lang.Language
	states    stateCache
	reader    *source.Reader
	catalogs  *install.Watcher
	evaluator lang.ClosableEvaluator
	judge     *gate.Judge
	pool      *provider.Pool
	applies   applies
	plans     planCache

	baseline atomic.Pointer[estateBaseline]
}

// estateBaseline is what the last plan learned, and of which estate.
type estateBaseline struct {
	estate  string
	learned *planner.Baseline
}

// RunChildProcess returns at once, unless the engine started this process as a child.
func RunChildProcess() {
	frontEnd.ServeWorker()
	gate.Serve()
	builtin.Serve()
}

// Open returns an engine for the root. It starts no process and does not touch the state.
func Open(options Options) (*Engine, error) {
	root, err := filepath.Abs(options.Root)
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, fault.New(fault.InvalidArgument, "Give the directory that holds the specification.", "the root %s is not a directory", options.Root)
	}
	e := &Engine{options: options, typedRoot: options.Root, stateFromSettings: options.State == ""}
	e.options.Root = root
	e.language = frontEnd
	e.fillDefaults()
	e.reader = e.newReader()
	if e.stateFromSettings {
		e.findState()
	}
	limits := worker.Limits{Timeout: e.options.Limits.EvalTimeout, Memory: e.options.Limits.EvalMemory}
	e.catalogs = install.NewWatcher(e.module(), e.options.Home)
	e.evaluator = e.language.NewEvaluator(lang.Limits{Limits: limits, MaxNodes: e.options.Limits.MaxResources})
	e.judge = gate.NewJudge(limits, e.catalogs)
	e.pool = provider.NewPool(provider.Options{
		Root: root, Record: e.options.Record, Replay: e.options.Replay, Protected: e.guardedPaths(), Logger: e.options.Logger,
	})
	return e, nil
}

func (e *Engine) fillDefaults() {
	o := &e.options
	o.Limits, o.Parallelism = o.Limits.withDefaults(), cmp.Or(max(o.Parallelism, 0), 10)
	o.Home, o.Logger = cmp.Or(o.Home, install.DefaultHome()), cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	for _, path := range []*string{&o.Home, &o.PluginDir, &o.Record, &o.Replay} {
		*path = e.absolute(*path)
	}
}

// findState takes the state's place from $settings. That is read once, so a server never changes state unnoticed.
func (e *Engine) findState() {
	if snapshot, err := e.reader.Read(); err == nil {
		if e.options.State = e.language.StatePath(snapshot); e.options.State != "" {
			e.reader = e.newReader()
		}
	}
}

func (e *Engine) newReader() *source.Reader {
	return source.NewReader(e.language, e.Root(), e.guardedPaths()...)
}

// privatePaths lists the places that hold secrets.
func (e *Engine) privatePaths() []string {
	var paths []string
	for _, path := range []string{e.stateLocation(), e.options.Record, e.options.Replay} {
		if path != "" && !state.IsURL(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// guardedPaths adds the policies: none of these is source, or for a specification to write.
func (e *Engine) guardedPaths() []string {
	paths := e.privatePaths()
	for _, policy := range e.options.Policies {
		paths = append(paths, e.absolute(policy))
	}
	return paths
}

// absolute resolves a path from the root. No path stays none.
func (e *Engine) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(e.Root(), path)
}

// Root returns the absolute path of the root.
func (e *Engine) Root() string { return e.options.Root }

// Drain makes running applies start nothing new, and refuses new ones.
func (e *Engine) Drain() { e.applies.drain() }

// StopProviders drains, and asks the providers of running applies to abandon their calls.
func (e *Engine) StopProviders() { e.applies.stop() }

// Close drains, and waits for running operations until ctx ends. It then stops the
// providers, records what was still running, and frees everything.
func (e *Engine) Close(ctx context.Context) error {
	const grace = 500 * time.Millisecond
	ended := e.applies.drain()
	select {
	case <-ended:
	case <-ctx.Done():
		go e.applies.stop()
		select {
		case <-ended:
		case <-time.After(grace):
		}
	}
	err := e.pool.Close()
	<-ended
	e.evaluator.Close()
	return errors.Join(err, e.judge.Close(), e.states.close())
}

// Load reports what the engine is doing now.
func (e *Engine) Load() Load { return Load{Applies: e.applies.count(), Providers: e.pool.Running()} }

// Load counts an engine's current work.
type Load struct{ Applies, Providers int }
