package doctor

import (
	"context"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/work/handover"
)

func (d Doctor) checkState(ctx context.Context, store *state.Store) []Finding {
	records, err := store.Snapshot(ctx)
	if err != nil {
		return []Finding{failed("state", err)}
	}
	stale, err := staleLocks(ctx, store)
	if err != nil {
		return []Finding{failed("state", err)}
	}
	findings := []Finding{passed("state", "%s is readable; records: %d", store.Location(), records.Records.Len())}
	findings = append(findings, checkEncryption(ctx, store)...)
	if command := store.RestoreCommand(ctx); command != "" {
		findings = append(findings, doubtful("state", "Before the next apply, run: "+command, state.UnstoredResults))
	}
	findings = append(findings, d.checkStateFile(ctx, store, records)...)
	if uncertain := records.Uncertain(); len(uncertain) > 0 {
		findings = append(findings, doubtful("state", "Look at the real objects, then run plangate plan.",
			"an interrupted apply may have acted on %s", addr.Join(uncertain)))
	}
	if len(stale) > 0 {
		findings = append(findings, doubtful("state",
			"Make sure that it has ended, then run plangate state unlock --stale.",
			"an apply that no longer reports holds the locks of %s", addr.Join(stale)))
	}
	return findings
}

func staleLocks(ctx context.Context, store *state.Store) ([]addr.Addr, error) {
	var locks []state.Lock
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		locks, err = tx.Locks()
		return err
	})
	var stale []addr.Addr
	for _, lock := range locks {
		if lock.Stale {
			stale = append(stale, lock.Addr)
		}
	}
	return addr.Sorted(stale), err
}

func checkEncryption(ctx context.Context, store *state.Store) []Finding {
	var unfinished bool
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		unfinished, err = tx.EncryptionUnfinished()
		return err
	})
	switch {
	case err != nil:
		return []Finding{failed("state", err)}
	case unfinished:
		return []Finding{doubtful("state", "Run plangate state encrypt again, with the same recipients.",
			"the state is encrypted, but that was not finished: copies from before may be left")}
	case store.Recipients() != nil:
		return []Finding{passed("state", "encrypted for %s", store.Recipients())}
	}
	return nil
}

// checkStateFile looks at the root's own state file of OpenTofu.
func (d Doctor) checkStateFile(ctx context.Context, store *state.Store, records *state.Snapshot) []Finding {
	if err := gate.CheckImported(ctx, d.Root, store, records); err != nil {
		return []Finding{failed("state", err)}
	}
	origin, err := handover.ReadOrigin(ctx, store)
	if err != nil {
		return []Finding{failed("state", err)}
	}
	name, data := handover.OwnFile(d.Root)
	if len(data) == 0 || origin == nil || origin.Lineage == "" {
		return nil
	}
	const next = "Only one program may manage an estate. If that file is right, run plangate state import --force; " +
		"if not, move it aside and run plangate drift."
	file, err := tfstate.Decode(name, data)
	if err != nil {
		return []Finding{doubtful("state", "Make sure that nobody still applies this root with OpenTofu.",
			"it is not known whether %s has moved on since the import: %v", name, err)}
	}
	switch handover.Compare(file, origin, store.Key()) {
	case handover.MovedOn:
		return []Finding{doubtful("state", next,
			"%s has moved on since the import, to serial %d: another program has written it", name, file.Serial)}
	case handover.Unrelated:
		return []Finding{doubtful("state", next,
			"%s is of another lineage than the state that was imported", name)}
	default:
		return nil
	}
}
