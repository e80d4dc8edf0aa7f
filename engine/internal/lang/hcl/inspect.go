package hcl

import (
	"errors"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// StatePath returns "": a backend block is OpenTofu's, and says nothing of plangate's state.
func (Language) StatePath(*snapshot.Snapshot) string { return "" }

// CheckNotEmpty refuses a root without a .tf file.
func (Language) CheckNotEmpty(src *snapshot.Snapshot, _, shown string) error {
	if len(hclfiles.ModuleFiles(src, ".")) > 0 {
		return nil
	}
	return fault.New(fault.InvalidSpec,
		"Name the directory that holds the .tf files with -C. To delete every resource, run plangate destroy.",
		"%s has no .tf file", shown)
}

// ExplainProposal says what is different about mistakes in proposed files.
func (Language) ExplainProposal(err error, _ lang.Input, _ *snapshot.Snapshot) error {
	mistakes, ok := errors.AsType[*lang.Mistakes](err)
	if !ok {
		return err
	}
	explained := lang.Invalid(mistakes.Diagnostics)
	explained.Next = "Correct the files at the positions given, then validate or plan again. " +
		"Where proposed files reach nonsensitive, every secret stays one. " +
		"For a provider that is not installed, ask a human to run the command that its message gives."
	return explained
}

// Requirements lists the providers that the root and its modules require, configure or use.
func (Language) Requirements(src *snapshot.Snapshot) []lang.Requirement {
	versions := map[string][]string{addr.TerraformProvider: nil}
	for _, module := range calledModules(src) {
		for _, source := range providersUsed(module) {
			versions[source] = append(versions[source], "")
		}
		for _, required := range module.Required {
			versions[required.Source] = append(versions[required.Source], required.Versions)
		}
	}
	pins, _ := pinsOf(src) // Init has refused a damaged file by now.
	var requirements []lang.Requirement
	for _, source := range slices.Sorted(maps.Keys(versions)) {
		constraints := slices.DeleteFunc(versions[source], func(text string) bool { return text == "" })
		slices.Sort(constraints)
		requirements = append(requirements,
			lang.Requirement{Source: source, Versions: slices.Compact(constraints), Pinned: pins[source]})
	}
	return requirements
}

func providersUsed(module *config.Module) []string {
	var sources []string
	for _, declaration := range module.Named {
		switch declaration := declaration.(type) {
		case *config.Provider:
			sources = append(sources, module.ProviderSource(declaration.Name))
		case *config.Resource:
			sources = append(sources, module.ProviderSource(declaration.Provider.Name))
		}
	}
	return sources
}

// calledModules returns the root and the modules that it leads to, as far as they are installed.
// The list of installed modules may also have some that nothing calls any more.
func calledModules(src *snapshot.Snapshot) []*config.Module {
	file, _ := src.File(hclfiles.ManifestPath)
	installed := map[string]string{}
	for _, entry := range hclfiles.ParseManifest(file.Data).Modules {
		installed[entry.Key] = hclfiles.LocalDir(".", entry.Dir)
	}
	w := newWalk(func(dir string) ([]snapshot.File, error) { return hclfiles.ModuleFiles(src, dir), nil })
	w.visit = func(key string, caller *scope, call *config.Call) (string, error) {
		if source, err := (&scope{}).text(call.Source); err == nil && hclfiles.IsLocal(source) {
			return hclfiles.LocalDir(caller.dir, source), nil
		}
		if dir, ok := installed[key]; ok {
			return dir, nil
		}
		return "", errSkip
	}
	_ = w.run(nil) // Whatever is wrong with a call is reported when the root is evaluated.
	return slices.Collect(maps.Values(w.modules))
}
