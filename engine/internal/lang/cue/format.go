package cue

import (
	cueerrors "cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Format returns a file in CUE's standard layout.
func (Language) Format(name string, text []byte) ([]byte, error) {
	// It parses first, because the formatter's own errors have no position.
	if _, err := parser.ParseFile(name, text); err != nil {
		return nil, syntaxError(name, err)
	}
	formatted, err := format.Source(text)
	if err != nil {
		return nil, syntaxError(name, err)
	}
	return formatted, nil
}

func syntaxError(name string, err error) error {
	problem := fault.Diagnostic{Message: cueerrors.Errors(err)[0].Error(), File: name}
	if positions := cueerrors.Positions(err); len(positions) > 0 {
		problem.Line = positions[0].Line()
		problem.Column = positions[0].Column()
	}
	return fault.New(fault.InvalidSpec, "Mend the syntax; no file was changed.",
		"%s:%d:%d: %s", name, problem.Line, problem.Column, problem.Message,
	).With(fault.Details{Diagnostics: []fault.Diagnostic{problem}})
}
