package engine

import (
	"log/slog"

	"github.com/plangate/plangate/engine/internal/sys/waits"
)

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
