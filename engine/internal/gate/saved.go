package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// savedPlan is a plan as admission finds it, in the state or in a file.
type savedPlan struct {
	plan *plan.Plan
	// head is nil for a plan file that has outlived its stored plan.
	head *state.PlanHead
	// file is nil for a stored plan.
	file *plan.File
	path plans.FilePath
	// done holds the changes that earlier parts carried out.
	done plan.Done
}

func (g *Gate) loadStored(ctx context.Context, store *state.Store, id string) (savedPlan, error) {
	p, err := g.Plans.Load(ctx, store, id)
	if err != nil {
		return savedPlan{}, err
	}
	saved := savedPlan{plan: p}
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		saved.head, err = tx.PlanHead(id)
		if err != nil {
			return err
		}
		saved.done, err = plans.Progress(tx, p, saved.head)
		return err
	})
	return saved, err
}

func loadFile(ctx context.Context, store *state.Store, caller Caller, path plans.FilePath) (savedPlan, error) {
	if err := caller.RequireOperator("applying a plan file"); err != nil {
		return savedPlan{}, err
	}
	file, p, err := plans.ReadFile(path, store.Identity())
	if err != nil {
		return savedPlan{}, err
	}
	if err := file.Verify(path.Name, store.Estate(), store.Key()); err != nil {
		return savedPlan{}, err
	}
	saved := savedPlan{plan: p, file: file, path: path, done: file.Applied}
	err = store.View(ctx, func(tx *state.Tx) (err error) {
		saved.head, err = tx.PlanHead(p.ID)
		return err
	})
	if fault.Is(err, fault.NotFound) {
		saved.head = nil
		return saved, nil
	}
	return saved, err
}

// earlierTxn returns the transaction that was admitted for the same part of a stored plan, or "".
func (s savedPlan) earlierTxn(only []addr.Addr) string {
	if s.file != nil {
		return ""
	}
	for _, run := range s.head.Runs {
		if run.Key == plans.RunKey(only) {
			return run.Txn
		}
	}
	return ""
}

// absentPolicies returns a warning if policy files that denied or held the plan have no part in the present verdict.
func (s savedPlan) absentPolicies(present report.Verdict) string {
	var earlier report.Verdict
	if s.file != nil {
		earlier = s.file.Verdict
	} else {
		earlier = s.head.Verdict
	}
	var absent []string
	for _, then := range earlier.Policies {
		// A verdict says which policies denied, but not which asked for approval.
		objected := len(then.Violations) > 0 || earlier.Decision == report.Approve
		given := slices.ContainsFunc(present.Policies, func(now report.PolicyDigest) bool {
			return now.Digest == then.Digest || (now.Name == then.Name && !now.Stored)
		})
		if objected && !given && !then.Stored {
			absent = append(absent, "--policy "+then.Name)
		}
	}
	if len(absent) == 0 {
		return ""
	}
	outcome := "needed approval"
	if earlier.Decision == report.Deny {
		outcome = "was denied"
	}
	return fmt.Sprintf("%s %s under %s, which is not given now and does not bind this apply; "+
		"plangate policy set FILE binds every apply", s.plan.ID, outcome, strings.Join(absent, " "))
}
