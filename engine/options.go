package engine

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/crypt"
)

// Options configures an Engine. Only Root is required; relative paths start there.
type Options struct {
	// Root is the directory that holds the specification.
	Root string
	// State is a directory or a postgres:// URL. The default is $settings.state.path, or else ROOT/.plangate.
	State string
	// Identity is a file of age or SSH private keys, one of which opens the state if it is encrypted.
	Identity string
	// Home is the provider store.
	Home string
	// PluginDir is a local provider mirror. When it is set, Init uses no network.
	PluginDir string
	// Record and Replay are directories of provider answers.
	Record, Replay string
	// ProviderLog is a file that providers' logs are added to. They may hold secrets, and by default are discarded.
	ProviderLog string
	// Policies are policy files, read anew for every judgement.
	Policies []string
	// Variables sets variables of an OpenTofu root, the last one winning. A call's tags outrank them all.
	Variables []Variable
	// Parallelism bounds the provider calls that one plan or apply makes at once. The default is 10.
	Parallelism int
	Limits      Limits
	// Logger receives structured logs. By default they are discarded.
	Logger *slog.Logger
}

// Limits bounds what a caller can make the engine do. A zero field takes its default.
type Limits struct {
	// EvalTimeout and EvalMemory bound one evaluation of a specification or policy.
	EvalTimeout time.Duration
	EvalMemory  int64
	// ProviderTimeout bounds a provider call that changes nothing.
	ProviderTimeout time.Duration
	// MaxResources bounds the nodes of a root.
	MaxResources int
	// MaxReservation is the longest that one call can reserve for.
	MaxReservation time.Duration
	// PlanLifetime is how long a stored plan can be applied.
	PlanLifetime time.Duration
	// MaxStoredPlans bounds each actor's open plans; the oldest unapproved one makes room.
	MaxStoredPlans int
	// EvalWorkers bounds the workers for proposals, and likewise those for applies and for policies.
	EvalWorkers int
}

// DefaultLimits returns the limits that apply when none is set.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	return Limits{
		EvalTimeout:     cmp.Or(l.EvalTimeout, time.Minute),
		EvalMemory:      cmp.Or(l.EvalMemory, 2<<30),
		ProviderTimeout: cmp.Or(l.ProviderTimeout, provider.DefaultTimeout),
		MaxResources:    cmp.Or(l.MaxResources, 200_000),
		MaxReservation:  cmp.Or(l.MaxReservation, 24*time.Hour),
		PlanLifetime:    cmp.Or(l.PlanLifetime, 7*24*time.Hour),
		MaxStoredPlans:  cmp.Or(l.MaxStoredPlans, 200),
		EvalWorkers:     cmp.Or(l.EvalWorkers, 6),
	}
}

// complete checks the root, fills in the defaults, and makes the paths absolute.
func (o Options) complete() (Options, error) {
	root, err := filepath.Abs(o.Root)
	if err != nil || !isDirectory(root) {
		return Options{}, fault.New(fault.InvalidArgument, "Give the directory that holds the specification.",
			"the root %s is not a directory", o.Root)
	}
	o.Root = root
	o.Limits = o.Limits.withDefaults()
	if o.Parallelism <= 0 {
		o.Parallelism = 10
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Home = o.absolute(cmp.Or(o.Home, install.DefaultHome()))
	o.Identity = o.absolute(o.Identity)
	o.PluginDir = o.absolute(o.PluginDir)
	o.Record = o.absolute(o.Record)
	o.Replay = o.absolute(o.Replay)
	o.ProviderLog = o.absolute(o.ProviderLog)
	return o, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (o Options) absolute(path string) string { return lang.Absolute(o.Root, path) }

// stateLocation returns the directory or URL of the state.
func (o Options) stateLocation() string { return state.Locate(o.Root, o.State) }

// privatePaths lists the places that hold secrets.
func (o Options) privatePaths() []string {
	var paths []string
	for _, path := range []string{o.stateLocation(), o.Identity, o.Record, o.Replay, o.ProviderLog} {
		// These go onto a command line, where a key that was given in place of its file must not show.
		if path != "" && !state.IsURL(path) && !crypt.IsPrivateKey(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// guardedPaths adds the policies: none of these is source, or for a specification to write.
func (o Options) guardedPaths() []string { return append(o.privatePaths(), o.policyPaths()...) }

func (o Options) policyPaths() []string {
	var paths []string
	for _, name := range o.Policies {
		paths = append(paths, o.absolute(name))
	}
	return paths
}

// variableFiles lists the files of -var-file, which may have any name.
func (o Options) variableFiles() []string {
	var paths []string
	for _, variable := range o.Variables {
		if variable.File != "" {
			paths = append(paths, o.absolute(variable.File))
		}
	}
	return paths
}
