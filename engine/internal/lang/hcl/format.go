package hcl

import (
	"bytes"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
)

// Format returns a file in the standard layout. JSON has none.
func (Language) Format(name string, text []byte) ([]byte, error) {
	if hclfiles.IsJSON(name) {
		return text, nil
	}
	if _, problems := hclsyntax.ParseConfig(text, name, hcllib.InitialPos); problems.HasErrors() {
		failure := lang.Invalid(diagnosticsOf(problems))
		failure.Next = "Mend the syntax; no file was changed."
		return nil, failure
	}
	// The formatter would turn a byte-order mark into three spaces.
	return hclwrite.Format(bytes.TrimPrefix(text, []byte("\ufeff"))), nil
}
