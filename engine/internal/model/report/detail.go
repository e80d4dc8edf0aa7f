package report

// HCL names the language of OpenTofu roots.
const HCL = "HCL"

// Detail says what the masked JSON of a change's values cannot. Its paths are spelt like addresses: rule[0].ports.
type Detail struct {
	// Language is HCL for a change of an OpenTofu root, and empty for one in CUE.
	Language string `json:"language,omitempty"`
	// Sets holds the paths of the lists, on either side, that are sets of several members.
	Sets []string `json:"sets,omitempty"`
	// ChangedSecrets holds the paths, beneath an attribute, at which one secret gives way to another.
	ChangedSecrets []string `json:"changed_secrets,omitempty"`
	// Expressions holds the source of the attributes whose new values are unknown or secret, in whole or in part.
	Expressions map[string]Expression `json:"expressions,omitempty"`
	// LastRead holds the arguments that a deferred data source was last read with.
	LastRead Attributes `json:"last_read,omitempty"`
}

// Edited reports whether an unknown or secret value hides an edit to the change's source.
func (d Detail) Edited() bool {
	for _, expression := range d.Expressions {
		if expression.Edited {
			return true
		}
	}
	return false
}

// Expression is the source of one attribute. Secret literals in it are masked.
type Expression struct {
	// Text is the expression, and then the declarations that it draws on.
	Text string `json:"text"`
	// Edited is set if that differs from what was last applied.
	Edited bool `json:"edited,omitempty"`
}

// SourceChange is how one declaration differs from the one that some nodes were last applied with.
type SourceChange struct {
	Path  string   `json:"path"`
	Nodes []string `json:"nodes"`
	// Diff holds the hunks of a unified diff. Secret literals in it are masked.
	Diff string `json:"diff"`
}
