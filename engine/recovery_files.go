package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

const unstoredResults = "results of an earlier apply are not in the state, but in recovery files"

// restoreCommand returns the command that restores the recovery files that are waiting, or "" if there are none.
func restoreCommand(ctx context.Context, store *state.Store) string {
	files, err := store.WaitingRecoveryFiles(ctx)
	if err != nil || len(files) == 0 {
		return "" // Whoever asks has met the error too.
	}
	words := []string{"plangate state restore"}
	for _, file := range files {
		words = append(words, shellWord(file))
	}
	return strings.Join(words, " ")
}

// warnOfRecoveryFiles adds to a plan with uncertain changes the files that would make them certain.
func warnOfRecoveryFiles(ctx context.Context, store *state.Store, doc *Document) {
	if !slices.ContainsFunc(doc.Changes, func(c Change) bool { return c.Uncertain }) {
		return
	}
	if command := restoreCommand(ctx, store); command != "" {
		warning := unstoredResults + "; do not apply this plan, but have an operator run: " + command
		doc.Warnings = slices.Concat([]string{warning}, doc.Warnings)
	}
}

// withRecoveryFiles adds to a failure of the state the recovery files that wait for it to work again.
func withRecoveryFiles(ctx context.Context, store *state.Store, err error) error {
	if !fault.Is(err, fault.StateError) {
		return err
	}
	command := restoreCommand(ctx, store)
	if command == "" {
		return err
	}
	failure := fault.From(err, fault.StateError)
	failure.Next += " Also, " + unstoredResults + ". Once the state works, have an operator run: " + command
	return failure
}

// checkRecoveryFiles gives Doctor its finding about recovery files.
func checkRecoveryFiles(ctx context.Context, store *state.Store) []Finding {
	command := restoreCommand(ctx, store)
	if command == "" {
		return nil
	}
	return []Finding{doubtfulCheck("state", "Before the next apply, run: "+command, unstoredResults)}
}
