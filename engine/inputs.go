package engine

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

// Inputs are what a specification is evaluated with, besides the files in the root.
type Inputs struct {
	Tags map[string]string `json:"tags,omitempty"`
	// SystemTags injects the language's system variables.
	SystemTags bool `json:"system_tags,omitempty"`
	// Files maps root-relative paths to proposed text, or to nil for a removal.
	Files map[string]*string `json:"-"`
	// mayBeEmpty is set for a destroy, which needs no source file.
	mayBeEmpty bool
}

// inputsOf returns the inputs that a plan's root is read with at admission.
func inputsOf(p *plan.Plan) Inputs {
	return Inputs{Tags: p.Tags, Files: proposedFiles(p), mayBeEmpty: p.Destroy}
}

// read snapshots the source, with the proposed files in place.
func (e *Engine) read(
	ctx context.Context, inputs Inputs, catalog *install.Catalog,
) (lang.Input, []snapshot.Edit, error) {
	src, edits, err := e.reader.Propose(inputs.Files)
	if err != nil {
		return lang.Input{}, nil, err
	}
	if len(inputs.Files) > 0 {
		if err := e.checkEmbedded(ctx, src); err != nil {
			return lang.Input{}, nil, err
		}
	}
	if err := e.checkNotEmpty(src, inputs); err != nil {
		return lang.Input{}, nil, err
	}
	input := lang.Input{Source: src, Providers: packages(catalog), Tags: inputs.Tags}
	if inputs.SystemTags {
		input.System = e.language.SystemVariables()
	}
	return input, edits, nil
}

// checkNotEmpty refuses source that has no file in the root, unless the inputs allow that.
func (e *Engine) checkNotEmpty(src *snapshot.Snapshot, inputs Inputs) error {
	if inputs.mayBeEmpty {
		return nil
	}
	shown := filepath.Clean(e.typedRoot)
	if shown == "." {
		shown = e.Root()
	}
	return e.language.CheckNotEmpty(src, e.Root(), shown)
}

// checkRootNotEmpty is checkNotEmpty for a call that has not read the root, and may propose its first file.
func (e *Engine) checkRootNotEmpty(inputs Inputs) error {
	src, _, err := e.reader.Propose(inputs.Files)
	if err != nil {
		return nil //nolint:nilerr // The call reports it when it reads the root.
	}
	return e.checkNotEmpty(src, inputs)
}

// blameEmptyRoot explains a missing state by an empty root, where there is one.
func (e *Engine) blameEmptyRoot(err error, inputs Inputs) error {
	if !fault.Is(err, fault.StateMissing) {
		return err
	}
	return cmp.Or(e.checkRootNotEmpty(inputs), err)
}

// explainProposedImports lets the language correct its advice about a mistake in files that are not on disk.
func (e *Engine) explainProposedImports(mistake error, inputs Inputs) error {
	if len(inputs.Files) == 0 || !fault.Is(mistake, fault.InvalidSpec) {
		return mistake
	}
	catalog, err := e.catalogs.Catalog()
	if err != nil {
		return mistake
	}
	proposed, _, err := e.reader.Propose(inputs.Files)
	if err != nil {
		return mistake
	}
	current, _ := e.reader.Read() // The proposal may be what mends the root.
	return e.language.ExplainProposal(mistake, lang.Input{Source: proposed, Providers: packages(catalog)}, current)
}
