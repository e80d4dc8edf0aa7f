package handover

import (
	"context"
	"os"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// ReadOrigin returns what the state remembers of the files that were imported and exported, or nil.
func ReadOrigin(ctx context.Context, store *state.Store) (origin *state.Origin, err error) {
	err = store.View(ctx, func(tx *state.Tx) error {
		origin, err = tx.Origin()
		return err
	})
	return origin, err
}

// OwnFile returns the file in which OpenTofu keeps the root's state. Its content is empty if it cannot be read.
func OwnFile(root *lang.Root) (name string, content []byte) {
	name = tfstate.DefaultName
	if backend := root.Backend(); backend != nil && backend.Path != "" {
		name = backend.Path
	}
	content, _ = os.ReadFile(lang.Absolute(root.Dir(), name)) // Without it there is nothing to compare.
	return name, content
}

// OtherEstateWarnings doubts an imported file if the root's own state file is that of another estate.
func OtherEstateWarnings(root *lang.Root, imported *tfstate.File) []string {
	name, content := OwnFile(root)
	own, err := tfstate.Decode(name, content)
	if err != nil || own.Lineage == imported.Lineage || len(own.Objects) == 0 {
		return nil
	}
	return []string{"the root's own " + name + " is of another lineage, so this may be the wrong estate, and a plan " +
		"would create the root's objects again; if so, run plangate state import --force " + name}
}
