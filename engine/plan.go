package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// PlanRequest asks for a plan. A nil list means no restriction; an empty one is refused.
type PlanRequest struct {
	Inputs
	Only []string `json:"only,omitempty"`
	// Refresh is age (the default), expired, all or false.
	Refresh string   `json:"refresh,omitempty"`
	Replace []string `json:"replace,omitempty"`
	// Forget covers the records to drop. Their objects stay as they are.
	Forget  []string `json:"forget,omitempty"`
	Destroy bool     `json:"destroy,omitempty"`
	Full    bool     `json:"full,omitempty"`
	// Reserve, if not zero, reserves the plan's nodes for that long.
	Reserve time.Duration `json:"reserve,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	// DryRun judges the plan and stores nothing, so that the result has no PlanID.
	DryRun bool `json:"dry_run,omitempty"`
	// Undo names a transaction, and proposes the reverse of its source edits.
	Undo string `json:"undo,omitempty"`
	// Out is where a direct caller wants the plan saved. An empty plan is saved too; a denied one is not.
	Out string `json:"out,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// Plan plans, judges and stores. A denial is a result; [Denial] turns it into an error.
// A direct caller that finds no state gets an empty one, and an EventNote that says so.
func (e *Engine) Plan(ctx context.Context, caller Caller, request PlanRequest) (*Document, error) {
	request.mayBeEmpty = request.Destroy
	request.undo = request.Undo
	if request.Undo != "" {
		request.Reason = strings.TrimSuffix("undo "+request.Undo+": "+request.Reason, ": ")
	}
	if err := e.startState(ctx, caller, request.Inputs); err != nil {
		return nil, err
	}
	var doc *Document
	err := e.planned(ctx, caller, "plan", request, request.Inputs, func(p *planning) error {
		if err := e.configure(request, &p.request); err != nil {
			return err
		}
		if err := e.checkPlanRequest(caller, request); err != nil {
			return err
		}
		result, err := p.planBesideApplies(ctx)
		if err != nil {
			return err
		}
		result.Plan.Warnings = slices.Concat(judge.EmptyWarnings(p.terms.Policies), result.Plan.Warnings)
		saved, err := p.save(ctx, caller, result.Plan, request)
		if err != nil {
			return err
		}
		doc = saved.Document
		if doc.PlanID != "" {
			for path, text := range request.Files {
				e.versions.NoteSent(caller.copyOf(path), doc.PlanID, text)
			}
		}
		p.call.Store.WarnOfRecoveryFiles(ctx, doc)
		if request.ShowSensitive {
			doc.Changes = result.Plan.Document(result.Plan.Changes, secrets.Projection{ShowSensitive: true}).Changes
		}
		if request.Out == "" || doc.Status == StatusDenied {
			return nil
		}
		return plans.WriteFile(p.call.Store, e.planFile(request.Out), saved.File())
	})
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// configure passes on what the planner needs to know of the request.
func (e *Engine) configure(r PlanRequest, to *planner.Request) (err error) {
	to.Reason = r.Reason
	to.Destroy = r.Destroy
	to.Full = r.Full
	to.Only, err = e.parseAddrs("only", r.Only)
	if err != nil {
		return err
	}
	to.Refresh, err = parseRefresh(r.Refresh)
	if err != nil {
		return err
	}
	if len(r.Forget) > 0 {
		to.Forget, err = e.parseAddrs("forget", r.Forget)
		if err != nil {
			return err
		}
	}
	if len(r.Replace) > 0 {
		to.Replace, err = e.parseAddrs("replace", r.Replace)
	}
	return err
}

func (e *Engine) checkPlanRequest(caller Caller, request PlanRequest) error {
	if request.Reserve != 0 {
		if err := e.checkReservation(request.Reserve); err != nil {
			return err
		}
	}
	if request.Out != "" || request.ShowSensitive {
		if err := caller.atGate().RequireOperator("saving a plan to a file, or showing its secrets,"); err != nil {
			return err
		}
	}
	if request.Out != "" {
		if err := plans.CheckTarget(e.planFile(request.Out), e.root.Language); err != nil {
			return err
		}
	}
	if request.DryRun && (request.Reserve != 0 || request.Out != "") {
		return fault.New(fault.InvalidArgument, "Leave one of them out.",
			"a dry run neither reserves nor saves anything")
	}
	if request.Destroy && (len(request.Replace) > 0 || request.proposes()) {
		return fault.New(fault.InvalidArgument, "Make two plans.", "a destroy plan takes neither replace nor files")
	}
	return nil
}

// save has the gate judge and store a plan, together with what its reads found.
func (p *planning) save(
	ctx context.Context, caller Caller, made *plan.Plan, request PlanRequest,
) (*plans.Saved, error) {
	if caller.AwaitListener != nil {
		if err := caller.AwaitListener(ctx); err != nil {
			return nil, err
		}
	}
	if p.reads.Raises() {
		// The plan pins revisions, so the marks that raise them are stored first.
		raised, err := p.writeBack(ctx)
		if err != nil {
			return nil, err
		}
		made = made.Repinned(raised)
	}
	saved, err := p.engine.gate.Save(caller.evaluating(ctx, p.inputs), p.call, plans.Draft{
		Plan:     made,
		Source:   p.request.Input.Source,
		Policies: p.terms.Policies,
		Trusted:  caller.atGate().Trusted,
		Lifetime: p.engine.options.Limits.PlanLifetime,
		Reserve:  request.Reserve,
		PID:      p.engine.noteReserver(caller, request.Reserve),
		DryRun:   request.DryRun,
		Also: func(tx *state.Tx) error {
			_, err := p.reads.Store(tx)
			return err
		},
	})
	if err == nil && saved.Document.PlanID != "" {
		p.reads = planner.Reads{}
	}
	return saved, err
}

func (e *Engine) planFile(name string) plans.FilePath {
	return plans.FilePath{Name: name, Absolute: e.options.absolute(name)}
}

// Denial returns the policy_denied error of a denied plan, and nil for any other.
func Denial(doc *Document) error {
	if doc.Verdict.Decision != DecisionDeny {
		return nil
	}
	return judge.Denial(doc.Verdict, doc.PlanID)
}
