package engine

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// ApplyRequest names a stored plan or, for a direct caller, a plan file.
type ApplyRequest struct {
	PlanID string   `json:"plan_id,omitempty"`
	File   string   `json:"file,omitempty"`
	Only   []string `json:"only,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// Wait, if set, is how long to wait before answering that the apply is still running.
	Wait *time.Duration `json:"wait,omitempty"`
	// Admitted, if set, is called once the part is chosen and the policies have passed it.
	// Approvals, locks and staleness may still refuse it.
	Admitted func(Admission) `json:"-"`
}

// Admission describes the part of a plan that the policies passed.
type Admission struct {
	// Applying is the number of changes in the part, out of the Remaining that were not yet applied.
	Applying, Remaining int
	Policies            []PolicyDigest
}

// ApplyResult says what an apply did, or has done so far.
type ApplyResult struct {
	Txn       string `json:"txn"`
	Status    Status `json:"status"`
	Added     int    `json:"added"`
	Changed   int    `json:"changed"`
	Destroyed int    `json:"destroyed"`
	// Destroy is set when the plan was made to destroy.
	Destroy bool `json:"destroy,omitempty"`
	// Remaining counts the plan's changes that are not applied yet.
	Remaining int        `json:"remaining"`
	Outputs   Attributes `json:"outputs"`
	Warnings  []string   `json:"warnings,omitempty"`
}

// Apply admits a plan and runs it. The run outlives ctx and ends early only through Drain.
// Asking again for the same part of a stored plan returns the same transaction.
func (e *Engine) Apply(ctx context.Context, caller Caller, request ApplyRequest) (result *ApplyResult, err error) {
	var deadline <-chan time.Time
	if request.Wait != nil {
		deadline = time.After(*request.Wait)
	}
	if request.File != "" {
		if _, saved, err := e.readPlanFile(request.File); caller.Direct && err == nil {
			if err := e.startState(ctx, caller, inputsOf(saved)); err != nil {
				return nil, err
			}
		}
	}
	err = e.call(ctx, caller, "apply-saved-plan", request, func(c *call) error {
		a := &applicant{engine: e, call: c, caller: caller, request: request}
		defer a.leave()
		if err := fault.Contain(func() error { return a.admit(ctx) }); err != nil {
			return err
		}
		c.entry.Txn = a.txn
		if result, err = a.await(ctx, deadline); err == nil {
			result.Warnings = append(a.warnings, result.Warnings...)
		}
		return err
	})
	if err != nil {
		return nil, e.blameEmptyRoot(err, Inputs{})
	}
	return result, nil
}

// await waits for the transaction to end, in this process or another, and reports where it stands.
func (a *applicant) await(ctx context.Context, deadline <-chan time.Time) (*ApplyResult, error) {
	const pollEvery = 100 * time.Millisecond
	for late := false; ; {
		var poll <-chan time.Time
		var ended <-chan struct{}
		if a.running != nil {
			ended = a.running.ended
		} else if result, err := a.report(ctx); late || err != nil || result.Status != report.Running {
			return result, err
		} else {
			poll = time.After(pollEvery)
		}
		select {
		case <-ended:
			return a.running.conclude(a.report(context.WithoutCancel(ctx)))
		case <-poll:
			if err := a.call.store.Recover(ctx); err != nil {
				return nil, err
			}
		case <-deadline:
			late, a.running = true, nil
		case <-ctx.Done():
			return nil, fault.New(fault.Interrupted, "Make the same call again to learn how it ends.",
				"the call was cancelled, and the apply goes on as %s", a.txn).With(fault.Details{Outcome: &fault.Outcome{Txn: a.txn, Status: string(report.Running)}})
		}
	}
}

// report reads the transaction from the log. One that did not end well is an error that says what was done.
func (a *applicant) report(ctx context.Context) (*ApplyResult, error) {
	var (
		txn      *state.Txn
		entries  []state.Entry
		snapshot *state.Snapshot
		done     plan.Done
	)
	err := a.call.store.View(ctx, func(tx *state.Tx) (err error) {
		if txn, err = tx.Txn(a.txn); err != nil {
			return err
		}
		if entries, err = tx.Entries(a.txn); err != nil {
			return err
		}
		if done, err = a.progress(tx, txn, entries); err == nil {
			snapshot, err = tx.Snapshot()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	result := &ApplyResult{
		Txn: txn.ID, Status: txn.Status, Added: txn.Added, Changed: txn.Changed, Destroyed: txn.Destroyed,
		Destroy: a.Plan.Destroy, Remaining: len(a.Plan.Select(nil, done)), Outputs: Attributes{},
	}
	if txn.Status != report.Applied && txn.Status != report.Running {
		return nil, unfinished(txn, entries, result.Remaining)
	}
	for name, output := range snapshot.Outputs {
		result.Outputs[string(name)] = secrets.Projection{}.Output(output.Value, output.Sensitive)
	}
	return result, nil
}

// progress returns all that is done of the plan, or of this copy if it is a file.
func (a *applicant) progress(tx *state.Tx, txn *state.Txn, entries []state.Entry) (plan.Done, error) {
	if !a.FromFile {
		head, err := tx.PlanHead(a.Plan.ID)
		if err != nil {
			return nil, err
		}
		return gate.Progress(tx, a.Plan, head)
	}
	done := plan.Done{}
	maps.Copy(done, a.Done)
	for _, entry := range entries {
		if entry.Done {
			done[entry.Addr] = entry.To
		}
	}
	for _, c := range a.Part {
		if c.Mode == report.Output && txn.Status == report.Applied {
			done[c.Addr] = 0
		}
	}
	return done, nil
}

func unfinished(txn *state.Txn, entries []state.Entry, remaining int) error {
	const most = 100
	failure := *cmp.Or(txn.Error, fault.New(fault.Interrupted, "Plan again to see what is left to do.", "%s was interrupted: %s", txn.ID, txn.Message))
	var details fault.Details
	if failure.Details != nil {
		details = *failure.Details
	}
	details.PlanID = txn.PlanID
	details.Outcome = &fault.Outcome{
		Txn: txn.ID, Status: string(txn.Status), Added: txn.Added, Changed: txn.Changed, Destroyed: txn.Destroyed,
		Remaining: remaining, Uncertain: addr.Strings(txn.Uncertain),
	}
	for _, entry := range entries {
		if entry.Done && len(details.Done) < most {
			details.Done = append(details.Done, string(entry.Addr))
		}
	}
	return failure.With(details)
}
