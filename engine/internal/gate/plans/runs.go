package plans

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
)

// RunKey identifies the part of a plan that only selects.
func RunKey(only []addr.Addr) string { return strings.Join(addr.Strings(only), "\n") }

// Covers reports whether a run was admitted for the change.
func Covers(run state.Run, c *plan.Change) bool {
	if run.Key == "" {
		return true
	}
	for root := range strings.SplitSeq(run.Key, "\n") {
		if c.CoveredBy([]addr.Addr{addr.Addr(root)}) {
			return true
		}
	}
	return false
}

// readStanding returns a plan's standing as the state records it, under the verdict of its last judgement.
func readStanding(tx *state.Tx, estate string, head *state.PlanHead) (Standing, error) {
	ballot, err := NewBallot(tx, estate, head)
	if err != nil {
		return Standing{}, err
	}
	standing := Standing{Stale: head.Stale, Verdict: head.Verdict, Ballot: ballot}
	if head.Judgement != nil {
		standing.Verdict = judge.Decide(*head.Judgement, head.Direct)
	}
	for _, run := range head.Runs {
		status := report.Expired
		txn, err := tx.Txn(run.Txn)
		if err == nil {
			status = txn.Status
		} else if !fault.Is(err, fault.NotFound) {
			return Standing{}, err
		}
		standing.Runs = append(standing.Runs, Run{Whole: run.Key == "", Status: status})
	}
	if statusOfRuns(standing.Runs, false) == report.Partial {
		standing.Complete, err = partsAreComplete(tx, head)
	}
	return standing, err
}

func partsAreComplete(tx *state.Tx, head *state.PlanHead) (bool, error) {
	body, err := tx.PlanBody(head.ID)
	if err != nil {
		return false, err
	}
	p, err := plan.Decode(body)
	if err != nil {
		return false, err
	}
	done, err := doneByRuns(tx, head)
	if err != nil {
		return false, err
	}
	isLeft := func(c *plan.Change) bool { return c.Mode != report.Output && !done.Has(c.Addr) }
	return !slices.ContainsFunc(p.Changes, isLeft), nil
}

// doneByRuns returns the changes that the log says were carried out. Outputs have no entries there.
func doneByRuns(tx *state.Tx, head *state.PlanHead) (plan.Done, error) {
	done := plan.Done{}
	for _, run := range head.Runs {
		entries, err := tx.Entries(run.Txn)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Done {
				done[entry.Addr] = entry.To
			}
		}
	}
	return done, nil
}

// Progress returns the changes of a stored plan that its runs have carried out, outputs included.
func Progress(tx *state.Tx, p *plan.Plan, head *state.PlanHead) (plan.Done, error) {
	done, err := doneByRuns(tx, head)
	if err != nil {
		return nil, err
	}
	for _, run := range head.Runs {
		txn, err := tx.Txn(run.Txn)
		if err != nil {
			return nil, err
		}
		if txn.Status != report.Applied {
			continue
		}
		for _, c := range p.Changes {
			if c.Mode == report.Output && (Covers(run, c) || c.Follows(done.Has)) {
				done[c.Addr] = 0
			}
		}
	}
	return done, nil
}
