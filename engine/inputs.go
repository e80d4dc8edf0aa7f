package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
)

// Inputs are what a specification is evaluated with, besides the files in the root.
type Inputs struct {
	Tags map[string]string `json:"tags,omitempty"`
	// SystemTags injects CUE's system variables.
	SystemTags bool `json:"system_tags,omitempty"`
	// Files maps root-relative paths to proposed text, or to nil for a removal.
	Files map[string]*string `json:"-"`
	// mayBeEmpty is set for a destroy, which needs no .cue file.
	mayBeEmpty bool
}

// inputsOf returns the inputs that a plan's root is read with at admission.
func inputsOf(p *plan.Plan) Inputs {
	return Inputs{Tags: p.Tags, Files: proposedFiles(p), mayBeEmpty: p.Destroy}
}

// read snapshots the source, with the proposed files in place.
func (e *Engine) read(ctx context.Context, inputs Inputs, catalog *install.Catalog) (input lang.Input, edits []snapshot.Edit, err error) {
	input = lang.Input{Providers: packages(catalog), Tags: inputs.Tags}
	if inputs.SystemTags {
		input.System = cue.SystemVariables()
	}
	if len(inputs.Files) == 0 {
		input.Source, err = e.reader.Read()
	} else if input.Source, edits, err = e.reader.Propose(inputs.Files); err == nil {
		err = e.checkEmbedded(ctx, input.Source)
	}
	if err == nil && !inputs.mayBeEmpty {
		err = e.checkNotEmpty(input.Source)
	}
	return input, edits, err
}
