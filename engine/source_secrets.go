package engine

import (
	"context"
	"strings"

	"github.com/plangate/plangate/engine/internal/fault"
	"github.com/plangate/plangate/engine/internal/run"
	"github.com/plangate/plangate/engine/internal/source"
)

// checkEmbedded refuses a proposal that embeds a file which holds a recorded secret.
// Embedded text is source, and nothing in the source is masked.
func (e *Engine) checkEmbedded(ctx context.Context, proposed *source.Snapshot) error {
	current, err := e.reader.Read()
	if err != nil {
		current = source.NewSnapshot(proposed.Dir, nil) // The proposal may be what mends the root.
	}
	var embedded []source.File
	for _, file := range proposed.Files {
		if _, before := current.File(file.Path); !before && !strings.HasSuffix(file.Path, ".cue") {
			embedded = append(embedded, file)
		}
	}
	if len(embedded) == 0 {
		return nil
	}
	store, _, err := e.openState(ctx, false)
	if fault.Is(err, fault.StateMissing) {
		return nil
	} else if err != nil {
		return err
	}
	snapshot, err := store.Snapshot(ctx)
	if err != nil {
		return err
	}
	recorded := run.RecordedSecrets(snapshot)
	for _, file := range embedded {
		if recorded.FoundIn(string(file.Data)) {
			return fault.New(fault.Forbidden, "Refer to the resource that makes the secret.",
				"the proposed files embed %s, which holds a secret", proposed.Rel(file.Path))
		}
	}
	return nil
}
