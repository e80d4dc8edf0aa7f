package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
)

// LogRequest selects transactions. Before continues after the transaction with that id.
type LogRequest struct {
	Txn    string `json:"txn,omitempty"`
	Addr   string `json:"addr,omitempty"`
	Limit  int    `json:"limit,omitempty"`
	Before string `json:"before,omitempty"`
}

// Transaction is one apply, admitted or refused.
type Transaction struct {
	Txn       string     `json:"txn"`
	Kind      string     `json:"kind"`
	Status    Status     `json:"status"`
	PlanID    string     `json:"plan_id,omitempty"`
	Actor     string     `json:"actor"`
	Command   string     `json:"command,omitempty"`
	Reason    string     `json:"reason,omitempty"`
	Message   string     `json:"message,omitempty"`
	Started   time.Time  `json:"started"`
	Ended     time.Time  `json:"ended,omitzero"`
	Added     int        `json:"added"`
	Changed   int        `json:"changed"`
	Destroyed int        `json:"destroyed"`
	Changes   []LogEntry `json:"changes"`
	Uncertain []string   `json:"uncertain,omitempty"`
}

// LogEntry is one record that a transaction wrote.
type LogEntry struct {
	Addr         string `json:"addr"`
	Action       Action `json:"action"`
	FromRevision uint64 `json:"from_revision"`
	ToRevision   uint64 `json:"to_revision"`
}

// Log lists transactions, newest first. A zero Limit means all.
func (e *Engine) Log(ctx context.Context, caller Caller, request LogRequest) ([]Transaction, error) {
	var log []Transaction
	err := e.call(ctx, caller, "log", request, func(c *state.Call) error {
		root, err := e.parseRoot("addr", request.Addr)
		if err != nil {
			return err
		}
		if err := checkLimit(request.Limit); err != nil {
			return err
		}
		return c.Store.View(ctx, func(tx *state.Tx) error {
			log = []Transaction{}
			return visitLog(tx, request, func(txn *state.Txn) (bool, error) {
				entries, err := tx.EntriesUnder(txn.ID, root)
				if root == "" || len(entries) > 0 {
					log = append(log, newTransaction(txn, entries))
				}
				return request.Limit == 0 || len(log) < request.Limit, err
			})
		})
	})
	return log, err
}

func visitLog(tx *state.Tx, request LogRequest, visit func(*state.Txn) (bool, error)) error {
	id := cmp.Or(request.Txn, request.Before)
	if id == "" {
		return tx.Log(0, visit)
	}
	txn, err := tx.Txn(id)
	switch {
	case err != nil:
		return err
	case request.Txn == "":
		return tx.Log(txn.Seq, visit)
	case request.Before == "":
		_, err = visit(txn)
	}
	return err
}

func newTransaction(txn *state.Txn, entries []state.Entry) Transaction {
	changes := make([]LogEntry, len(entries))
	for i, entry := range entries {
		changes[i] = LogEntry{
			Addr: string(entry.Addr), Action: entry.Action, FromRevision: entry.From, ToRevision: entry.To,
		}
	}
	return Transaction{
		Txn: txn.ID, Kind: txn.Kind, Status: txn.Status, PlanID: txn.PlanID, Actor: txn.Actor,
		Command: txn.Command, Reason: txn.Reason, Message: txn.Message, Started: txn.Started, Ended: txn.Ended,
		Added: txn.Added, Changed: txn.Changed, Destroyed: txn.Destroyed,
		Changes: changes, Uncertain: addr.Strings(txn.Uncertain),
	}
}
