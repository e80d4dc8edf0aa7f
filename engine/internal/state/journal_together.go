package state

import (
	"context"

	"github.com/plangate/plangate/engine/internal/sys/failpoint"
)

// CommitTogether stores several results, all or none. It is for steps that call no provider.
// Records can so trade addresses with no moment at which one of them is missing.
func (j *Journal) CommitTogether(results []Result) error {
	id := j.txn.ID
	keys := []string{runningPrefix + id, txnPrefix + id}
	for _, result := range results {
		keys = append(keys, recordKey(result.Addr), entryKey(id, result.Addr))
	}
	step := j.steps.Add(1)
	store := func(tx *Tx) error {
		if err := tx.checkHoldsLocks(id); err != nil {
			return err
		}
		for _, result := range results {
			err := tx.editEntry(id, result.Addr, func(e *journalEntry) error {
				if e.Step == step {
					return nil // An earlier attempt went through, though it got no answer.
				}
				e.Step = step
				return tx.storeResult(id, e, result)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	failpoint.Hit("journal-before-result")
	err := retry(func() error { return j.store.update(context.Background(), keys, store) })
	failpoint.Hit("journal-after-result")
	return err
}
