package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/failpoint"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// Request asks to apply a stored plan or a plan file, whole or in part.
type Request struct {
	Caller Caller
	PlanID string
	// File, if it has a name, is the plan file to apply in place of PlanID.
	File plans.FilePath
	// Only is nil for all that is left of the plan.
	Only   []addr.Addr
	Reason string
	// Restated holds the variables that were given for this very apply. They must agree with the plan's.
	Restated []snapshot.Setting
	// Judged, if set, is called once the policies have passed the part. Later checks may still refuse it.
	Judged func(Judged)
}

// Judged describes the part of a plan that the policies passed.
type Judged struct {
	// Applying is the number of changes in the part, out of the Remaining that were not yet applied.
	Applying, Remaining int
	Policies            []report.PolicyDigest
}

// errOvertaken says that the stored policy or the plan's runs changed during admission, which then starts over.
var errOvertaken = errors.New("the admission was overtaken")

// Admit checks a part of a plan, and takes its locks. The caller must run the ticket. A refusal is logged.
func (g *Gate) Admit(ctx context.Context, call *state.Call, request Request) (*Ticket, error) {
	var once sync.Once
	judged := func(part Judged) {
		if request.Judged != nil {
			once.Do(func() { request.Judged(part) })
		}
	}
	for {
		saved, err := g.load(ctx, call.Store, request)
		if err != nil {
			return nil, err
		}
		call.Entry.PlanID = saved.plan.ID
		if err := g.checkRestated(saved.plan, request.Restated); err != nil {
			return nil, err
		}
		work := Work{Store: call.Store, Plan: saved.plan, Root: g.Root.Dir(), Checkout: g.Checkout()}
		if txn := saved.earlierTxn(request.Only); txn != "" {
			call.Entry.Txn = txn
			return &Ticket{work: work, txnID: txn, saved: saved}, nil
		}

		txn := newTxn(request, saved.plan)
		a := &admission{gate: g, call: call, request: request, saved: saved, work: work, txn: txn}
		call.Entry.Txn = a.txn.ID
		ticket, err := a.attempt(request.Caller.admitting(ctx, saved.plan), judged)
		if errors.Is(err, errOvertaken) {
			continue
		}
		if err != nil {
			return nil, a.refuse(context.WithoutCancel(ctx), fault.From(g.Root.Located(err), fault.StateError))
		}
		return ticket, nil
	}
}

func (g *Gate) load(ctx context.Context, store *state.Store, request Request) (savedPlan, error) {
	if request.File.Name != "" {
		return loadFile(ctx, store, request.Caller, request.File)
	}
	return g.loadStored(ctx, store, request.PlanID)
}

func newTxn(request Request, p *plan.Plan) *state.Txn {
	txn := &state.Txn{
		ID: state.NewTxnID(), Kind: "apply", PlanID: p.ID, Actor: request.Caller.Actor,
		Command: request.Caller.Command, Reason: cmp.Or(request.Reason, p.Reason),
	}
	if p.Destroy {
		txn.Kind = "destroy"
	}
	return txn
}

// admission is one attempt to admit a part. Its steps fill in the last four fields, in order.
type admission struct {
	gate    *Gate
	call    *state.Call
	request Request
	saved   savedPlan
	txn     *state.Txn

	work    Work
	verdict report.Verdict
	// outdated holds the reasons for staleness that lie outside the state.
	outdated []string
	names    naming.Index
}

func (a *admission) attempt(ctx context.Context, judged func(Judged)) (*Ticket, error) {
	p := a.saved.plan
	part, err := p.Part(a.request.Only, a.saved.done)
	if err != nil {
		return nil, err
	}
	a.work.Part = part
	a.txn.Planned = len(part)
	remaining := len(p.Select(nil, a.saved.done))
	if !p.StateOnly {
		whole := p.Only == nil && len(part) == remaining
		a.txn.Tags = &state.TxnTags{Tags: plans.TagsOf(p, a.call.Store.Key()), Whole: whole}
	}

	a.work.Terms, err = a.gate.Terms(ctx, a.call.Store, a.request.Caller)
	if err != nil {
		return nil, err
	}
	a.verdict, err = a.judge(ctx)
	if err != nil {
		return nil, err
	}
	if a.verdict.Decision == report.Deny {
		return nil, judge.Denial(a.verdict, p.ID)
	}
	judged(Judged{Applying: len(part), Remaining: remaining, Policies: a.verdict.Policies})

	unattended := !a.request.Caller.Trusted && a.verdict.Decision == report.Allow
	source, err := a.gate.checkSource(ctx, a.work, a.saved.file, unattended)
	if err != nil {
		return nil, err
	}
	a.work.Graph = source.graph
	a.outdated = source.outdated
	a.names, err = a.gate.names.catchUp(ctx, a.work)
	if err != nil {
		return nil, err
	}

	if err := a.inspect(ctx); err != nil {
		return nil, err
	}
	if err := a.begin(ctx); err != nil {
		return nil, err
	}
	return &Ticket{
		work: a.work, txn: a.txn, txnID: a.txn.ID, saved: a.saved,
		proposal: source.proposal, warning: a.warning(),
	}, nil
}

