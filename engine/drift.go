package engine

import (
	"context"
	"time"
)

// DriftRequest asks what changed outside plangate.
type DriftRequest struct {
	Inputs
	Only []string `json:"only,omitempty"`
	// Due reads only overdue records, oldest first and at most Limit of them, and plans nothing.
	Due   bool `json:"due,omitempty"`
	Limit int  `json:"limit,omitempty"`
}

// DriftReport lists the records that differ from their objects.
type DriftReport struct {
	Time  time.Time `json:"time"`
	Root  string    `json:"root"`
	Actor string    `json:"actor"`
	// Records, Due and Read are set only by a Due run.
	Records *int      `json:"records,omitempty"`
	Due     *int      `json:"due,omitempty"`
	Read    []string  `json:"read,omitzero"`
	Drifted []Drifted `json:"drifted"`
	// Refreshed, PendingChanges and Summary are set by any other run.
	Refreshed      *int     `json:"refreshed,omitempty"`
	PendingChanges *int     `json:"pending_changes,omitempty"`
	Summary        *Summary `json:"summary,omitempty"`
	Warnings       []string `json:"warnings,omitempty"`
}

// Drifted is one record that differs from its object. A Due run gives no Action.
type Drifted struct {
	Addr    string   `json:"addr"`
	Action  Action   `json:"action,omitempty"`
	Reasons []string `json:"reasons"`
	Gone    bool     `json:"gone,omitempty"`
}

// Drift reads objects from their providers and marks the records that differ.
func (e *Engine) Drift(ctx context.Context, caller Caller, request DriftRequest) (*DriftReport, error) {
	return nil, errPending
}
