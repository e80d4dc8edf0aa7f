package state

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Turn is a write that runs, or waits to. Writes that share a parent may overlap
// only within one process of their provider, and otherwise go in the order in which they came.
type Turn struct {
	Txn  string    `json:"txn"`
	Addr addr.Addr `json:"addr"`
	// Process names the provider's process that the write goes to.
	Process string `json:"process"`
	// Parents are keys for the objects that the write may also change. Without any it never waits.
	Parents []string `json:"parents"`
	Running bool     `json:"running,omitempty"`
}

func (t Turn) conflicts(other Turn) bool {
	return t.Process != other.Process &&
		slices.ContainsFunc(t.Parents, func(parent string) bool { return slices.Contains(other.Parents, parent) })
}

// takeTurn lets a write run, or keeps its place and returns one that is ahead of it.
func (tx *Tx) takeTurn(turn Turn) (ahead *Turn, err error) {
	if len(turn.Parents) == 0 {
		return nil, nil
	}
	turns, _, err := load[[]Turn](tx, turnsKey)
	if err != nil {
		return nil, err
	}
	place := slices.IndexFunc(turns, func(t Turn) bool { return t.Txn == turn.Txn && t.Addr == turn.Addr })
	if place < 0 {
		place = len(turns)
		turns = append(turns, turn)
	}
	for i, other := range turns {
		goesFirst := i < place || i > place && other.Running
		if !goesFirst || !turn.conflicts(other) {
			continue
		}
		// A release that knows no turns may have ended that transaction.
		h, running, err := load[holder](tx, runningPrefix+other.Txn)
		if err != nil {
			return nil, err
		}
		if running && other.Txn != turn.Txn && h.stale(tx.Now()) {
			return nil, staleTurn(turn, other)
		}
		if running {
			ahead = &other
			break
		}
	}
	turn.Running = ahead == nil
	turns[place] = turn
	return ahead, tx.put(turnsKey, turns)
}

func staleTurn(turn, ahead Turn) error {
	return fault.New(fault.Locked,
		`Once that process is known to be gone, have an operator run "plangate state unlock --stale". Then plan again.`,
		"%s was not applied: it may share a parent with %s, which %s is writing, "+
			"and that apply's heartbeat has stopped",
		turn.Addr, ahead.Addr, ahead.Txn).With(fault.Details{Addr: string(turn.Addr)})
}

func (tx *Tx) endTurn(txn string, a addr.Addr) error {
	return tx.dropTurns(func(turn Turn) bool { return turn.Txn == txn && turn.Addr == a })
}

func (tx *Tx) dropTurns(ended func(Turn) bool) error {
	turns, found, err := load[[]Turn](tx, turnsKey)
	if !found {
		return err
	}
	turns = slices.DeleteFunc(turns, ended)
	if len(turns) == 0 {
		tx.kv.Delete(turnsKey)
		return nil
	}
	return tx.put(turnsKey, turns)
}

// EndTurn gives up the node's turn or its place, if it has one that no Commit has ended.
func (j *Journal) EndTurn(a addr.Addr) {
	if _, has := j.turns.LoadAndDelete(a); !has {
		return
	}
	end := func(tx *Tx) error { return tx.endTurn(j.txn.ID, a) }
	// If this cannot be stored, the turn ends with the transaction.
	_ = retry(func() error { return j.store.update(context.Background(), []string{turnsKey}, end) })
}
