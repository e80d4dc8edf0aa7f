package engine

import (
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// The error object of every door.
type (
	// Error names a cause and the caller's next step.
	Error = fault.Error
	// ErrorName says what kind of error occurred.
	ErrorName = fault.Name
	// ErrorDetails holds the facts of an error as data.
	ErrorDetails = fault.Details
	// Diagnostic is one mistake in a specification or policy.
	Diagnostic = fault.Diagnostic
)

// The names of errors.
const (
	InvalidArgument  = fault.InvalidArgument
	NotFound         = fault.NotFound
	ProviderError    = fault.ProviderError
	StateMissing     = fault.StateMissing
	StateError       = fault.StateError
	LimitExceeded    = fault.LimitExceeded
	Interrupted      = fault.Interrupted
	StalePlan        = fault.StalePlan
	Locked           = fault.Locked
	Reserved         = fault.Reserved
	PolicyDenied     = fault.PolicyDenied
	PolicyInvalid    = fault.PolicyInvalid
	ApprovalRequired = fault.ApprovalRequired
	Forbidden        = fault.Forbidden
	InvalidSpec      = fault.InvalidSpec
	Internal         = fault.Internal
)

// NewError returns an error for a door to report. next tells the caller what to do.
func NewError(name ErrorName, next, message string) *Error {
	return fault.New(name, next, "%s", message)
}

// AsError returns err as an Error, under the fallback name if it holds none.
func AsError(err error, fallback ErrorName) *Error { return fault.From(err, fallback) }

// Contain runs work, and turns its panic into an internal error that says where it happened and holds no value.
func Contain(work func() error) error { return fault.Contain(work) }
