package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
	"github.com/plangate/plangate/engine/internal/work/apply"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// applicant is one call of Apply on its way through the gate.
type applicant struct {
	gate.Admission
	engine  *Engine
	call    *call
	caller  Caller
	request ApplyRequest
	file    *plan.File
	// proposal is set by checkSource.
	proposal gate.ProposalCheck

	// txn is the transaction that answers the call, and running is set if this process runs it.
	txn       string
	running   *running
	listening func()
	// warnings are those of the admission, for the result.
	warnings []string
}

// admit starts the part, or finds the transaction that an earlier call started. A refusal is logged.
func (a *applicant) admit(ctx context.Context) (err error) {
	if a.Only, err = parseAddrs("only", a.request.Only); err != nil {
		return err
	}
	a.Estate, a.FromFile = a.call.store.Estate(), a.request.File != ""
	for err = gate.ErrOvertaken; errors.Is(err, gate.ErrOvertaken); {
		if err = a.load(ctx); err != nil || a.txn != "" {
			return err
		}
		a.Txn = &state.Txn{
			ID: state.NewTxnID(), Kind: "apply", PlanID: a.Plan.ID, Actor: a.caller.Actor,
			Command: a.caller.Command, Reason: cmp.Or(a.request.Reason, a.Plan.Reason),
		}
		if a.Plan.Destroy {
			a.Txn.Kind = "destroy"
		}
		err = a.attempt(ctx)
	}
	if err != nil && a.txn == "" {
		return a.refuse(context.WithoutCancel(ctx), fault.From(a.engine.located(err), fault.StateError))
	}
	return err
}

// load reads the plan and how far it has got.
func (a *applicant) load(ctx context.Context) (err error) {
	store, id := a.call.store, a.request.PlanID
	if a.FromFile {
		if err := requireDirect(a.caller, "applying a plan file"); err != nil {
			return err
		}
		if a.file, a.Plan, err = a.engine.readPlanFile(a.request.File); err != nil {
			return err
		}
		if err := a.file.Verify(a.request.File, a.Estate, store.Key()); err != nil {
			return err
		}
		id, a.Digest, a.Done = a.Plan.ID, a.file.Digest, a.file.Applied
	} else if a.Plan, err = a.engine.loadPlan(ctx, store, id); err != nil {
		return err
	}
	a.call.entry.PlanID = id
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		if a.Head, err = tx.PlanHead(id); a.FromFile && fault.Is(err, fault.NotFound) {
			a.Head, err = nil, nil
		}
		if err != nil || a.FromFile {
			return err
		}
		a.Digest = a.Head.Digest
		if at := slices.IndexFunc(a.Head.Runs, func(run state.Run) bool { return run.Key == gate.RunKey(a.Only) }); at >= 0 {
			a.txn = a.Head.Runs[at].Txn
			return nil
		}
		a.Done, err = gate.Progress(tx, a.Plan, a.Head)
		return err
	})
	if a.txn != "" {
		a.listen(a.engine.applies.find(a.txn))
	}
	return err
}

func (a *applicant) listen(to *running) {
	if a.running = to; to != nil {
		a.listening = to.listeners.join(a.caller)
	}
}

func (a *applicant) leave() {
	if a.listening != nil {
		a.listening()
	}
}

func (a *applicant) attempt(ctx context.Context) (err error) {
	if a.Part, err = a.Plan.Part(a.Only, a.Done); err != nil {
		return err
	}
	a.Txn.Planned = len(a.Part)
	around, err := a.engine.surroundings(ctx, a.caller, a.call.store)
	if err != nil {
		return err
	}
	if err := a.judge(ctx, around); err != nil {
		return err
	}
	request := apply.Request{World: eval.NewWorld(a.engine.parts(around, a.call.store)), Plan: a.Plan, Part: a.Part}
	if request.Graph, err = a.checkSource(ctx, around); err != nil {
		return err
	}
	if err := a.look(ctx, request); err != nil {
		return err
	}
	request.World, request.Appliers = eval.NewApplyWorld(a.engine.parts(around, a.call.store))
	return a.begin(ctx, request)
}

