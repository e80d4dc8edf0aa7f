package gate

import (
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/secrets"
)

// Capabilities is what a caller may do beyond what the tools allow. The zero value is an agent's.
type Capabilities struct {
	// Operate allows an operator's acts: managing the state, policy, approvers and tokens,
	// naming files on this machine, and seeing secrets.
	Operate bool
	// Trusted lets a plan run where no policy asks for approval, and lets a ruling go unsigned.
	Trusted bool
	// Unlimited lifts the limits on what planning may read and run.
	Unlimited bool
	// Untranscribed keeps the calls that change nothing out of the transcript.
	Untranscribed bool
}

// CapabilitiesOf returns all capabilities for a caller with direct access to the state,
// who could edit it anyway, and none for any other.
func CapabilitiesOf(direct bool) Capabilities {
	return Capabilities{Operate: direct, Trusted: direct, Unlimited: direct, Untranscribed: direct}
}

// Caller is who asks the gate. A door fills it from the connection, never from arguments.
type Caller struct {
	Actor   string
	Command string
	// ReadOnly holds the caller to less than the tools allow; see CheckAct.
	ReadOnly bool
	Capabilities
}

// RequireOperator refuses an act to a caller that may not operate.
func (c Caller) RequireOperator(act string) error {
	if c.Operate {
		return nil
	}
	return fault.New(fault.Forbidden, "Ask an operator to run it on the command line, with direct access to the state.",
		"%s needs direct access to the state", act)
}

// Projection returns how values are shown to the caller, who may have asked to see secrets.
func (c Caller) Projection(showSensitive bool) (secrets.Projection, error) {
	if !showSensitive {
		return secrets.Projection{}, nil
	}
	if err := c.RequireOperator("showing secrets"); err != nil {
		return secrets.Projection{}, err
	}
	return secrets.Projection{ShowSensitive: true}, nil
}

// Viewer returns the caller as one who looks at stored plans.
func (c Caller) Viewer() plans.Viewer { return plans.Viewer{Actor: c.Actor, Trusted: c.Trusted} }
