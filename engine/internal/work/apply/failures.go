package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// combine reports the gravest failures in one error, which is named after the first. Every recovery file is named.
func combine(failures []*fault.Error) *fault.Error {
	const most = 10
	slices.SortFunc(failures, func(a, b *fault.Error) int {
		return cmp.Or(gravity(b)-gravity(a), cmp.Compare(a.Message, b.Message))
	})
	var lines []string
	shown := most
	for _, failure := range failures {
		lines = append(lines, failure.Message)
		if namesRecoveryFile(failure) {
			shown = max(shown, len(lines))
		}
	}
	lines = slices.Compact(lines)
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("and %d more errors", len(lines)-shown))
	}
	combined := *failures[0]
	combined.Message = strings.Join(lines, "\n")
	if combined.Name == fault.ProviderError {
		combined.Next = "What finished is recorded. Remove the cause that the message names, then plan again."
	}
	return &combined
}

func gravity(e *fault.Error) int {
	switch {
	case namesRecoveryFile(e):
		return 3
	case e.Name == fault.StateError:
		return 2
	case e.Name == fault.Interrupted:
		return 1
	default:
		return 0
	}
}

func namesRecoveryFile(e *fault.Error) bool { return e.Details != nil && e.Details.RecoveryFile != "" }
