package engine

import (
	"github.com/plangate/plangate/engine/internal/model/fault"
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

// requireDirect refuses an operator's act to a caller that has only the tools.
func requireDirect(caller Caller, what string) error {
	if caller.Direct {
		return nil
	}
	return fault.New(fault.Forbidden, "Ask an operator to run it on the command line, with direct access to the state.",
		"%s needs direct access to the state", what)
}

func maySeeSecrets(caller Caller, asked bool) error {
	if !asked {
		return nil
	}
	return requireDirect(caller, "showing secrets")
}
