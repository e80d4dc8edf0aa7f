package report

import "time"

// The kinds and phases of an Event.
const (
	EventRefresh = "refresh"
	EventRead    = "read"
	EventCreate  = "create"
	EventUpdate  = "update"
	EventDestroy = "destroy"
	EventNote    = "note"
	EventApply   = "apply"

	PhaseStart = "start"
	PhaseDone  = "done"
	PhaseError = "error"
)

// Event is one step of a running plan, drift or apply. An apply sends EventApply with
// PhaseStart once it is admitted.
type Event struct {
	Time      time.Time `json:"time"`
	Kind      string    `json:"kind"`
	Phase     string    `json:"phase"`
	Addr      string    `json:"addr,omitempty"`
	ID        string    `json:"id,omitempty"`
	Message   string    `json:"message,omitempty"`
	ElapsedMS int64     `json:"elapsed_ms,omitempty"`
	// Done and Total count the steps of the whole run. Total is zero while it is not known.
	Done  int `json:"-"`
	Total int `json:"-"`
}
