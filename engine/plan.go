package engine

import (
	"cmp"
	"context"
	"encoding/hex"
	"time"

	"crypto/rand"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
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
	Destroy bool     `json:"destroy,omitempty"`
	Full    bool     `json:"full,omitempty"`
	// Reserve, if not zero, reserves the plan's nodes for that long.
	Reserve time.Duration `json:"reserve,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	// Out is where a direct caller wants the plan saved. An empty plan is saved too; a denied one is not.
	Out string `json:"out,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// Plan plans, judges and stores. A denial is a result; [Denial] turns it into an error.
// A direct caller that finds no state gets an empty one, and an EventNote that says so.
func (e *Engine) Plan(ctx context.Context, caller Caller, request PlanRequest) (doc *Document, err error) {
	request.mayBeEmpty = request.Destroy
	if err := e.startState(ctx, caller, request.Inputs); err != nil {
		return nil, err
	}
	err = e.planned(ctx, caller, "plan", request, request.Inputs, func(p *planning) error {
		if err := p.configure(caller, request); err != nil {
			return err
		}
		result, err := p.plan(ctx)
		if err != nil {
			return err
		}
		made := result.Plan
		if doc, err = p.conclude(ctx, caller, request, made); err == nil && request.ShowSensitive {
			doc.Changes = made.Document(made.Changes, secrets.Projection{ShowSensitive: true}).Changes
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return doc, nil
}

// startState gives a direct caller an empty state where there is none, and says so. An empty root gets none.
func (e *Engine) startState(ctx context.Context, caller Caller, inputs Inputs) error {
	if !caller.Direct {
		return nil
	}
	if _, _, err := e.openState(ctx, false); err == nil {
		return nil
	}
	if err := e.checkRootNotEmpty(inputs); err != nil {
		return err
	}
	store, created, err := e.openState(ctx, true)
	if err != nil {
		return fault.From(err, fault.StateError)
	}
	if created && caller.Progress != nil {
		caller.Progress(Event{
			Time: time.Now().UTC(), Kind: EventNote, Phase: PhaseDone,
			Message: "No state was found, so an empty one was started in " + store.Location() + ". Everything will be planned as new.",
		})
	}
	return nil
}

func (p *planning) configure(caller Caller, request PlanRequest) error {
	var errs [6]error
	to := &p.request
	to.Reason = request.Reason
	to.Destroy, to.Full = request.Destroy, request.Full
	to.Only, errs[0] = parseAddrs("only", request.Only)
	to.Refresh, errs[1] = parseRefresh(request.Refresh)
	if len(request.Replace) > 0 {
		to.Replace, errs[2] = parseAddrs("replace", request.Replace)
	}
	if request.Reserve != 0 {
		errs[3] = p.engine.checkReservation(request.Reserve)
	}
	if request.Out != "" || request.ShowSensitive {
		errs[4] = requireDirect(caller, "saving a plan to a file, or showing its secrets,")
	}
	if request.Out != "" && errs[4] == nil {
		errs[4] = p.engine.checkPlanFileTarget(request.Out)
	}
	if request.Destroy && (len(request.Replace) > 0 || len(request.Files) > 0) {
		errs[5] = fault.New(fault.InvalidArgument, "Make two plans.", "a destroy plan takes neither replace nor files")
	}
	return cmp.Or(errs[:]...)
}

// conclude judges a plan, then stores and saves it.
func (p *planning) conclude(ctx context.Context, caller Caller, request PlanRequest, made *plan.Plan) (*Document, error) {
	store := p.call.store
	if p.reads.Raises() {
		// The plan pins revisions, so the marks that raise them are stored first.
		raised, err := p.writeBack(ctx)
		if err != nil {
			return nil, err
		}
		made = made.Repinned(raised)
	}
	// Proposed files are worth applying even when they change no node.
	empty := len(made.Changes) == 0 && len(made.Edits) == 0
	if !empty {
		made.ID = newPlanID()
	}
	doc := made.Document(made.Changes, secrets.Projection{})
	body, err := made.Encode()
	if err != nil {
		return nil, err
	}
	digest := plan.Digest(store.Key(), body)
	if empty {
		doc.Status, doc.Next = report.Empty, "Nothing to apply."
	} else {
		doc.Digest = digest
	}
	if doc.Verdict, err = p.engine.judge.Verdict(ctx, p.policies, doc, caller.Direct); err != nil {
		return nil, err
	}
	if empty {
		doc.Verdict = report.Verdict{Decision: report.Allow, Reasons: []string{}, Policies: doc.Verdict.Policies}
	} else if err := p.store(ctx, caller, request, made, doc, body); err != nil {
		return nil, err
	}
	if request.Out == "" || doc.Status == report.Denied {
		return doc, nil
	}
	return doc, writePlanFile(store, p.engine.absolute(request.Out), plan.NewFile(body, digest, doc.Verdict, p.request.Input.Source))
}

func (p *planning) store(ctx context.Context, caller Caller, request PlanRequest, made *plan.Plan, doc *Document, body []byte) error {
	pending := plan.Writes(made.Changes)
	p.call.entry.PlanID = made.ID
	err := p.call.commit(ctx, func(tx *state.Tx) error {
		if err := tx.CheckReserved(caller.Actor, pending); err != nil {
			return err
		}
		if request.Reserve > 0 && len(pending) > 0 && doc.Verdict.Decision != report.Deny {
			if _, err := tx.Reserve(caller.Actor, pending, request.Reserve, request.Reason); err != nil {
				return err
			}
		}
		if _, err := p.reads.Store(tx); err != nil {
			return err
		}
		head := &state.PlanHead{
			ID: made.ID, Digest: doc.Digest, Actor: caller.Actor, Reason: request.Reason, Direct: caller.Direct,
			Created: tx.Now(), Expires: tx.Now().Add(p.engine.options.Limits.PlanLifetime), Summary: doc.Summary, Verdict: doc.Verdict,
		}
		if err := tx.PutPlan(head, body, p.request.Input.Source); err != nil {
			return err
		}
		return gate.Describe(tx, made.Estate, head, doc)
	})
	if err != nil {
		p.call.entry.PlanID = ""
		return err
	}
	p.reads = planner.Reads{}
	return nil
}

func newPlanID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return "plan-" + hex.EncodeToString(id[:])
}

// Denial returns the policy_denied error of a denied plan, and nil for any other.
func Denial(doc *Document) error {
	if doc.Verdict.Decision != report.Deny {
		return nil
	}
	return gate.Denial(doc.Verdict, doc.PlanID)
}
