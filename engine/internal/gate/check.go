package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// check makes every check that the state decides, and returns the records that the part would run against.
// The order fixes which refusal a caller gets when several hold.
func (a *admission) check(tx *state.Tx) (*state.Snapshot, error) {
	head, err := a.currentHead(tx)
	if err != nil {
		return nil, err
	}
	records, err := tx.Snapshot()
	if err != nil {
		return nil, err
	}
	if err := a.checkConsent(tx, head, records); err != nil {
		return nil, err
	}
	if err := tx.CheckLocks(a.txn.Actor, claimOf(a.work)); err != nil {
		return nil, err
	}
	changed := plans.BasisOf(a.work.Plan, a.work.Part, a.saved.done).Changed(records)
	reasons := slices.Concat(a.outdated, changed, a.takenNames(records))
	if len(reasons) == 0 {
		reasons = alreadyRun(head, a.work)
	}
	if len(reasons) > 0 {
		return nil, plan.Stale(a.work.Plan.ID, reasons)
	}
	return records, nil
}

// currentHead returns the plan's head, which is nil for a plan file that has outlived it.
// It fails with errOvertaken if what was judged is no longer what would run.
func (a *admission) currentHead(tx *state.Tx) (*state.PlanHead, error) {
	stored, err := judge.Stored(tx)
	if err != nil {
		return nil, err
	}
	if digestOf(stored) != digestOf(a.work.Terms.Stored) {
		return nil, errOvertaken
	}
	if a.saved.head == nil {
		return nil, nil
	}
	head, err := tx.PlanHead(a.saved.head.ID)
	if err != nil {
		return nil, err
	}
	if len(head.Runs) != len(a.saved.head.Runs) {
		return nil, errOvertaken
	}
	return head, nil
}

func digestOf(p *judge.Policy) string {
	if p == nil {
		return ""
	}
	return p.Digest
}

// checkConsent returns nil if the plan is still open, and has the approvals that the verdict asks for.
func (a *admission) checkConsent(tx *state.Tx, head *state.PlanHead, records *state.Snapshot) error {
	switch {
	case head == nil && a.verdict.Decision == report.Allow:
		return nil
	case head == nil:
		return fault.New(fault.ApprovalRequired, "Make the plan again, and have it approved.",
			"the plan needs approval, and the state no longer holds it:\n  - %s",
			strings.Join(a.verdict.Reasons, "\n  - "))
	case a.saved.file == nil && plans.Expired(head, tx.Now()):
		return plan.Stale(head.ID, []string{"the plan expired at " + head.Expires.UTC().Format(time.RFC3339)})
	}
	ballot, err := plans.NewBallot(tx, a.work.Store.Estate(), head)
	if err != nil {
		return err
	}
	refusal := ballot.Check(a.verdict)
	if refusal == nil || head.Rejection != nil || head.Withdrawn {
		return refusal
	}
	// Nobody can approve a stale plan, so its caller is not sent to ask.
	stale := head.Stale
	if len(stale) == 0 && len(head.Runs) == 0 {
		stale = plans.BasisOf(a.work.Plan, a.work.Plan.Changes, nil).Changed(records)
	}
	if len(stale) > 0 {
		return plan.Stale(head.ID, stale)
	}
	return refusal
}

// claimOf returns the locks that a part needs.
func claimOf(work Work) state.Claim {
	claim := state.Claim{Writes: plan.Writes(work.Part)}
	seen := map[addr.Addr]bool{}
	for _, c := range work.Part {
		for _, read := range work.Plan.Lists.Spread(c.Reads, seen) {
			if _, written := slices.BinarySearch(claim.Writes, read); !written {
				claim.Reads = append(claim.Reads, read)
			}
		}
		if c.Destroys() || c.From != "" || c.Action == report.Forget {
			claim.Destroys = append(claim.Destroys, c.RecordAddr())
		}
	}
	claim.Reads = addr.Sorted(claim.Reads)
	return claim
}

// alreadyRun names the changes that an earlier run was admitted for, even if it wrote nothing.
func alreadyRun(head *state.PlanHead, work Work) []string {
	if head == nil || len(head.Runs) == 0 {
		return nil
	}
	const format = "%s was part of %s, and a plan runs only once"
	var reasons []string
	for _, c := range work.Part {
		at := slices.IndexFunc(head.Runs, func(run state.Run) bool { return plans.Covers(run, c) })
		if at >= 0 && c.Mode != report.Output {
			reasons = append(reasons, fmt.Sprintf(format, c.Addr, head.Runs[at].Txn))
		}
	}
	// Proposed files may change no resource at all.
	if edits := work.Plan.Edits; len(reasons) == 0 && len(edits) > 0 {
		reasons = append(reasons, fmt.Sprintf(format, "the edit of "+edits[0].Path, head.Runs[0].Txn))
	}
	return reasons
}
