package tools

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plangate/plangate/engine"
)

// MinResultBytes is the smallest result limit in which every tool can make progress.
const MinResultBytes = 8 << 10

// Limits bounds requests and results. A zero field takes its default.
type Limits struct {
	// RequestBytes and RequestDepth bound the size and the nesting of one request.
	RequestBytes, RequestDepth int
	// ResultBytes bounds the JSON of one result. It is raised to MinResultBytes.
	ResultBytes int
}

// DefaultLimits returns the limits that apply when none is set.
func DefaultLimits() Limits { return Limits{}.withDefaults() }

func (l Limits) withDefaults() Limits {
	return Limits{
		RequestBytes: cmp.Or(l.RequestBytes, 8<<20),
		RequestDepth: cmp.Or(l.RequestDepth, 100),
		ResultBytes:  max(cmp.Or(l.ResultBytes, 32<<10), MinResultBytes),
	}
}

// Check returns a limit_exceeded error if a request is too long or too deep. It parses
// nothing, so a door may pass the first RequestBytes+1 bytes of a longer request.
func (l Limits) Check(request []byte) error {
	l = l.withDefaults()
	if len(request) > l.RequestBytes {
		return exceeded("--max-request-bytes", "Send less in one call, such as only the files that change.",
			fmt.Sprintf("the request is longer than %d bytes", l.RequestBytes))
	}
	if nesting(request) > l.RequestDepth {
		return exceeded("--max-request-depth", "Send the arguments as the tool's schema describes them.",
			fmt.Sprintf("the request is nested more than %d deep", l.RequestDepth))
	}
	return nil
}

func exceeded(flag, next, message string) error {
	return engine.NewError(engine.LimitExceeded, next, fmt.Sprintf("%s (the limit is set by %s)", message, flag)).
		With(engine.ErrorDetails{Limit: flag})
}

// nesting returns how deep the objects and lists of a JSON text go.
func nesting(text []byte) int {
	depth := 0
	deepest := 0
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

// AccountOf returns whose limits an actor counts against.
// A client can choose the name after its OS user, so "ci/a" and "ci/b" both count as "ci".
func AccountOf(actor string) string {
	account, _, _ := strings.Cut(actor, "/")
	return account
}
