package engine

import "context"

// InitRequest says how to prepare a root.
type InitRequest struct {
	// Upgrade moves each pin to the newest version that the specification allows.
	Upgrade bool `json:"upgrade,omitempty"`
	// Example first writes a small specification into a root that has none.
	Example bool `json:"example,omitempty"`
}

// Initialization says what Init did. Paths are relative to the root, with slashes.
type Initialization struct {
	// FirstRun is set when a package that the specification imports had not been generated before.
	FirstRun bool `json:"first_run"`
	// Created lists the files that are new and are the user's to edit, such as cue.mod/module.cue.
	Created []string `json:"created,omitempty"`
	// Providers lists the imported providers, sorted by name.
	Providers    []ProviderPackage `json:"providers"`
	StateCreated bool              `json:"state_created"`
	Warnings     []string          `json:"warnings,omitempty"`
}

// ProviderPackage is a pinned provider and its generated CUE package.
type ProviderPackage struct {
	// Name is the last element of Source.
	Name    string `json:"name"`
	Source  string `json:"source"`
	Version string `json:"version"`
	Dir     string `json:"dir"`
	// Regenerated is set when the package replaced a different one.
	Regenerated bool `json:"regenerated"`
	Resources   int  `json:"resource_types"`
	DataSources int  `json:"data_sources"`
	Ephemerals  int  `json:"ephemerals"`
	Functions   int  `json:"functions"`
}

// Init installs and pins the providers that the specification imports, generates their
// packages and creates the state. It reports downloads as EventNote. Only a direct caller may use it.
func (e *Engine) Init(ctx context.Context, caller Caller, request InitRequest) (*Initialization, error) {
	return nil, errPending
}
