package report

// Judgement is what the policies answered about one plan. A [Verdict] follows from it and from who applies the plan.
type Judgement struct {
	// Holds lists what keeps the plan from running unattended through a tool, whatever the policies say.
	Holds   Grounds  `json:"holds,omitzero"`
	Answers []Answer `json:"answers,omitempty"`
}

// Answer is what one policy said of one plan.
type Answer struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Stored is set for the policy that the state holds.
	Stored bool `json:"stored,omitempty"`
	// Origin is where a policy file was read.
	Origin FileOrigin `json:"origin,omitzero"`

	Violations   Grounds `json:"violations,omitzero"`
	Requirements Grounds `json:"requirements,omitzero"`
	AutoApprove  bool    `json:"auto_approve,omitempty"`
	MinApprovals int     `json:"min_approvals,omitempty"`
	// Inferred is set on an answer that was worked out from a stored verdict, and so may be too strict.
	Inferred bool `json:"inferred,omitempty"`
}

// Denies reports whether the policy denied the plan.
func (a Answer) Denies() bool { return len(a.Violations.Listed) > 0 }

// FileOrigin names a file on one machine.
type FileOrigin struct {
	Host string `json:"host"`
	Path string `json:"path"`
}