// warning names the policies that are absent or empty now. What the plan itself warned of is left out.
func (a *admission) warning() string {
	warnings := append(judge.EmptyWarnings(a.work.Terms.Policies), a.saved.absentPolicies(a.verdict))
	warnings = slices.DeleteFunc(warnings, func(warning string) bool {
		return warning == "" || slices.Contains(a.work.Plan.Warnings, warning)
	})
	return strings.Join(warnings, "; ")
}

// judge asks the policies about the part. A tool caller who applies another's plan must pass under both names.
func (a *admission) judge(ctx context.Context) (report.Verdict, error) {
	p := a.work.Plan
	caller := a.request.Caller
	doc := p.Document(a.work.Part, secrets.Projection{})
	verdict, err := a.gate.Judge.Verdict(ctx, a.work.Terms.Policies, doc, caller.Trusted)
	if err != nil {
		return report.Verdict{}, err
	}
	if !caller.Trusted && caller.Actor != p.Actor && verdict.Decision != report.Deny {
		doc.Actor = caller.Actor
		own, err := a.gate.Judge.Verdict(ctx, a.work.Terms.Policies, doc, false)
		if err != nil {
			return report.Verdict{}, err
		}
		verdict = judge.Stricter(verdict, own)
	}
	if len(a.work.Part) == 0 && len(p.Edits) == 0 {
		verdict.Decision = report.Allow // An empty plan file does nothing.
	}
	return verdict, nil
}

// inspect refuses a part whose objects have changed, and marks their records.
// It starts providers only once it is clear that nothing else refuses the part.
func (a *admission) inspect(ctx context.Context) error {
	if !slices.ContainsFunc(a.work.Part, (*plan.Change).Overwrites) {
		return nil
	}
	work := a.work
	err := work.Store.View(ctx, func(tx *state.Tx) (err error) {
		work.State, err = a.check(tx)
		return err
	})
	if err != nil {
		return err
	}
	changed, err := a.gate.Runner.Inspect(ctx, work)
	if err != nil || len(changed) == 0 {
		return err
	}

	err = work.Store.Update(ctx, func(tx *state.Tx) error {
		// What looks like drift may be an apply that began during the read.
		if _, err := a.check(tx); err != nil {
			return err
		}
		for _, object := range changed {
			if object.Record == nil {
				continue
			}
			if _, err := tx.Refresh(object.Record, work.State.Revision(object.Record.Addr), true); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var reasons []string
	for _, object := range changed {
		reasons = append(reasons, object.Reason)
	}
	return plan.Stale(work.Plan.ID, reasons)
}

// begin makes the last checks, takes the locks, and notes the run so that there is never a second.
func (a *admission) begin(ctx context.Context) error {
	if err := a.gate.Runner.Expect(a.txn.ID); err != nil {
		return err
	}
	failpoint.Hit("admit-before-commit")
	err := a.call.Commit(ctx, func(tx *state.Tx) (err error) {
		a.work.State, err = a.check(tx)
		if err != nil {
			return err
		}
		if err := a.noteRun(tx); err != nil {
			return err
		}
		a.work.Proposed, err = noteProposed(tx, a.work)
		if err != nil {
			return err
		}
		return tx.Begin(a.txn, claimOf(a.work))
	})
	if err != nil {
		a.gate.Runner.Forget(a.txn.ID)
		return err
	}
	failpoint.Hit("admit-after-commit")
	return nil
}

func (a *admission) noteRun(tx *state.Tx) error {
	head, err := a.currentHead(tx)
	if err != nil || head == nil {
		return err
	}
	head.Runs = append(head.Runs, state.Run{Key: plans.RunKey(a.request.Only), Txn: a.txn.ID})
	head.Stale = nil
	return tx.PutPlanHead(head)
}
