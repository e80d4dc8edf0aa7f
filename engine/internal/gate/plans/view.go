package plans

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// Viewer is who looks at a plan. A plan's status tells that viewer what can be done with it.
type Viewer struct {
	Actor string
	// Trusted is set for a caller with the state at hand, which applies its own plans without approval.
	Trusted bool
	// Approver is set to learn what the plan needs before a tool may apply it, whoever asks.
	Approver bool
}

// view is one look at the stored plans.
type view struct {
	registry *Registry
	store    *state.Store
	viewer   Viewer

	// These are read in the same transaction as the plans.
	storedPolicy *judge.Policy
	records      *state.Snapshot

	// ownFiles reads this process's policy files, once for the whole look.
	ownFiles func() ([]judge.Policy, error)
}

// seenPlan is a stored plan as a view found it.
type seenPlan struct {
	head     *state.PlanHead
	standing Standing
	// judgement is behind the standing's verdict. It is nil if the plan was not judged for this view.
	judgement *report.Judgement
	// unjudged is set if the policies in force cannot judge the plan, so that the verdict is the recorded one.
	unjudged error
}

func (s *seenPlan) status() report.Status { return Status(s.standing) }

func (r *Registry) newView(store *state.Store, viewer Viewer) *view {
	ownFiles := sync.OnceValues(func() ([]judge.Policy, error) { return r.files.Load(nil) })
	return &view{registry: r, store: store, viewer: viewer, ownFiles: ownFiles}
}

// read returns the chosen plans as the state records them. The caller then updates those that it needs.
func (v *view) read(ctx context.Context, choose func(*state.Tx) ([]*state.PlanHead, error)) ([]*seenPlan, error) {
	var seen []*seenPlan
	err := v.store.View(ctx, func(tx *state.Tx) error {
		heads, err := choose(tx)
		if err != nil {
			return err
		}
		seen = make([]*seenPlan, len(heads))
		for i, head := range heads {
			standing, err := readStanding(tx, v.store.Estate(), head)
			if err != nil {
				return err
			}
			seen[i] = &seenPlan{head: head, standing: standing}
		}
		if !slices.ContainsFunc(seen, func(s *seenPlan) bool { return !Settled(s.status()) }) {
			return nil
		}
		v.storedPolicy, err = judge.Stored(tx)
		if err != nil {
			return err
		}
		v.records, err = tx.Snapshot()
		return err
	})
	return seen, err
}

// one returns a plan as it stands now for the viewer.
func (v *view) one(ctx context.Context, id string) (*seenPlan, error) {
	seen, err := v.read(ctx, func(tx *state.Tx) ([]*state.PlanHead, error) {
		head, err := tx.PlanHead(id)
		return []*state.PlanHead{head}, err
	})
	if err != nil {
		return nil, err
	}
	return seen[0], v.update(ctx, seen[0])
}

// update brings an open plan's standing up to date with the records and with the policies in force.
func (v *view) update(ctx context.Context, seen *seenPlan) error {
	if Settled(seen.status()) {
		return nil
	}
	head := seen.head
	if len(head.Runs) == 0 {
		basis, err := v.registry.basis(ctx, v.store, head)
		if err != nil {
			return err
		}
		seen.standing.Stale = plan.Abridged(basis.Changed(v.records))
	}
	if Settled(seen.status()) {
		return nil
	}
	err := v.decide(ctx, seen)
	if fault.Is(err, fault.PolicyInvalid) {
		seen.unjudged = err
		return nil
	}
	return err
}

// decide gives the plan its verdict for the viewer. It is never more lenient than admission would be.
func (v *view) decide(ctx context.Context, seen *seenPlan) error {
	head := seen.head
	judgement, err := v.judge(ctx, head, head.Actor)
	if err != nil {
		return err
	}
	// The command line could apply an agent's plan at once, but is told what the agent waits for.
	trusted := v.viewer.Trusted && head.Direct && !v.viewer.Approver
	seen.judgement = &judgement
	seen.standing.Verdict = judge.Decide(judgement, trusted)

	appliesAsAnother := !v.viewer.Trusted && !v.viewer.Approver && v.viewer.Actor != head.Actor
	seemsApplicable := seen.status() == report.Ready || seen.status() == report.Partial
	if !appliesAsAnother || !seemsApplicable {
		return nil
	}
	own, err := v.judge(ctx, head, v.viewer.Actor)
	if err != nil {
		return err
	}
	seen.standing.Verdict = judge.Stricter(seen.standing.Verdict, judge.Decide(own, false))
	return nil
}

// Show returns a stored plan as it stands now for the viewer.
func (r *Registry) Show(
	ctx context.Context, store *state.Store, viewer Viewer, id string, projection secrets.Projection,
) (*report.Document, error) {
	seen, err := r.newView(store, viewer).one(ctx, id)
	if err != nil {
		return nil, err
	}
	doc, err := r.document(ctx, store, id, projection)
	if err != nil {
		return nil, err
	}
	describe(doc, seen.head, seen.standing)
	if seen.unjudged != nil {
		doc.Warnings = append(doc.Warnings,
			"the verdict is out of date, and the plan cannot be applied now: "+seen.unjudged.Error())
	}
	if doc.Status == report.NeedsApproval && !viewer.Trusted && !viewer.Approver && seen.underOtherFiles() {
		doc.Next = "The plan was last judged by other policy files than this server's. Call apply-saved-plan first: " +
			"its refusal puts the plan before the approvers under these. " + doc.Next
	}

	var done plan.Done
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		done, err = doneByRuns(tx, seen.head)
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, c := range doc.Changes {
		doc.Changes[i].Applied = doc.Status == report.Applied || done.Has(addr.Addr(c.Addr))
	}
	return doc, nil
}

// underOtherFiles reports whether the policy files in force differ from those recorded, which approvers go by.
func (s *seenPlan) underOtherFiles() bool {
	fileDigests := func(verdict report.Verdict) []string {
		isStored := func(p report.PolicyDigest) bool { return p.Stored }
		verdict.Policies = slices.DeleteFunc(slices.Clone(verdict.Policies), isStored)
		return judge.Digests(verdict)
	}
	return !slices.Equal(fileDigests(s.standing.Verdict), fileDigests(s.head.Verdict))
}

// describe fills in all that a stored plan's document takes from its standing.
func describe(doc *report.Document, head *state.PlanHead, standing Standing) {
	doc.PlanID = head.ID
	doc.Digest = head.Digest
	doc.ExpiresAt = head.Expires
	doc.Rejection = head.Rejection
	doc.Verdict = standing.Verdict
	doc.Approvals = standing.Ballot.approvals(standing.Verdict)
	doc.Status = Status(standing)
	doc.ReviewURL = standing.Ballot.reviewURL
	doc.Next = nextStep(doc.Status, head.ID, doc.ReviewURL)
	if needed := doc.Verdict.MinApprovals; doc.Status == report.NeedsApproval && needed > 1 {
		given := needed - doc.MissingApprovals()
		doc.Next = fmt.Sprintf("It has %d of the %d approvals that it needs, each from another person. %s",
			given, needed, doc.Next)
	}
	if doc.Status == report.Stale {
		doc.StaleReasons = standing.Stale
	}
}

// StatusOf returns where a stored plan stands now for the viewer.
func (r *Registry) StatusOf(ctx context.Context, store *state.Store, viewer Viewer, id string) (report.Status, error) {
	seen, err := r.newView(store, viewer).one(ctx, id)
	if err != nil {
		return "", err
	}
	return seen.status(), nil
}
