package limits

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
)

func place(f lang.Finding) string { return fmt.Sprintf("%s (%s:%d)", f.Name, f.Pos.File, f.Pos.Line) }

// CheckAudit refuses what proposed files may not do to an OpenTofu root, whatever they evaluate to.
func (l *Limits) CheckAudit(audit lang.Audit) error {
	if len(audit.Unreadable) > 0 {
		return lang.Invalid([]fault.Diagnostic{
			lang.Diagnose(audit.Unreadable[0].Pos, "", "the file is not valid JSON, or is nested too deep"),
		})
	}
	if len(audit.Backends) > 0 {
		return fault.New(fault.Forbidden, "Leave that block as it is.",
			"proposed files may not move the state, and they change the %s", place(audit.Backends[0]))
	}
	if len(audit.Uninstalled) > 0 {
		return fault.New(fault.Forbidden, "Ask a human to add the module block to the root, and to run plangate init.",
			"%s is not installed from that source, and init does not see proposed files", place(audit.Uninstalled[0]))
	}
	for _, variable := range audit.Exposed {
		if name := environmentName(variable); !slices.Contains(l.Permit.Env, name) {
			return fault.New(fault.Forbidden, permitNext(fmt.Sprintf("env: [%q]", name)),
				"var.%s would read a value that the root does not read in this way, which proposed files may not do",
				place(variable))
		}
	}
	return nil
}

// environmentName is how a permit names a variable, wherever its value comes from.
func environmentName(variable lang.Finding) string { return "TF_VAR_" + variable.Name }

// permittedBy lists what CheckAudit lets through only under a permit.
func permittedBy(audit lang.Audit) []plan.Permitted {
	var permitted []plan.Permitted
	for _, variable := range audit.Exposed {
		a := addr.Addr("var").Name(variable.Name)
		permitted = append(permitted, plan.Permitted{Addr: a, Variable: environmentName(variable)})
	}
	return permitted
}

// Doubt says why a human must read audited files, or returns "".
func Doubt(audit lang.Audit) string {
	switch {
	case len(audit.Reveals) > 0:
		return "the edits reach a call of " + place(audit.Reveals[0]) + ", which can make a secret public; " +
			"this plan keeps every secret, and later ones will not"
	case len(audit.Outside) > 0:
		return "what the edits do depends on " + place(audit.Outside[0])
	}
	return ""
}

// vetTags refuses tags that change a provider's configuration. It returns what a permit let through.
// A tag that gives a variable the value that it has anyway changes nothing.
func (l *Limits) vetTags(ctx context.Context, input lang.Input, tagged *lang.Graph) ([]plan.Permitted, error) {
	if l.Auditor == nil || len(input.Tags) == 0 {
		return nil, nil
	}
	variables := l.Auditor.Variables(input.Source)
	others := maps.Clone(input.Tags)
	maps.DeleteFunc(others, func(name, _ string) bool { return variables[name].Configures })
	if len(others) == len(input.Tags) {
		return nil, nil
	}
	input.Tags = others
	input.Given = tagged.Given
	untagged, err := l.Evaluator.Load(ctx, input)
	if err != nil && !fault.Is(err, fault.InvalidSpec) {
		return nil, err
	}
	needed := Proposal{Current: untagged, Proposed: tagged}.reconfigured()
	if len(needed) > 0 && !l.Permit.ProviderConfig {
		node, _ := tagged.Nodes.Get(needed[0].Addr)
		return nil, forbidden(node, "provider_config: true",
			"is a provider, and tags may not change its configuration or anything that it reads")
	}
	return needed, nil
}