// judge asks the policies about the part. A tool caller who applies another's plan must pass under both names.
func (a *applicant) judge(ctx context.Context, around *surroundings) (err error) {
	doc := a.Plan.Document(a.Part, secrets.Projection{})
	doc.Digest, a.Stored = a.Digest, around.stored
	if a.Verdict, err = a.engine.judge.Verdict(ctx, around.policies, doc, a.caller.Direct); err != nil {
		return err
	}
	if doc.Actor = a.caller.Actor; !a.caller.Direct && doc.Actor != a.Plan.Actor && a.Verdict.Decision != report.Deny {
		own, err := a.engine.judge.Verdict(ctx, around.policies, doc, false)
		if err != nil {
			return err
		}
		if own.Decision == report.Deny || own.MinApprovals > a.Verdict.MinApprovals || a.Verdict.Decision == report.Allow {
			a.Verdict = own
		}
	}
	if len(a.Part) == 0 && len(a.Plan.Edits) == 0 {
		a.Verdict.Decision = report.Allow
	}
	if a.Verdict.Decision == report.Deny {
		return gate.Denial(a.Verdict, a.Plan.ID)
	}
	if notify := a.request.Admitted; notify != nil {
		a.request.Admitted = nil
		notify(Admission{Applying: len(a.Part), Remaining: len(a.Plan.Select(nil, a.Done)), Policies: a.Verdict.Policies})
	}
	return nil
}

// look reads the objects that the part would overwrite, once it is clear that nothing else refuses it.
func (a *applicant) look(ctx context.Context, request apply.Request) error {
	if !slices.ContainsFunc(a.Part, apply.Overwrites) {
		return nil
	}
	store := a.call.store
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		request.State, err = a.Check(tx)
		return err
	})
	if err != nil {
		return err
	}
	job := apply.New(request)
	defer job.Close()
	surprises, err := job.Look(ctx)
	if err != nil || len(surprises) == 0 {
		return err
	}
	var reasons []string
	err = store.Update(ctx, func(tx *state.Tx) error {
		// What looks like drift may be an apply that began during the read.
		_, err := a.Check(tx)
		reasons = nil
		for _, surprise := range surprises {
			if reasons = append(reasons, surprise.Reason); err == nil && surprise.Record != nil {
				_, err = tx.Refresh(surprise.Record, request.State.Revision(surprise.Record.Addr), true)
			}
		}
		return err
	})
	return cmp.Or(err, plan.Stale(a.Plan.ID, reasons))
}

// begin takes the locks and starts the run, which no longer depends on the call.
func (a *applicant) begin(ctx context.Context, request apply.Request) error {
	started, err := a.engine.applies.add(a.Txn.ID)
	if err != nil {
		return err
	}
	failpoint.Hit("admit-before-commit")
	a.call.entry.Txn = a.Txn.ID
	err = a.call.commit(ctx, func(tx *state.Tx) (err error) {
		request.State, err = a.Admit(tx)
		return err
	})
	if err != nil {
		a.engine.applies.remove(started)
		return err
	}
	failpoint.Hit("admit-after-commit")
	a.txn, request.Emit = a.Txn.ID, started.listeners.emit
	a.listen(started)
	a.warnOfAbsentPolicies()
	go a.execute(context.WithoutCancel(ctx), started, apply.New(request))
	return nil
}

func (a *applicant) refuse(ctx context.Context, refusal *Error) error {
	a.call.entry.Txn, a.call.entry.Outcome, a.call.entry.Message = a.Txn.ID, string(refusal.Name), refusal.Message
	if err := a.call.commit(ctx, func(tx *state.Tx) error { return a.Refuse(tx, refusal) }); err != nil {
		a.engine.options.Logger.Error("a refusal is missing from the log", "plan", a.Plan.ID, "error", err)
	}
	if !a.caller.Direct && refusal.Code == fault.PolicyDenied.Code() {
		// An approver signs the digests of the policies in the stored verdict, so those must be the ones that refused.
		if err := a.engine.rejudge(ctx, a.call.store, a.Plan.ID, true); err != nil {
			a.engine.options.Logger.Warn("a refused plan could not be judged again", "plan", a.Plan.ID, "error", err)
		}
	}
	return refusal
}
