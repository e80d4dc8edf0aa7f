package hcl

import (
	"bytes"
	"fmt"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

var _ lang.Adopter = Language{}

var (
	settingsBlocks = &hcllib.BodySchema{Blocks: []hcllib.BlockHeaderSchema{{Type: "terraform"}}}
	backendBlocks  = &hcllib.BodySchema{
		Blocks: []hcllib.BlockHeaderSchema{{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}},
	}
	pathArgument = &hcllib.BodySchema{Attributes: []hcllib.AttributeSchema{{Name: "path"}}}
)

// Backend implements lang.Adopter.
func (Language) Backend(src *snapshot.Snapshot) *lang.Backend {
	var found *lang.Backend
	for _, file := range hclfiles.ModuleFiles(src, ".") {
		if !bytes.Contains(file.Data, []byte("backend")) && !bytes.Contains(file.Data, []byte("cloud")) {
			continue
		}
		body, _ := config.Parse(file.Path, file.Data)
		top, _, _ := body.PartialContent(settingsBlocks)
		for _, settings := range top.Blocks {
			content, _, _ := settings.Body.PartialContent(backendBlocks)
			for _, block := range content.Blocks {
				found = backendOf(block)
			}
		}
	}
	return found
}

func backendOf(block *hcllib.Block) *lang.Backend {
	at := block.DefRange
	backend := &lang.Backend{Header: block.Type, Pos: fault.Position{File: at.Filename, Line: at.Start.Line}}
	if len(block.Labels) == 0 {
		return backend
	}
	backend.Header = fmt.Sprintf("backend %q", block.Labels[0])
	content, _, _ := block.Body.PartialContent(pathArgument)
	if path := content.Attributes["path"]; path != nil && block.Labels[0] == "local" {
		value, problems := path.Expr.Value(nil)
		if !problems.HasErrors() && value.Type() == cty.String && !value.IsNull() {
			backend.Path = value.AsString()
		}
	}
	return backend
}
