package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// PlanHead is the small part of a stored plan, and the only part that changes.
type PlanHead struct {
	ID     string `json:"id"`
	Digest string `json:"digest"`
	Actor  string `json:"actor"`
	Reason string `json:"reason,omitempty"`
	// Direct is set on a plan made with direct access to the state rather than through a tool.
	Direct  bool           `json:"direct,omitempty"`
	Created time.Time      `json:"created"`
	Expires time.Time      `json:"expires"`
	Summary report.Summary `json:"summary"`
	// Verdict and Judgement are what the policies said when the plan was made, or when a later act judged it again.
	// A head written by the first release has only the Verdict.
	Verdict   report.Verdict    `json:"verdict"`
	Judgement *report.Judgement `json:"judgement,omitempty"`
	Approvals []Approval        `json:"approvals,omitempty"`
	Rejection *report.Rejection `json:"rejection,omitempty"`
	Stale     []string          `json:"stale,omitempty"`
	Runs      []Run             `json:"runs,omitempty"`
	// Withdrawn is set once its author has given the plan up.
	Withdrawn bool `json:"withdrawn,omitempty"`

	// Seq is its place among the plans, set by PutPlan.
	Seq uint64 `json:"seq"`
}

// Run is one admitted part of a plan. Key identifies the part.
type Run struct {
	Key string `json:"key"`
	Txn string `json:"txn"`
	// Unwritten says that the run ended before it wrote the plan's proposed files.
	Unwritten bool `json:"unwritten,omitempty"`
}

// Approval is one person's consent. Signature is nil on an unsigned one.
type Approval struct {
	Actor     string    `json:"actor"`
	At        time.Time `json:"at"`
	Expires   time.Time `json:"expires,omitzero"`
	Policies  []string  `json:"policies,omitempty"`
	Signature []byte    `json:"signature,omitempty"`
}

// open reports whether the plan may be dropped to make room: nobody has put work into it.
func (h *PlanHead) open() bool { return len(h.Approvals) == 0 && len(h.Runs) == 0 }

// SetMaxOpenPlans limits how many plans, neither approved nor run, are kept for each actor.
func (s *Store) SetMaxOpenPlans(n int) { s.maxOpenPlans.Store(int64(max(n, 1))) }

// PutPlan stores a new plan with its source, which may be nil, and prunes old plans.
// Storing the same plan again changes nothing.
func (tx *Tx) PutPlan(head *PlanHead, body []byte, src *snapshot.Snapshot) error {
	key := named(planPrefix, head.ID)
	if _, err := tx.kv.Get(key, countsKey, named(openPlansPrefix, head.Actor)); err != nil {
		return err
	}
	if stored, found, err := load[*PlanHead](tx, key); err != nil || found {
		if found && stored.Digest != head.Digest {
			return fault.New(fault.StateError, "Plan again.", "another plan has the id %s", head.ID)
		}
		return err
	}
	n, _, err := load[counts](tx, countsKey)
	if err != nil {
		return err
	}
	n.Plans++
	n.StoredPlans++
	head.Seq = n.Plans
	if err := tx.prunePlans(head, &n); err != nil {
		return err
	}
	if err := tx.putSource(head.ID, src); err != nil {
		return err
	}
	if err := tx.putPlanBody(head.ID, body); err != nil {
		return err
	}
	tx.kv.Put(numbered(planOrderPrefix, head.Seq), []byte(head.ID))
	return cmp.Or(tx.put(key, head), tx.put(countsKey, n))
}

// PlanHead returns a stored plan's head, or not_found.
func (tx *Tx) PlanHead(id string) (*PlanHead, error) {
	head, found, err := load[*PlanHead](tx, named(planPrefix, id))
	if err == nil && !found {
		err = noPlan(id)
	}
	return head, err
}

func noPlan(id string) error {
	return fault.New(fault.NotFound, "Check the id against the list of plans, or plan again: old plans are pruned.",
		"there is no plan %q", id)
}

// PutPlanHead replaces the head of a stored plan.
func (tx *Tx) PutPlanHead(head *PlanHead) error {
	stored, err := tx.PlanHead(head.ID)
	if err != nil {
		return err
	}
	head.Seq = stored.Seq
	if stored.open() && !head.open() {
		if err := tx.closePlan(stored); err != nil {
			return err
		}
	}
	return tx.put(named(planPrefix, head.ID), head)
}

// closePlan takes a plan off its actor's list of open plans.
func (tx *Tx) closePlan(head *PlanHead) error {
	key := named(openPlansPrefix, head.Actor)
	ids, _, err := load[[]string](tx, key)
	if err != nil {
		return err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return id == head.ID })
	if len(ids) == 0 {
		tx.kv.Delete(key)
		return nil
	}
	return tx.put(key, ids)
}

// Plans visits stored plans, newest first, until visit returns false.
// If before is not zero it starts below that Seq.
func (tx *Tx) Plans(before uint64, visit func(*PlanHead) (bool, error)) error {
	return kv.Each(tx.kv, newestFirst(planOrderPrefix, before), func(pair kv.Pair) (bool, error) {
		head, err := tx.PlanHead(string(pair.Value))
		if err != nil {
			return false, err
		}
		return visit(head)
	})
}
