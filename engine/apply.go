package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/shell"
	"github.com/plangate/plangate/engine/internal/work/apply"
)

// ApplyRequest names a stored plan or, for a direct caller, a plan file.
type ApplyRequest struct {
	PlanID string   `json:"plan_id,omitempty"`
	File   string   `json:"file,omitempty"`
	Only   []string `json:"only,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// CheckVariables says that Options.Variables were given for this apply. It is then refused if one of them,
	// other than an ephemeral one, is not as it was given to the plan.
	CheckVariables bool `json:"-"`
	// Wait, if set, is how long to wait before answering that the apply is still running.
	Wait *time.Duration `json:"wait,omitempty"`
	// Admitted, if set, is called once the part is chosen and the policies have passed it.
	// Approvals, locks and staleness may still refuse it.
	Admitted func(Admission) `json:"-"`
}

type (
	// Admission describes the part of a plan that the policies passed.
	Admission = gate.Judged
	// ApplyResult says what an apply did, or has done so far.
	ApplyResult = apply.Result
)

// Apply admits a plan and runs it. The run outlives ctx and ends early only through Drain.
// Asking again for the same part of a stored plan returns the same transaction.
func (e *Engine) Apply(ctx context.Context, caller Caller, request ApplyRequest) (*ApplyResult, error) {
	var deadline <-chan time.Time
	if request.Wait != nil {
		deadline = time.After(*request.Wait)
	}
	if err := e.startStateForFile(ctx, caller, request.File); err != nil {
		return nil, err
	}
	var result *ApplyResult
	err := e.call(ctx, caller, "apply-saved-plan", request, func(c *state.Call) error {
		ticket, err := e.admit(ctx, c, caller, request)
		if err != nil {
			return err
		}
		// A person at the command line is warned before anything runs, and any other caller in the result.
		warning := ticket.Warning()
		if warning != "" && caller.atGate().Operate && caller.Progress != nil {
			caller.note("Warning: " + warning)
			warning = ""
		}
		result, err = e.runner.Run(caller.atGate().Applying(ctx), ticket, caller.Progress, deadline)
		if err != nil {
			return err
		}
		if warning != "" {
			result.Warnings = slices.Insert(result.Warnings, 0, warning)
		}
		result.Outputs = e.byOutputName(result.Outputs)
		return nil
	})
	if err != nil {
		return nil, e.blameEmptyRoot(err, Inputs{})
	}
	return result, nil
}

func (e *Engine) admit(ctx context.Context, c *state.Call, caller Caller, request ApplyRequest) (*gate.Ticket, error) {
	only, err := e.parseAddrs("only", request.Only)
	if err != nil {
		return nil, err
	}
	var restated []snapshot.Setting
	if request.CheckVariables {
		restated, err = e.optionSettings()
		if err != nil {
			return nil, err
		}
	}
	var ticket *gate.Ticket
	err = fault.Contain(func() (err error) {
		ticket, err = e.gate.Admit(ctx, c, gate.Request{
			Caller: caller.atGate(), PlanID: request.PlanID, File: e.planFile(request.File),
			Only: only, Reason: request.Reason, Restated: restated, Judged: request.Admitted,
		})
		return err
	})
	return ticket, err
}

// startStateForFile starts a state as a plan would have, so that a plan file is refused as another estate's.
func (e *Engine) startStateForFile(ctx context.Context, caller Caller, file string) error {
	if file == "" || !caller.atGate().Operate {
		return nil
	}
	_, saved, err := plans.ReadFile(e.planFile(file), e.states.Access.Identity)
	if err != nil {
		return nil // Admission reports it.
	}
	return e.startState(ctx, caller, Inputs{drafts: saved.Drafts(), mayBeEmpty: saved.Destroy})
}

// CancelRequest names a running apply.
type CancelRequest struct {
	Txn string `json:"txn"`
	// Now abandons the running operations. Without it they finish first.
	Now bool `json:"now"`
}

// Cancel asks an apply to stop, whichever process runs it, and does not wait for that. The caller must be direct.
func (e *Engine) Cancel(ctx context.Context, caller Caller, request CancelRequest) error {
	act := operatorAct{name: "cancel", doing: "cancelling an apply"}
	return e.operate(ctx, caller, act, request, func(c *state.Call) error {
		c.Entry.Txn = request.Txn
		return c.Commit(ctx, func(tx *state.Tx) error {
			return tx.Cancel(request.Txn, state.Cancellation{Actor: caller.Actor, Now: request.Now})
		})
	})
}

// ApplyCommand writes the shell command that applies a plan file or id under those policy files.
func ApplyCommand(program, source string, policies []string) string {
	words := []string{program, "apply", shell.Word(source)}
	for _, policy := range policies {
		words = append(words, "--policy", shell.Word(policy))
	}
	return strings.Join(words, " ")
}
