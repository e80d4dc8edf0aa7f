package cue

import (
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// ExplainProposal rewords the mistakes at the imports of providers that init would not install.
func (Language) ExplainProposal(err error, proposed lang.Input, current *snapshot.Snapshot) error {
	mistakes, ok := errors.AsType[*lang.Mistakes](err)
	if !ok {
		return err
	}
	advice, missing := adviceForNewImports(proposed, current)
	diagnostics := slices.Clone(mistakes.Diagnostics)
	reworded := false
	for i, d := range diagnostics {
		if message, ok := advice[d.Position()]; ok {
			diagnostics[i].Message = message
			reworded = true
		}
	}
	if !reworded {
		return err
	}
	explained := lang.Invalid(diagnostics)
	explained.Next = "Use an installed provider, or propose the same again once a human has run: " +
		lang.InstallCommand(missing...)
	return explained
}

// adviceForNewImports returns a message for each import of a provider that is neither installed nor imported on disk,
// and those providers.
func adviceForNewImports(
	proposed lang.Input, current *snapshot.Snapshot,
) (advice map[fault.Position]string, missing []string) {
	var installed, onDisk []string
	for _, p := range proposed.Providers {
		installed = append(installed, p.Source)
	}
	if current != nil {
		onDisk = cuefiles.ImportedProviders(current)
	}
	advice = map[fault.Position]string{}
	for _, imported := range cuefiles.ProviderImports(proposed.Source) {
		if slices.Contains(installed, imported.Source) || slices.Contains(onDisk, imported.Source) {
			continue
		}
		advice[imported.Pos] = "provider " + imported.Source + " is not installed; a human must run " +
			lang.InstallCommand(imported.Source) + lang.DidYouMean(imported.Source, installed)
		missing = append(missing, imported.Source)
	}
	slices.Sort(missing)
	return advice, slices.Compact(missing)
}
