package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/secrets"
)

// Output is a recorded output.
type Output struct {
	Name        string          `json:"name"`
	Value       json.RawMessage `json:"value"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Description string          `json:"description,omitempty"`
}

// Outputs lists the recorded outputs by name. Only a direct caller may ask to see secrets.
func (e *Engine) Outputs(ctx context.Context, caller Caller, showSensitive bool) ([]Output, error) {
	outputs := []Output{}
	err := e.call(ctx, caller, "output", nil, func(c *call) error {
		if err := maySeeSecrets(caller, showSensitive); err != nil {
			return err
		}
		snapshot, err := c.store.Snapshot(ctx)
		if err != nil {
			return err
		}
		projection := secrets.Projection{ShowSensitive: showSensitive}
		for _, a := range slices.Sorted(maps.Keys(snapshot.Outputs)) {
			o := snapshot.Outputs[a]
			outputs = append(outputs, Output{string(a), projection.Output(o.Value, o.Sensitive), o.Sensitive, o.Description})
		}
		return nil
	})
	return outputs, err
}
