package eval

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Contain turns a panic into an error, so that a bug in one call does not end the others.
// The error says where, and never what: the panic's value may hold a secret.
func Contain(work func() error) (err error) {
	defer func() {
		if recover() == nil {
			return
		}
		var callers [12]uintptr
		var places []string
		for frames, more := runtime.CallersFrames(callers[:runtime.Callers(3, callers[:])]), true; more; {
			var frame runtime.Frame
			frame, more = frames.Next()
			places = append(places, fmt.Sprintf("%s:%d", path.Base(frame.Function), frame.Line))
		}
		err = fault.New(fault.ProviderError, "Report this as a bug in plangate, with this message.", "internal error at %s", strings.Join(places, " < "))
	}()
	return work()
}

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
	return cue.Invalid(diagnostics)
}

// Mistake returns an invalid_spec error about one node.
func Mistake(node *lang.Node, message string) error {
	return Invalid([]fault.Diagnostic{{
		Message: fmt.Sprintf("%s: %s", node.Addr, message), Addr: string(node.Addr),
		File: node.Pos.File, Line: node.Pos.Line, Column: node.Pos.Column,
	}})
}
