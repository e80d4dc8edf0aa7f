package source

import (
	"errors"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/policy/plaintext"
)

// cleanText returns the text of a file of the specification, whichever editor saved it.
func cleanText(name string, data []byte) ([]byte, error) {
	text, err := plaintext.Clean(data)
	if wrong, ok := errors.AsType[*plaintext.EncodingError](err); ok {
		return nil, invalidFile(name, wrong.Line, "Save the file as UTF-8.", wrong.Problem)
	}
	return text, err
}

// invalidFile reports a file, named relative to the root, that cannot be part of a specification.
func invalidFile(name string, line int, next, problem string) error {
	return fault.New(fault.InvalidSpec, next, "%s: %s", name, problem).
		With(fault.Details{Diagnostics: []fault.Diagnostic{{Message: problem, File: name, Line: line, Column: 1}}})
}
