package state

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
)

func replaced(place string) error {
	return fault.New(fault.StateMissing,
		"Check that this is the state you mean, then make the call again; restart the server if this persists.",
		"the state at %s was replaced by that of another estate", place)
}

func newerFormat(what string, version int) error {
	return fault.New(fault.StateError, "Upgrade plangate. Nothing was changed.",
		"%s has format version %d, and this plangate reads up to version %d", what, version, formatVersion)
}

func damaged(key string) error {
	return fmt.Errorf("%w: its entry %q cannot be read", kv.ErrDamaged, key)
}

// storageFault explains a failure of the backend at place.
func storageFault(place string, err error) error {
	_, explained := errors.AsType[*fault.Error](err)
	locked, isLocked := errors.AsType[*sealed.LockedError](err)
	switch {
	case err == nil || explained:
		return err
	case errors.Is(err, context.Canceled):
		return err
	case isLocked:
		return fault.New(fault.StateError,
			"Set PLANGATE_IDENTITY to the file with the private key of one of these: "+
				locked.Recipients.String()+". Nothing was changed.",
			"the state at %s is encrypted, and %w", place, locked)
	case errors.Is(err, kv.ErrMissing):
		return fault.New(fault.StateMissing,
			`Check PLANGATE_STATE. If the state was lost, `+
				`have an operator run "plangate state restore FILE"; for a new estate, "plangate init".`,
			"there is no state at %s", place)
	case errors.Is(err, kv.ErrDamaged):
		return fault.New(fault.StateError,
			`Move the damaged state aside, then run "plangate state restore FILE" with your latest backup.`,
			"%s: %w", place, err)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fault.New(fault.StateError, "Free some space, then try again. What was stored before is intact.",
			"the disk that holds the state at %s is full: %w", place, err)
	}
	return fault.New(fault.StateError, "Check that the state can be reached and written, then try again.",
		"cannot use the state at %s: %w", place, err)
}

// stamp words a time for a message.
func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
