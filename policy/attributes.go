package policy

import "github.com/plangate/plangate/policy/internal/reads"

// AbsentAttribute is an attribute that a change lacks, named by a rule that applies only to changes of the Types.
// If their schemas lack it too, the rule can never find it. A document cannot tell, since a resource
// and a data source may share the name of a type.
type AbsentAttribute struct {
	Name   string   `json:"name"`
	Types  []string `json:"types"`
	Line   int      `json:"line"`
	Column int      `json:"column"`
}

// Attributes returns the names of all the attributes that the policy looks for in changes, sorted.
func (p *Policy) Attributes() []string { return p.surveyed.Attributes() }

func absentAttributes(found []reads.Absent) []AbsentAttribute {
	var attributes []AbsentAttribute
	for _, a := range found {
		attributes = append(attributes, AbsentAttribute{
			Name:   a.Name,
			Types:  a.Types,
			Line:   a.Pos.Line(),
			Column: a.Pos.Column(),
		})
	}
	return attributes
}
