package eval

import (
	"errors"
	"fmt"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// failure says which node was being worked on, and how, when err occurred.
func failure(a addr.Addr, doing string, err error) error {
	if inner, ok := errors.AsType[*fault.Error](err); err == nil || (ok && inner.Details != nil) {
		return err
	}
	return fault.From(fmt.Errorf("%s: %s: %w", a, doing, err), fault.ProviderError).With(fault.Details{Addr: string(a)})
}

// Invalid returns the invalid_spec error for the diagnostics, or nil if there are none.
func Invalid(diagnostics []fault.Diagnostic) error {
	if len(diagnostics) == 0 {
		return nil
	}
	return lang.Invalid(diagnostics)
}

// Mistake returns an invalid_spec error about one node.
func Mistake(node *lang.Node, message string) error {
	return Invalid([]fault.Diagnostic{{
		Message: fmt.Sprintf("%s: %s", node.Addr, message), Addr: string(node.Addr),
		File: node.Pos.File, Line: node.Pos.Line, Column: node.Pos.Column,
	}})
}
