package tools

import (
	_ "embed" // for the guides

	"github.com/plangate/plangate/engine"
)

var (
	//go:embed guide.md
	guide string
	//go:embed guide_hcl.md
	guideToHCL string
)

// Guide returns the short guide to specifications in CUE, as Markdown.
func Guide() string { return guide }

// GuideTo returns the guide for a root in that language, as [engine.Engine.Language] names it.
func GuideTo(language string) string {
	if language == engine.HCL {
		return guideToHCL
	}
	return guide
}

// Language names the language of the toolbox's root.
func (t *Toolbox) Language() string { return t.engine.Language() }
