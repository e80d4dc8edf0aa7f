package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

const (
	// exitFailed is the code of a check that did not pass.
	exitFailed exitCode = 1
	// exitDiffers is the code for drift, and for changes under --detailed-exitcode.
	exitDiffers exitCode = 2
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// exit reports how a command ended, and returns the exit code.
func (a *app) exit(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	failure := engine.AsError(err, engine.InvalidArgument)
	failure.Message = a.rename(failure.Message)
	failure.Next = a.rename(failure.Next)
	fmt.Fprintln(a.stderr, "Error:", render.EscapeLines(failure.Message))
	if failure.Next != "" && (isTerminal(a.stderr) || !failure.Verbatim) {
		fmt.Fprintln(a.stderr, render.EscapeLines(failure.Next))
	}
	if a.json {
		// If this fails, standard error has it too.
		_ = a.printJSONLine(errorObject{failure.Code, failure.Kind, failure.Message, failure})
	}
	return failure.Code
}

// errorObject is an error with code, kind and message first, where line-wise scripts look for them.
type errorObject struct {
	Code    int    `json:"code"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	*engine.Error
}

var programMention = regexp.MustCompile("(^|[\\s\"`(])plangate($|[\\s\"`,:;)]|\\.(?:$|\\s))")

// rename spells the program in one of the engine's messages as it was invoked.
func (a *app) rename(text string) string {
	if a.name == "plangate" {
		return text
	}
	return programMention.ReplaceAllString(text, "${1}"+strings.ReplaceAll(a.name, "$", "$$")+"${2}")
}
