package engine

import (
	"context"
	"time"
)

// Inputs are what a specification is evaluated with, besides the files in the root.
type Inputs struct {
	Tags map[string]string `json:"tags,omitempty"`
	// SystemTags injects CUE's system variables.
	SystemTags bool `json:"system_tags,omitempty"`
	// Files maps root-relative paths to proposed text, or to nil for a removal.
	Files map[string]*string `json:"-"`
}

// PlanRequest asks for a plan. A nil list means no restriction; an empty one is refused.
type PlanRequest struct {
	Inputs
	Only []string `json:"only,omitempty"`
	// Refresh is age (the default), expired, all or false.
	Refresh string   `json:"refresh,omitempty"`
	Replace []string `json:"replace,omitempty"`
	Destroy bool     `json:"destroy,omitempty"`
	Full    bool     `json:"full,omitempty"`
	// Reserve, if not zero, reserves the plan's nodes for that long.
	Reserve time.Duration `json:"reserve,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	// Out is where a direct caller wants the plan saved. An empty plan is saved too; a denied one is not.
	Out string `json:"out,omitempty"`
	// ShowSensitive leaves secrets unmasked for a direct caller.
	ShowSensitive bool `json:"show_sensitive,omitempty"`
}

// Plan plans, judges and stores. A denial is a result; [Denial] turns it into an error.
// A direct caller that finds no state gets an empty one, and an EventNote that says so.
func (e *Engine) Plan(ctx context.Context, caller Caller, request PlanRequest) (*Document, error) {
	return nil, errPending
}

// Denial returns the policy_denied error of a denied plan, and nil for any other.
func Denial(doc *Document) error { return nil }

// ShowPlanFile reads a plan file for a direct caller.
func (e *Engine) ShowPlanFile(ctx context.Context, caller Caller, path string, showSensitive bool) (*Document, error) {
	return nil, errPending
}
