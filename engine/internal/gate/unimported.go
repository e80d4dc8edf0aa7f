package gate

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// CheckImported refuses a state that is empty only because the root's estate has not been imported yet.
func CheckImported(ctx context.Context, root *lang.Root, store *state.Store, records *state.Snapshot) error {
	sign, err := UnimportedEstate(ctx, root, store, records)
	if err != nil || sign == "" {
		return err
	}
	return NeedsImport(sign)
}

// BlameMissingImport explains a missing state by an estate that has not been imported, where the root shows one.
func BlameMissingImport(root *lang.Root, err error) error {
	if !fault.Is(err, fault.StateMissing) {
		return err
	}
	if sign := SignOfEstate(root); sign != "" {
		return NeedsImport(sign)
	}
	return err
}
