package state

import (
	"time"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// Each new plan or transaction prunes a few old ones, so there is no job to schedule and no long pause.
const (
	prunedAtOnce = 4
	// planGrace is how long an expired plan can still be read.
	planGrace = 7 * 24 * time.Hour
	// A transaction stays while it is younger than logAge, or among the newest logLength.
	logAge    = 90 * 24 * time.Hour
	logLength = 1000
	// Sources are swept once this many plans, and half as many as are stored, were dropped.
	sweepAfter = 64
)

// prunePlans makes room for a plan that is about to be stored.
func (tx *Tx) prunePlans(incoming *PlanHead, n *counts) error {
	if err := tx.dropExpiredPlans(n); err != nil {
		return err
	}
	if incoming.open() {
		if err := tx.openPlan(incoming, n); err != nil {
			return err
		}
	}
	if n.DroppedPlans < max(sweepAfter, n.StoredPlans/2) {
		return nil
	}
	n.DroppedPlans = 0
	return tx.sweepSources()
}

func (tx *Tx) dropExpiredPlans(n *counts) error {
	oldest, err := tx.kv.Scan(kv.Range{Prefix: planOrderPrefix, Limit: prunedAtOnce})
	if err != nil {
		return err
	}
	for _, pair := range oldest {
		head, err := tx.PlanHead(string(pair.Value))
		if err != nil || tx.Now().Before(head.Expires.Add(planGrace)) || tx.Now().Before(head.Created.Add(planGrace)) {
			return err
		}
		if err := tx.closePlan(head); err != nil {
			return err
		}
		if err := tx.dropPlan(head, n); err != nil {
			return err
		}
	}
	return nil
}

// openPlan adds a plan to its actor's open ones, and drops the oldest beyond the limit.
func (tx *Tx) openPlan(incoming *PlanHead, n *counts) error {
	key := named(openPlansPrefix, incoming.Actor)
	ids, _, err := load[[]string](tx, key)
	if err != nil {
		return err
	}
	for most := tx.batch.store.maxOpenPlans.Load(); most > 0 && int64(len(ids)) >= most; ids = ids[1:] {
		head, err := tx.PlanHead(ids[0])
		if err != nil {
			return err
		}
		if err := tx.dropPlan(head, n); err != nil {
			return err
		}
	}
	return tx.put(key, append(ids, incoming.ID))
}

func (tx *Tx) dropPlan(head *PlanHead, n *counts) error {
	for _, prefix := range []string{planPrefix, planSourcePrefix} {
		tx.kv.Delete(named(prefix, head.ID))
	}
	tx.kv.Delete(numbered(planOrderPrefix, head.Seq))
	n.StoredPlans--
	n.DroppedPlans++
	return tx.dropPlanBody(head.ID)
}

func (tx *Tx) pruneLog(newest uint64) error {
	if newest < logLength {
		return nil
	}
	oldest, err := tx.kv.Scan(kv.Range{Prefix: logPrefix, Limit: prunedAtOnce})
	if err != nil {
		return err
	}
	for _, pair := range oldest {
		txn, err := tx.Txn(string(pair.Value))
		if err != nil || newest-txn.Seq+1 < logLength || tx.Now().Sub(txn.Started) < logAge {
			return err
		}
		if err := tx.dropTxn(txn); err != nil {
			return err
		}
	}
	return nil
}

// dropTxn deletes a transaction, unless it holds locks or a stored plan needs it to know what has run.
func (tx *Tx) dropTxn(txn *Txn) error {
	if plan, err := tx.get(named(planPrefix, txn.PlanID)); err != nil || plan != nil || txn.Status == report.Running {
		return err
	}
	entries, err := tx.kv.Scan(kv.Range{Prefix: entriesOf(txn.ID)})
	for _, pair := range entries {
		tx.kv.Delete(pair.Key)
	}
	tx.kv.Delete(txnPrefix + txn.ID)
	tx.kv.Delete(numbered(logPrefix, txn.Seq))
	return err
}

// counts numbers the log and the plans, and says when sources are next swept.
type counts struct {
	Txns         uint64 `json:"txns"`
	Plans        uint64 `json:"plans"`
	StoredPlans  int    `json:"stored_plans"`
	DroppedPlans int    `json:"dropped_plans"`
}
