package engine

import (
	"cmp"
	"log/slog"
	"time"
)

// Options configures an Engine. Only Root is required; relative paths start there.
type Options struct {
	// Root is the directory that holds the specification.
	Root string
	// State is a directory or a postgres:// URL. The default is $settings.state.path, or else ROOT/.plangate.
	State string
	// Home is the provider store.
	Home string
	// PluginDir is a local provider mirror. When it is set, Init uses no network.
	PluginDir string
	// Record and Replay are directories of provider answers.
	Record, Replay string
	// Policies are policy files, read anew for every judgement.
	Policies []string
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
	// MaxResources bounds the nodes of a root.
	MaxResources int
	// MaxReservation is the longest that one call can reserve for.
	MaxReservation time.Duration
	// PlanLifetime is how long a stored plan can be applied.
	PlanLifetime time.Duration
	// MaxStoredPlans bounds each actor's open plans; the oldest unapproved one makes room.
	MaxStoredPlans int
}

// DefaultLimits returns the limits that apply when none is set.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	return Limits{
		EvalTimeout:    cmp.Or(l.EvalTimeout, time.Minute),
		EvalMemory:     cmp.Or(l.EvalMemory, 2<<30),
		MaxResources:   cmp.Or(l.MaxResources, 200_000),
		MaxReservation: cmp.Or(l.MaxReservation, 24*time.Hour),
		PlanLifetime:   cmp.Or(l.PlanLifetime, 7*24*time.Hour),
		MaxStoredPlans: cmp.Or(l.MaxStoredPlans, 200),
	}
}
