package engine

import (
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// A plan as callers and policies see it.
type (
	// Document is a whole plan.
	Document = report.Document
	// Change is one action on one node.
	Change = report.Change
	// Reason is one ground for a change, as data.
	Reason = report.Reason
	// ReasonKind says what a Reason is about.
	ReasonKind = report.ReasonKind
	// Attributes maps names to JSON values, in which unknown and secret parts are marked.
	Attributes = report.Attributes
	// Summary counts a plan's actions.
	Summary = report.Summary
	// Stats says how much of the estate a plan looked at.
	Stats = report.Stats
	// Verdict is the gate's decision with its grounds.
	Verdict = report.Verdict
	// Grounds is a verdict's reasons as data.
	Grounds = report.Grounds
	// Ground is one of them.
	Ground = report.Ground
	// Decision is the gate's answer to a plan.
	Decision = report.Decision
	// PolicyDigest identifies a policy.
	PolicyDigest = report.PolicyDigest
	// Status is where a plan or a transaction stands.
	Status = report.Status
	// Action is what a change does.
	Action = report.Action
	// Mode is the kind of node that a change or a record is for.
	Mode = report.Mode
	// Link is one step in the cause of a change.
	Link = report.Link
	// Reverts names the work of another actor that a change undoes.
	Reverts = report.Reverts
	// FileEdit is a proposed change to one source file.
	FileEdit = report.FileEdit
	// SourceChange is how a declaration differs from the one that some nodes were last applied with.
	SourceChange = report.SourceChange
	// Detail is what a review needs to know of a change beside its values.
	Detail = report.Detail
	// Expression is the source of an unknown or secret value.
	Expression = report.Expression
	// ChangedTags says how a plan's tags differ from those last applied.
	ChangedTags = report.ChangedTags
	// ChangedTag is one tag that differs.
	ChangedTag = report.ChangedTag
	// TagChange says how it differs.
	TagChange = report.TagChange
	// Approval is one person's consent to a plan.
	Approval = report.Approval
	// Rejection is a person's refusal of a plan.
	Rejection = report.Rejection
)

// The statuses of a plan.
const (
	StatusEmpty         = report.Empty
	StatusDenied        = report.Denied
	StatusReady         = report.Ready
	StatusNeedsApproval = report.NeedsApproval
	StatusRejected      = report.Rejected
	StatusWithdrawn     = report.Withdrawn
	StatusStale         = report.Stale
	StatusExpired       = report.Expired
	StatusRunning       = report.Running
	StatusPartial       = report.Partial
	StatusApplied       = report.Applied
	StatusFailed        = report.Failed
	StatusInterrupted   = report.Interrupted
)

// The actions of a change.
const (
	ActionCreate  = report.Create
	ActionUpdate  = report.Update
	ActionReplace = report.Replace
	ActionDelete  = report.Delete
	ActionRead    = report.Read
	ActionMove    = report.Move
	ActionImport  = report.Import
	ActionForget  = report.Forget
	ActionRecord  = report.Record
	ActionNoOp    = report.NoOp
)

// The modes of a change.
const (
	ModeManaged = report.Managed
	ModeData    = report.Data
	ModeOutput  = report.Output
)

// The ways in which a tag differs from the one last applied.
const (
	TagAdded   = report.TagAdded
	TagRemoved = report.TagRemoved
	TagChanged = report.TagChanged
)

// The gate's decisions.
const (
	DecisionAllow         = report.Allow
	DecisionNeedsApproval = report.Approve
	DecisionDeny          = report.Deny
)

// Event is one step of a running plan, drift or apply.
type Event = report.Event

// The kinds and phases of an Event.
const (
	EventRefresh = report.EventRefresh
	EventRead    = report.EventRead
	EventCreate  = report.EventCreate
	EventUpdate  = report.EventUpdate
	EventDestroy = report.EventDestroy
	EventNote    = report.EventNote
	EventApply   = report.EventApply

	PhaseStart = report.PhaseStart
	PhaseDone  = report.PhaseDone
	PhaseError = report.PhaseError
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
