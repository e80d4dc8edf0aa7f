package engine

import (
	"time"

	"github.com/plangate/plangate/engine/internal/age"
	"github.com/plangate/plangate/engine/internal/report"
)

// Caller is who a use case runs for. A door fills it from the connection, never from arguments.
type Caller struct {
	Actor string
	// Direct is set by the CLI when it has the state itself. A tool caller needs approval by
	// default, meets the limits on planning, never creates a state, and has every call transcribed.
	Direct bool
	// Command is the command line or tool name that plans, locks and the log show.
	Command string
	// Progress, if set, receives events one at a time, and none after the call has returned.
	Progress func(Event)
}

// Event is one step of a running plan, drift or apply.
type Event = report.Event

// The kinds and phases of an Event.
const (
	EventRefresh = report.EventRefresh
	EventRead    = report.EventRead
	EventCreate  = report.EventCreate
	EventUpdate  = report.EventUpdate
	EventDestroy = report.EventDestroy
	EventNote    = report.EventNote
	EventApply   = report.EventApply

	PhaseStart = report.PhaseStart
	PhaseDone  = report.PhaseDone
	PhaseError = report.PhaseError
)

// ParseDuration reads a duration such as 90s, 1h30m or 7d. Its error is an invalid_argument.
func ParseDuration(text string) (time.Duration, error) { return age.ParseDuration(text) }
