package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// ErrOvertaken says that the policy or the plan's runs changed after the part was judged, so admission starts over.
var ErrOvertaken = errors.New("the admission was overtaken")

// Admission is a judged part of a plan that asks to run.
type Admission struct {
	Estate string
	Plan   *plan.Plan
	Digest string
	// Head is the stored plan's as it was read for judging. A plan file may have outlived its own.
	Head     *state.PlanHead
	FromFile bool

	Only []addr.Addr
	Part []*plan.Change
	Done plan.Done

	// Stored is the stored policy among those that judged, if there was one.
	Stored  *Policy
	Verdict report.Verdict
	// Outdated holds the reasons for staleness that lie outside the state.
	Outdated []string
	Txn      *state.Txn
}

// RunKey identifies the part of a plan that only selects.
func RunKey(only []addr.Addr) string { return strings.Join(addr.Strings(only), "\n") }

func covers(run state.Run, c *plan.Change) bool {
	return run.Key == "" || slices.ContainsFunc(strings.Split(run.Key, "\n"), func(root string) bool { return c.CoveredBy([]addr.Addr{addr.Addr(root)}) })
}

// Check makes every check of admission, and returns the records that the part would run against.
func (a *Admission) Check(tx *state.Tx) (*state.Snapshot, error) {
	head, err := a.currentHead(tx)
	if err != nil {
		return nil, err
	}
	if err := a.checkConsent(tx, head); err != nil {
		return nil, err
	}
	if err := tx.CheckLocks(a.Txn.Actor, a.claim()); err != nil {
		return nil, err
	}
	snapshot, err := tx.Snapshot()
	if err != nil {
		return nil, err
	}
	reasons := slices.Concat(a.Outdated, ChangedInState(a.Plan, a.Part, a.Done, snapshot))
	if len(reasons) == 0 {
		reasons = a.alreadyRun(head)
	}
	if len(reasons) > 0 {
		return nil, plan.Stale(a.Plan.ID, reasons)
	}
	return snapshot, nil
}

// Admit checks the part, takes its locks, and notes the run so that there is never a second.
func (a *Admission) Admit(tx *state.Tx) (*state.Snapshot, error) {
	snapshot, err := a.Check(tx)
	if err != nil {
		return nil, err
	}
	head, err := a.currentHead(tx)
	if err != nil {
		return nil, err
	}
	if head != nil {
		head.Runs, head.Stale = append(head.Runs, state.Run{Key: RunKey(a.Only), Txn: a.Txn.ID}), nil
		if err := tx.PutPlanHead(head); err != nil {
			return nil, err
		}
	}
	return snapshot, tx.Begin(a.Txn, a.claim())
}

// Refuse logs a refusal. A whole plan that was found stale says so from then on.
func (a *Admission) Refuse(tx *state.Tx, refusal *fault.Error) error {
	if a.Head != nil && !a.FromFile && a.Only == nil && refusal.Name == fault.StalePlan && refusal.Details != nil {
		head, err := tx.PlanHead(a.Head.ID)
		if err != nil {
			return err
		}
		if tx.Now().Before(head.Expires) {
			head.Stale = refusal.Details.Reasons
		}
		if err := tx.PutPlanHead(head); err != nil {
			return err
		}
	}
	a.Txn.Error = refusal
	return tx.Refuse(a.Txn)
}

func (a *Admission) currentHead(tx *state.Tx) (*state.PlanHead, error) {
	stored, err := StoredPolicy(tx)
	if err != nil {
		return nil, err
	}
	if (stored == nil) != (a.Stored == nil) || (stored != nil && stored.Digest != a.Stored.Digest) {
		return nil, ErrOvertaken
	}
	if a.Head == nil {
		return nil, nil //nolint:nilnil // A plan file need not have one.
	}
	head, err := tx.PlanHead(a.Head.ID)
	if err == nil && len(head.Runs) != len(a.Head.Runs) {
		err = ErrOvertaken
	}
	return head, err
}

func (a *Admission) checkConsent(tx *state.Tx, head *state.PlanHead) error {
	switch {
	case head == nil && a.Verdict.Decision == report.Allow:
		return nil
	case head == nil:
		return fault.New(fault.ApprovalRequired, "Make the plan again, and have it approved.",
			"the plan needs approval, and the state no longer holds it:\n  - %s", strings.Join(a.Verdict.Reasons, "\n  - "))
	case !a.FromFile && !tx.Now().Before(head.Expires):
		return plan.Stale(head.ID, []string{"the plan expired at " + head.Expires.UTC().Format(time.RFC3339)})
	}
	err := checkApprovals(tx, a.Estate, head, a.Verdict)
	if err != nil && len(head.Stale) > 0 && head.Rejection == nil {
		return plan.Stale(head.ID, head.Stale) // Nobody can approve it any more.
	}
	return err
}

func (a *Admission) claim() state.Claim {
	claim := state.Claim{Writes: plan.Writes(a.Part)}
	for _, c := range a.Part {
		for _, read := range c.Reads {
			if _, written := slices.BinarySearch(claim.Writes, read); !written {
				claim.Reads = append(claim.Reads, read)
			}
		}
		if c.Destroys() || c.From != "" {
			claim.Destroys = append(claim.Destroys, c.RecordAddr())
		}
	}
	claim.Reads = addr.Sorted(claim.Reads)
	return claim
}

// alreadyRun names the changes that an earlier run was admitted for, even if it wrote nothing.
func (a *Admission) alreadyRun(head *state.PlanHead) []string {
	if head == nil {
		return nil
	}
	var reasons []string
	for _, c := range a.Part {
		if at := slices.IndexFunc(head.Runs, func(run state.Run) bool { return covers(run, c) }); at >= 0 && c.Mode != report.Output {
			reasons = append(reasons, fmt.Sprintf("%s was part of %s, and a plan runs only once", c.Addr, head.Runs[at].Txn))
		}
	}
	return reasons
}
