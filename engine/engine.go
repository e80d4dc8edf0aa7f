package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue"
	"github.com/plangate/plangate/engine/internal/lang/excerpt"
	"github.com/plangate/plangate/engine/internal/lang/hcl"
	"github.com/plangate/plangate/engine/internal/lang/source/versions"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/builtin"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/sys/pacing"
	"github.com/plangate/plangate/engine/internal/sys/waits"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/engine/internal/work/apply"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// languageOf returns the language that a root is written in. An empty one is in CUE.
func languageOf(options Options) lang.Language {
	if hcl.IsRoot(options.Root, options.policyPaths()...) {
		return hcl.Language{}
	}
	return cue.Language{}
}

// Engine runs the use cases on one root.
type Engine struct {
	// options has its defaults filled in, and absolute paths.
	options Options
	// waits is told of every wait that reaches its bound.
	waits *waits.Reporter

	root      *lang.Root
	states    *state.Opener
	catalogs  *install.Watcher
	evaluator *lang.Pool
	pool      *provider.Pool
	// parts is what every plan's and apply's world shares.
	parts  eval.Parts
	gate   *gate.Gate
	runner *apply.Runner

	baseline atomic.Pointer[estateBaseline]
	excerpts excerpt.Cache
	lookups  gate.RootLookups
	versions versions.Memory
	// passingActors holds the names of the callers with a PID that have reserved.
	passingActors sync.Map
}

// RunChildProcess returns at once, unless the engine started this process as a child.
func RunChildProcess() {
	cue.Language{}.ServeWorker()
	hcl.Language{}.ServeWorker()
	judge.Serve()
	builtin.Serve()
}

// PaceCollector sets the garbage collector of this process as the plangate command has it: it runs seldom while
// the heap is small, and keeps a large heap closer to what is live. A program may call it once, after RunChildProcess.
func PaceCollector() { pacing.Start(pacing.Slack) }

// Open returns an engine for the root. It starts no process and does not touch the state.
func Open(options Options) (*Engine, error) {
	typedRoot := options.Root
	options, err := options.complete()
	if err != nil {
		return nil, err
	}
	frontEnd := languageOf(options)
	root := lang.NewRoot(frontEnd, options.Root, typedRoot, options.guardedPaths()...)
	// The settings are read once, so that a server never changes state unnoticed.
	var declaredState *string
	if options.State == "" {
		options.State = root.StatePath()
		declaredState = new(options.State)
		if options.State != "" {
			root = lang.NewRoot(frontEnd, options.Root, typedRoot, options.guardedPaths()...)
		}
	}

	e := &Engine{options: options, root: root, waits: waits.NewReporter(options.Logger)}
	access := state.Access{Identity: crypt.NewIdentity(options.Identity), Waits: e.waits}
	e.states = &state.Opener{
		Location: options.stateLocation(), Access: access, MaxOpenPlans: options.Limits.MaxStoredPlans,
	}
	e.catalogs = install.NewWatcher(e.module(), options.Home)
	workerLimits := worker.Limits{
		Timeout: options.Limits.EvalTimeout, Memory: options.Limits.EvalMemory, Waits: e.waits,
	}
	evalLimits := lang.Limits{Limits: workerLimits, MaxNodes: options.Limits.MaxResources}
	e.evaluator = lang.NewPool(frontEnd, evalLimits, options.Limits.EvalWorkers)
	e.pool = provider.NewPool(e.providerOptions())
	e.parts = eval.Parts{
		Pool: eval.Processes(e.pool), Evaluator: e.evaluator,
		Outputs: eval.RemoteOutputs(root, access), Parallelism: options.Parallelism,
		RemoteState: eval.RemoteStates(root, access), Logger: options.Logger, Waits: e.waits,
		Secrets: new(eval.SecretIndex),
	}
	e.runner = apply.NewRunner(e.parts, options.Logger, e.waits)

	policyJudge := judge.New(workerLimits, options.Limits.EvalWorkers, e.catalogs)
	policyFiles := judge.Files{Dir: options.Root, Names: options.Policies}
	e.gate = &gate.Gate{
		Root: root, Evaluator: e.evaluator, Catalogs: e.catalogs, Auditor: root.Auditor(),
		Private: slices.Concat(options.privatePaths(), options.variableFiles()), StatePath: declaredState,
		Judge: policyJudge, Files: policyFiles, Plans: plans.NewRegistry(policyJudge, policyFiles),
		Settings: e.settingsOf, Parts: e.parts, Runner: e.runner, Logger: options.Logger,
	}
	return e, nil
}

func (e *Engine) providerOptions() provider.Options {
	return provider.Options{
		Root:      e.options.Root,
		Record:    e.options.Record,
		Replay:    e.options.Replay,
		Protected: slices.Concat(e.options.guardedPaths(), e.options.variableFiles()),
		Logger:    e.options.Logger,
		Timeout:   e.options.Limits.ProviderTimeout,
		Waits:     e.waits,
		Log:       e.options.ProviderLog,
	}
}

// Root returns the absolute path of the root.
func (e *Engine) Root() string { return e.options.Root }

// Language names the language that the root is written in: "CUE" or "HCL".
func (e *Engine) Language() string { return e.root.Language.Name() }

// HCL is the Language of an OpenTofu root.
const HCL = report.HCL

// languageUnlessCUE is how plans and records name their language.
func (e *Engine) languageUnlessCUE() string {
	if e.root.Dialect() == lang.CUE {
		return ""
	}
	return e.Language()
}

// Drain makes running applies start nothing new, and refuses new ones.
func (e *Engine) Drain() { e.runner.Drain() }

// StopProviders drains, and asks the providers of running applies to abandon their calls.
func (e *Engine) StopProviders() { e.runner.Stop() }

// Close is EndApplies, and then frees everything.
func (e *Engine) Close(ctx context.Context) error {
	ended := e.EndApplies(ctx)
	e.releasePassingActors()
	return errors.Join(ended, e.evaluator.Close(), e.gate.Judge.Close(), e.states.Close())
}

// EndApplies drains, and waits for running operations until ctx ends. It then stops the
// providers, and records what was still running. The state can still be read afterwards.
func (e *Engine) EndApplies(ctx context.Context) error {
	const grace = 500 * time.Millisecond
	ended := e.runner.Drain()
	select {
	case <-ended:
	case <-ctx.Done():
		go e.runner.Stop()
		select {
		case <-ended:
		case <-time.After(grace):
		}
	}
	err := e.pool.Close()
	<-ended
	return err
}

// Load reports what the engine is doing now.
func (e *Engine) Load() Load { return Load{Applies: e.runner.Count(), Providers: e.pool.Running()} }

// Load counts an engine's current work.
type Load struct{ Applies, Providers int }

type (
	// Waits logs and counts the waits that ran into their bounds.
	Waits = waits.Reporter
	// WaitParty is what was waited on.
	WaitParty = waits.Party
)

// WaitOnClient is the party that a door waits on.
const WaitOnClient = waits.Client

// NewWaits returns a reporter for a program that has no engine.
func NewWaits(logger *slog.Logger) *Waits { return waits.NewReporter(logger) }

// WaitParties lists all that plangate waits on.
func WaitParties() []WaitParty { return waits.Parties() }

// Waits returns the engine's reporter of timeouts.
func (e *Engine) Waits() *Waits { return e.waits }
