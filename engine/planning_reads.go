package engine

import (
	"bytes"
	"context"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// writeBack stores the reads in a transaction of their own, and tells the plan, if any, which revisions that raised.
func (p *planning) writeBack(ctx context.Context, made *plan.Plan) error {
	if p.stored || (len(p.planner.WriteBacks()) == 0 && len(p.planner.Forgotten()) == 0) {
		return nil
	}
	var raised []addr.Addr
	err := p.call.store.Update(ctx, func(tx *state.Tx) (err error) {
		raised, err = p.storeReads(tx)
		return err
	})
	p.stored = true
	for _, a := range raised {
		if made == nil {
			break
		}
		if _, pinned := made.Revisions[a]; pinned {
			made.Revisions[a]++
		}
	}
	return err
}

func (p *planning) storeReads(tx *state.Tx) (raised []addr.Addr, err error) {
	if p.stored {
		return nil, nil
	}
	for _, back := range p.planner.WriteBacks() {
		stored, err := tx.Refresh(back.Record, back.Expected, back.Raise)
		if err != nil {
			return nil, err
		}
		if !stored && back.Raise {
			if stored, err = foundAlready(tx, back); err != nil {
				return nil, err
			}
		}
		if stored && back.Raise {
			raised = append(raised, back.Record.Addr)
		}
	}
	for _, a := range p.planner.Forgotten() {
		if err := tx.Forget(a); err != nil {
			return nil, err
		}
	}
	return raised, nil
}

// foundAlready reports whether another call's read has just stored the same difference.
func foundAlready(tx *state.Tx, back planner.WriteBack) (bool, error) {
	snapshot, err := tx.Snapshot()
	if err != nil {
		return false, err
	}
	ours := back.Record
	theirs, ok := snapshot.Records.Get(ours.Addr)
	return ok && theirs.Revision == back.Expected+1 && theirs.Mark != "" && theirs.Mark == ours.Mark && theirs.Txn == ours.Txn &&
		theirs.Uncertain == nil && theirs.Object != nil && bytes.Equal(theirs.Object.Attributes, ours.Object.Attributes), nil
}
