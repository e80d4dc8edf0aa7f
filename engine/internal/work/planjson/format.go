package planjson

import (
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// The versions of the formats, and the release of OpenTofu whose output they follow.
const (
	planFormat  = "1.2"
	stateFormat = "1.0"
	release     = "1.11.0"
)

type document struct {
	FormatVersion   string              `json:"format_version"`
	Release         string              `json:"terraform_version"`
	Variables       map[string]variable `json:"variables,omitempty"`
	PlannedValues   stateValues         `json:"planned_values"`
	ResourceChanges []resourceChange    `json:"resource_changes"`
	OutputChanges   map[string]change   `json:"output_changes,omitempty"`
	PriorState      priorState          `json:"prior_state"`
	Configuration   any                 `json:"configuration"`
	Timestamp       string              `json:"timestamp"`
	Errored         bool                `json:"errored"`
}

type variable struct {
	Value any `json:"value"`
}

type priorState struct {
	FormatVersion string      `json:"format_version"`
	Release       string      `json:"terraform_version"`
	Values        stateValues `json:"values"`
}

type stateValues struct {
	Outputs    map[string]outputValue `json:"outputs,omitempty"`
	RootModule *module                `json:"root_module"`
}

type outputValue struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type,omitempty"`
	Value     any             `json:"value,omitempty"`
}

type module struct {
	Address   string     `json:"address,omitempty"`
	Resources []resource `json:"resources,omitempty"`
	Children  []*module  `json:"child_modules,omitempty"`
}

// instance is how every list names a resource or data source.
type instance struct {
	Address  string          `json:"address"`
	Mode     report.Mode     `json:"mode"`
	Type     string          `json:"type"`
	Name     string          `json:"name"`
	Index    json.RawMessage `json:"index,omitempty"`
	Provider string          `json:"provider_name"`
}

type resource struct {
	instance
	SchemaVersion int64    `json:"schema_version"`
	Values        any      `json:"values"`
	Sensitive     any      `json:"sensitive_values"`
	DependsOn     []string `json:"depends_on,omitempty"`
	Tainted       bool     `json:"tainted,omitempty"`
	Deposed       string   `json:"deposed_key,omitempty"`
}

type resourceChange struct {
	instance
	Previous string `json:"previous_address,omitempty"`
	Module   string `json:"module_address,omitempty"`
	Deposed  string `json:"deposed,omitempty"`
	Change   change `json:"change"`
	Reason   string `json:"action_reason,omitempty"`
}

type change struct {
	Actions         []string   `json:"actions"`
	Before          any        `json:"before"`
	After           any        `json:"after"`
	AfterUnknown    any        `json:"after_unknown"`
	BeforeSensitive any        `json:"before_sensitive"`
	AfterSensitive  any        `json:"after_sensitive"`
	ReplacePaths    [][]any    `json:"replace_paths,omitempty"`
	Importing       *importing `json:"importing,omitempty"`
}

type importing struct {
	ID string `json:"id"`
}
