package engine

import (
	"context"
	"reflect"
	"time"

	"github.com/plangate/plangate/engine/internal/state"
)

// PlanProgress is how far a stored plan has come, as an approver sees it.
type PlanProgress struct {
	Status    Status `json:"status"`
	Approvals int    `json:"approvals"`
	// Done lists the addresses whose changes have been carried out.
	Done []string `json:"done"`
	// Txn is the plan's latest apply, and Message says why that failed.
	Txn     string `json:"txn,omitempty"`
	Message string `json:"message,omitempty"`
}

// FollowPlan tells how far a plan has come: at once, and then whenever any process moves it on, until ctx ends.
func (e *Engine) FollowPlan(ctx context.Context, caller Caller, planID string, moved func(PlanProgress)) error {
	var last PlanProgress
	err := e.call(ctx, caller, "watch-plans", nil, func(c *state.Call) (err error) {
		c.Entry.PlanID = planID
		last, err = e.progressOf(ctx, caller, planID)
		return err
	})
	if err != nil {
		return err
	}
	moved(last)
	tick := time.Tick(2 * watchPeriod)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
		now, err := e.progressOf(ctx, caller, planID)
		if err != nil {
			return err
		}
		if !reflect.DeepEqual(now, last) {
			last = now
			moved(now)
		}
	}
}

func (e *Engine) progressOf(ctx context.Context, caller Caller, planID string) (progress PlanProgress, err error) {
	store, err := e.states.Open(ctx)
	if err != nil {
		return progress, err
	}
	viewer := caller.atGate().Viewer()
	viewer.Approver = true
	// The status is read first, so that a plan is never said to be applied with changes still missing.
	progress.Status, err = e.gate.Plans.StatusOf(ctx, store, viewer, planID)
	if err != nil {
		return progress, err
	}
	err = store.View(ctx, func(tx *state.Tx) error { return progress.readRuns(tx, planID) })
	return progress, err
}

func (p *PlanProgress) readRuns(tx *state.Tx, planID string) error {
	head, err := tx.PlanHead(planID)
	if err != nil {
		return err
	}
	p.Approvals = len(head.Approvals)
	p.Done = []string{}
	for _, run := range head.Runs {
		txn, err := tx.Txn(run.Txn)
		if err != nil {
			return err
		}
		p.Txn = txn.ID
		p.Message = txn.Message
		entries, err := tx.EntriesUnder(run.Txn, "")
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if entry.Done {
				p.Done = append(p.Done, string(entry.Addr))
			}
		}
	}
	return nil
}
