package eval

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/state"
)

// RecordedSecrets returns the secrets of the managed resources. It reads every record.
func RecordedSecrets(snapshot *state.Snapshot) secrets.Set {
	var objects []cty.Value
	for _, record := range snapshot.Records.Under("") {
		if record.Mode == report.Managed && record.Object != nil && len(record.Object.Sensitive) > 0 {
			objects = append(objects, secrets.OfStored(record.Object.Attributes, record.Object.Sensitive))
		}
	}
	return secrets.Verbatim(objects...)
}

// markRecorded marks what an object holds of other resources' secrets. No reference
// shows that way for a secret to travel: one resource writes it to a file, and another reads the file.
func (r *Resource) markRecorded(ctx context.Context, object Object) (Object, error) {
	recorded, err := r.run.recordedSecrets(ctx)
	if err != nil {
		return Object{}, err
	}
	marked := recorded.MarkEchoes(object.Value)
	if !marked.RawEquals(object.Value) {
		object.Value = secrets.Set(nil).With(marked).MarkEchoes(marked)
	}
	return object, nil
}
