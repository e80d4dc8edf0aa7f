package plans

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// Draft is a plan that has been made, with all that storing it needs.
type Draft struct {
	Plan *plan.Plan
	// Source is what the plan was made from.
	Source   *snapshot.Snapshot
	Policies []judge.Policy
	// Trusted is set if its planner has the state at hand.
	Trusted  bool
	Lifetime time.Duration
	// Reserve, if not zero, reserves the plan's nodes for that long.
	Reserve time.Duration
	// PID, if not zero, is a process with which those reservations end.
	PID int
	// DryRun is set for a plan that is only judged. It gets no id, and nothing is stored.
	DryRun bool
	// Also is more work for the transaction that stores the plan. It may be nil.
	Also func(*state.Tx) error
}

// Saved is a plan that has been judged and, unless it is empty, stored.
type Saved struct {
	Document *report.Document
	body     []byte
	digest   string
	source   *snapshot.Snapshot
}

// File returns the plan as a plan file holds it.
func (s *Saved) File() *plan.File {
	return plan.NewFile(s.body, s.digest, s.Document.Verdict, s.source)
}

// Save judges a plan and stores it under a new id. A denial is a result. An empty plan gets no id, and is not stored.
func (r *Registry) Save(ctx context.Context, call *state.Call, draft Draft) (*Saved, error) {
	named := *draft.Plan
	empty := named.Empty()
	if !empty && !draft.DryRun {
		named.ID = newID()
	}
	if err := compareTags(ctx, call.Store, &named, draft.Source); err != nil {
		return nil, err
	}
	body, err := named.Encode()
	if err != nil {
		return nil, err
	}
	doc := named.Document(named.Changes, secrets.Projection{})
	judgement, err := r.judge.Ask(ctx, draft.Policies, doc)
	if err != nil {
		return nil, err
	}
	saved := &Saved{Document: doc, body: body, digest: plan.Digest(call.Store.Key(), body), source: draft.Source}
	head := &state.PlanHead{
		ID: named.ID, Digest: saved.digest, Actor: named.Actor, Reason: named.Reason, Direct: draft.Trusted,
		Summary: doc.Summary,
	}
	record(head, judgement)
	if empty {
		doc.Verdict = report.Verdict{Decision: report.Allow, Reasons: []string{}, Policies: head.Verdict.Policies}
		doc.Status = Status(Standing{Empty: true})
		doc.Next = nextStep(doc.Status, "", "")
		return saved, nil
	}

	if draft.DryRun {
		doc.Verdict = head.Verdict
		doc.Status = Status(Standing{Verdict: doc.Verdict})
		doc.Next = "This was a dry run, and nothing is stored. To go ahead, call plan again without dry_run."
		return saved, nil
	}

	call.Entry.PlanID = head.ID
	if err := call.Commit(ctx, func(tx *state.Tx) error { return put(tx, draft, head, saved) }); err != nil {
		call.Entry.PlanID = ""
		return nil, err
	}
	return saved, nil
}

func put(tx *state.Tx, draft Draft, head *state.PlanHead, saved *Saved) error {
	pending := plan.Writes(draft.Plan.Changes)
	if err := tx.CheckReserved(head.Actor, pending); err != nil {
		return err
	}
	if draft.Reserve > 0 && len(pending) > 0 && head.Verdict.Decision != report.Deny {
		hold := state.Hold{Actor: head.Actor, Reason: head.Reason, TTL: draft.Reserve, Plan: head.ID, PID: draft.PID}
		if _, err := tx.Reserve(hold, pending); err != nil {
			return err
		}
	}
	if draft.Also != nil {
		if err := draft.Also(tx); err != nil {
			return err
		}
	}
	head.Created = tx.Now()
	head.Expires = head.Created.Add(draft.Lifetime)
	if err := tx.PutPlan(head, saved.body, draft.Source); err != nil {
		return err
	}
	standing, err := readStanding(tx, draft.Plan.Estate, head)
	if err != nil {
		return err
	}
	describe(saved.Document, head, standing)
	return nil
}

func newID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return "plan-" + hex.EncodeToString(id[:])
}
