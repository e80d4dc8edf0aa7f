package gate

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// An estate that OpenTofu has built must never be planned as new by accident: the plan would make all of it again.

// SignOfEstate names what shows that OpenTofu may have applied a root, or returns "" if nothing does.
func SignOfEstate(root *lang.Root) string {
	if root.Dialect() != lang.OpenTofu {
		return ""
	}
	if backend := root.Backend(); backend != nil {
		return fmt.Sprintf("a %s block (%s:%d)", backend.Header, backend.Pos.File, backend.Pos.Line)
	}
	const workspaces = tfstate.DefaultName + ".d"
	for _, name := range []string{tfstate.DefaultName, workspaces} {
		if _, err := os.Lstat(filepath.Join(root.Dir(), name)); err == nil {
			return "a " + name
		}
	}
	return ""
}

// NeedsImport returns the error for a root with that sign of an estate, whose state holds none.
func NeedsImport(sign string) error {
	return fault.New(fault.StateMissing,
		`Have an operator run "tofu state pull | plangate state import -", or, if nothing was ever applied, `+
			`"plangate init --empty-state". If it was imported before, check PLANGATE_STATE, or restore a backup.`,
		"the root has %s, and no state of it has been imported; everything would be planned as new", sign)
}

// UnimportedEstate is SignOfEstate for a root that has a state. It returns "" once that state was imported,
// applied to, or started empty on purpose. A state can be none of these if it is older than the sign.
func UnimportedEstate(
	ctx context.Context, root *lang.Root, store *state.Store, records *state.Snapshot,
) (sign string, err error) {
	if root.Dialect() != lang.OpenTofu || records.HasResources() {
		return "", nil
	}
	inUse := false
	err = store.View(ctx, func(tx *state.Tx) error {
		origin, err := tx.Origin()
		if err != nil {
			return err
		}
		admitted, err := tx.HasAdmitted()
		inUse = origin != nil || admitted
		return err
	})
	if err != nil || inUse {
		return "", err
	}
	return SignOfEstate(root), nil
}
