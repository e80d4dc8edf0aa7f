package engine

import (
	"context"
	"time"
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
	return nil, errPending
}
