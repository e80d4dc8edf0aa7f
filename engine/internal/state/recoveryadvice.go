package state

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/sys/shell"
)

// UnstoredResults says what recovery files that wait mean.
const UnstoredResults = "results of an earlier apply are not in the state, but in recovery files"

// RestoreCommand returns the command that restores the recovery files that are waiting, or "" if there are none.
func (s *Store) RestoreCommand(ctx context.Context) string {
	files, err := s.WaitingRecoveryFiles(ctx)
	if err != nil || len(files) == 0 {
		return "" // Whoever asks has met the error too.
	}
	words := []string{"plangate state restore"}
	for _, file := range files {
		words = append(words, shell.Word(file))
	}
	return strings.Join(words, " ")
}

// WarnOfRecoveryFiles adds to a plan with uncertain changes the files that would make them certain.
func (s *Store) WarnOfRecoveryFiles(ctx context.Context, doc *report.Document) {
	if !slices.ContainsFunc(doc.Changes, func(c report.Change) bool { return c.Uncertain }) {
		return
	}
	if command := s.RestoreCommand(ctx); command != "" {
		report.WarnUrgently(doc, UnstoredResults+"; do not apply this plan, but have an operator run: "+command)
	}
}

// WithRecoveryFiles adds to a failure of the state the recovery files that wait for it to work again.
func (s *Store) WithRecoveryFiles(ctx context.Context, err error) error {
	if !fault.Is(err, fault.StateError) {
		return err
	}
	command := s.RestoreCommand(ctx)
	if command == "" {
		return err
	}
	failure := fault.From(err, fault.StateError)
	failure.Next += " Also, " + UnstoredResults + ". Once the state works, have an operator run: " + command
	return failure
}
