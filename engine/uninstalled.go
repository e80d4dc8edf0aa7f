package engine

import (
	"regexp"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

var notInstalled = regexp.MustCompile(`provider (\S+) is not installed; run plangate init`)

// explainProposedImports corrects the advice for a provider that only proposed files import: init reads the disk.
func (e *Engine) explainProposedImports(err error, inputs Inputs) error {
	if len(inputs.Files) == 0 || !fault.Is(err, fault.InvalidSpec) {
		return err
	}
	var onDisk []string
	if current, unread := e.reader.Read(); unread == nil {
		onDisk = source.ProviderImports(current)
	}
	correct := func(text string) string {
		return notInstalled.ReplaceAllStringFunc(text, func(advice string) string {
			provider := notInstalled.FindStringSubmatch(advice)[1]
			if slices.Contains(onDisk, provider) {
				return advice
			}
			return "provider " + provider + " is not installed, and init does not see proposed files; " +
				"a human must add the import and its #Provider to a file in the root, then run plangate init"
		})
	}
	mistake := *fault.From(err, fault.InvalidSpec)
	message := correct(mistake.Message)
	if message == mistake.Message || mistake.Details == nil {
		return err
	}
	mistake.Message, mistake.Next = message, "Use an installed provider, or ask a human to add this one to the root and run plangate init; then propose the rest again."
	details := *mistake.Details
	details.Diagnostics = slices.Clone(details.Diagnostics)
	for i := range details.Diagnostics {
		details.Diagnostics[i].Message = correct(details.Diagnostics[i].Message)
	}
	return mistake.With(details)
}
