package fault

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Name says what kind of error occurred. Programs branch on it.
type Name string

// The names of errors.
const (
	InvalidArgument  Name = "invalid_argument"
	NotFound         Name = "not_found"
	ProviderError    Name = "provider_error"
	StateMissing     Name = "state_missing"
	StateError       Name = "state_error"
	LimitExceeded    Name = "limit_exceeded"
	Interrupted      Name = "interrupted"
	StalePlan        Name = "stale_plan"
	Locked           Name = "locked"
	Reserved         Name = "reserved"
	PolicyDenied     Name = "policy_denied"
	PolicyInvalid    Name = "policy_invalid"
	ApprovalRequired Name = "approval_required"
	Forbidden        Name = "forbidden"
	InvalidSpec      Name = "invalid_spec"
	// Internal is a bug in plangate: a recovered panic, or something that should be impossible.
	Internal Name = "internal"
)

// Code returns the exit code that goes with the name.
func (n Name) Code() int {
	switch n {
	case StalePlan:
		return 3
	case Locked, Reserved:
		return 4
	case PolicyDenied, PolicyInvalid, ApprovalRequired, Forbidden:
		return 5
	case InvalidSpec:
		return 6
	default:
		return 1
	}
}

// Error names a cause and the caller's next step. It holds no secret.
// Its text calls the program plangate; a door that was invoked under another name rewrites it.
type Error struct {
	Kind    string   `json:"kind"`
	Code    int      `json:"code"`
	Name    Name     `json:"name"`
	Message string   `json:"message"`
	Next    string   `json:"next"`
	Details *Details `json:"details,omitempty"`
	// Verbatim marks a message that scripts compare whole, so the command line adds Next to it only on a terminal.
	Verbatim bool `json:"verbatim,omitempty"`

	// toolNext, if set, is Next for a caller that has tools and no command line.
	toolNext string
	// cause is for errors.Is and errors.As. It never leaves the process.
	cause error
}

// Details holds the facts of an error as data. Each name fills the members that bear on it.
type Details struct {
	PlanID      string       `json:"plan_id,omitempty"`
	Reasons     []string     `json:"reasons,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// ReviewURL is the page of a plan that waits for approval, where one is served.
	ReviewURL string `json:"review_url,omitempty"`

	Addr   string    `json:"addr,omitempty"`
	Actor  string    `json:"actor,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`

	// Only is the smallest part of a plan that can be applied in place of the one asked for.
	Only []string `json:"only,omitempty"`
	// Limit is the flag that raises the limit that was exceeded.
	Limit        string `json:"limit,omitempty"`
	RecoveryFile string `json:"recovery_file,omitempty"`

	*Outcome
}

// Outcome says what an apply did before it stopped.
type Outcome struct {
	Txn       string   `json:"txn"`
	Status    string   `json:"status"`
	Added     int      `json:"added"`
	Changed   int      `json:"changed"`
	Destroyed int      `json:"destroyed"`
	Remaining int      `json:"remaining"`
	Done      []string `json:"done,omitempty"`
	Uncertain []string `json:"uncertain,omitempty"`
}

// Diagnostic is one mistake in a specification or policy. File is relative to the root.
type Diagnostic struct {
	Message string `json:"message"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Addr    string `json:"addr,omitempty"`
	// Related lists the other places involved, such as the second side of a conflict.
	Related []Position `json:"related,omitempty"`
}

// Position returns the place of the mistake.
func (d Diagnostic) Position() Position {
	return Position{File: d.File, Line: d.Line, Column: d.Column}
}

// Position is a place in a source file. File is relative to the root, with slashes.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// New returns an error whose message is formatted as by fmt.Errorf, so that %w records a cause.
func New(name Name, next, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	e := &Error{Kind: "error", Code: name.Code(), Name: name, Message: formatted.Error(), Next: next}
	switch wrapper := formatted.(type) { //nolint:errorlint // It asks what fmt.Errorf made, not what that holds.
	case interface{ Unwrap() error }:
		e.cause = wrapper.Unwrap()
	case interface{ Unwrap() []error }:
		e.cause = formatted
	}
	return e
}

// With returns a copy of e that carries the details.
func (e *Error) With(details Details) *Error {
	out := *e
	out.Details = &details
	return &out
}

// AsVerbatim returns a copy of e that is Verbatim.
func (e *Error) AsVerbatim() *Error {
	out := *e
	out.Verbatim = true
	return &out
}

// WithToolNext returns a copy of e that advises a tool's caller in other words than a command's.
func (e *Error) WithToolNext(next string) *Error {
	out := *e
	out.toolNext = next
	return &out
}

// ForTool returns e as a tool's caller is to read it.
func (e *Error) ForTool() *Error {
	out := *e
	out.Next = cmp.Or(e.toolNext, e.Next)
	return &out
}

func (e *Error) Error() string { return e.Message }

// Equal reports whether two errors say the same to a caller, whatever their causes.
func (e *Error) Equal(other *Error) bool {
	ours, _ := json.Marshal(e) // Text and numbers always marshal.
	theirs, _ := json.Marshal(other)
	return bytes.Equal(ours, theirs)
}

// Unwrap returns the cause, or nil. Unlike the Error, its text may hold a secret.
func (e *Error) Unwrap() error { return e.cause }

// From returns the Error inside err, with the context that wrapping added to its message.
// An error of another type is a cancellation, or else is reported under the fallback name.
// Either way err is the cause.
func From(err error, fallback Name) *Error {
	if inner, ok := errors.AsType[*Error](err); ok {
		out := *inner
		out.Message = err.Error()
		out.cause = err
		return &out
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		out := New(Interrupted, "Make the call again.", "the call was cancelled before it finished")
		out.cause = err
		return out
	}
	return New(fallback, "Remove the cause that the message names, then try again.", "%w", err)
}

// Is reports whether err holds an Error of that name.
func Is(err error, name Name) bool {
	inner, ok := errors.AsType[*Error](err)
	return ok && inner.Name == name
}
