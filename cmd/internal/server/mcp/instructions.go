package mcp

import (
	"context"
	_ "embed" // for the instructions
	"encoding/json"
	"strings"

	"github.com/plangate/plangate/tools"
)

//go:embed instructions.md
var instructionsTemplate string

// languageWords fills in the instructions for each language of a root. A client of a daemon knows none.
var languageWords = map[string]*strings.Replacer{
	"CUE": strings.NewReplacer("LANGUAGE", "CUE", "FILES", ".cue", "GUIDE", "this is not HCL"),
	"HCL": strings.NewReplacer("LANGUAGE", "HCL, as for OpenTofu or Terraform", "FILES", ".tf",
		"GUIDE", "it says what differs here"),
	"": strings.NewReplacer("LANGUAGE", "CUE or in HCL", "FILES", ".cue or .tf",
		"GUIDE", "it says which language this root has, and how to write it"),
}

func (s *Server) instructions() string {
	return languageWords[s.language].Replace(instructionsTemplate)
}

// guide returns the guide to the root's language, which only the daemon knows if there is one.
func (s *Server) guide(ctx context.Context) (string, error) {
	if s.language != "" {
		return tools.GuideTo(s.language), nil
	}
	caller := peerOf(ctx).caller(ctx)
	result, failure := s.front.Call(ctx, s.tools, caller, "schema", json.RawMessage(`{"type":"guide"}`))
	if failure != nil {
		return "", protocolError(ctx, failure)
	}
	var page struct {
		Guide string `json:"guide"`
	}
	err := json.Unmarshal(result, &page)
	return page.Guide, err
}
