package handover

import (
	"bytes"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// Target is the file that an export is to take the place of.
type Target struct {
	// Name is what messages call it.
	Name string
	// Content is empty if there is no such file.
	Content []byte
}

// Stamp gives the file its lineage and serial, if the records that it was made from are still all there is,
// and the target holds nothing that the state lacks.
func (t Target) Stamp(tx *state.Tx, store *state.Store, records *state.Snapshot, file *tfstate.File) error {
	if err := tx.CheckIdle(); err != nil {
		return err
	}
	now, err := tx.Snapshot()
	if err != nil {
		return err
	}
	for _, a := range now.Since(records) {
		if now.Revision(a) != records.Revision(a) {
			return fault.New(fault.Locked, "Export again.", "%s was written while the state was being exported", a)
		}
	}
	origin, err := tx.Origin()
	if err != nil {
		return err
	}
	if err := t.checkReplaced(origin, store); err != nil {
		return err
	}
	return tx.PutOrigin(Stamp(file, origin, store.Key()))
}

func (t Target) checkReplaced(origin *state.Origin, store *state.Store) error {
	if len(bytes.TrimSpace(t.Content)) == 0 {
		return nil
	}
	const next = "Name another file, or add --force to replace it."
	old, err := tfstate.Decode(t.Name, t.Content)
	if err != nil {
		return fault.New(fault.InvalidArgument, next, "%s exists already, and is no state that can be read", t.Name)
	}
	switch Compare(old, origin, store.Key()) {
	case MovedOn:
		return fault.New(fault.InvalidArgument, next,
			"%s has moved on to serial %d since it was imported or exported, and what it gained would be lost",
			t.Name, old.Serial)
	case Unrelated:
		return fault.New(fault.InvalidArgument, next, "%s holds the state of another estate", t.Name)
	default:
		return nil
	}
}
