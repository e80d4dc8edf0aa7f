package engine

import (
	"context"
	"encoding/json"
	"time"
)

// RecordsRequest selects the records under Addr that sort after After. A zero Limit means all.
type RecordsRequest struct {
	Addr  string `json:"addr,omitempty"`
	After string `json:"after,omitempty"`
	Limit int    `json:"limit,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// Record is what the state holds for one resource or data source.
type Record struct {
	Addr            string     `json:"addr"`
	Mode            Mode       `json:"mode"`
	Type            string     `json:"type"`
	Provider        string     `json:"provider"`
	ProviderVersion string     `json:"provider_version"`
	Revision        uint64     `json:"revision"`
	Attributes      Attributes `json:"attributes"`
	DependsOn       []string   `json:"depends_on,omitempty"`
	Actor           string     `json:"actor,omitempty"`
	Txn             string     `json:"txn,omitempty"`
	ReadAt          time.Time  `json:"read_at,omitzero"`
	// Drift is changed or gone when a read has marked the record.
	Drift          string   `json:"drift,omitempty"`
	Tainted        bool     `json:"tainted,omitempty"`
	Uncertain      bool     `json:"uncertain,omitempty"`
	PreventDestroy bool     `json:"prevent_destroy,omitempty"`
	Deposed        []string `json:"deposed,omitempty"`
}

// Records lists records by address.
func (e *Engine) Records(ctx context.Context, caller Caller, request RecordsRequest) ([]Record, error) {
	return nil, errPending
}

// Output is a recorded output.
type Output struct {
	Name        string          `json:"name"`
	Value       json.RawMessage `json:"value"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Description string          `json:"description,omitempty"`
}

// Outputs lists the recorded outputs by name. Only a direct caller may ask to see secrets.
func (e *Engine) Outputs(ctx context.Context, caller Caller, showSensitive bool) ([]Output, error) {
	return nil, errPending
}
