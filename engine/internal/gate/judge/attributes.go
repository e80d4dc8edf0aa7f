package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
	"github.com/plangate/plangate/policy"
)

// changingKinds are the kinds of types that a plan can hold a change of.
var changingKinds = []schema.Kind{schema.Resource, schema.Data}

// checkAbsent refuses a policy whose rule for some types names an attribute that none of them has.
// Under != _|_, ?: or a default, CUE would pass over such a rule in silence.
func (j *Judge) checkAbsent(p Policy, absent []policy.AbsentAttribute) error {
	if len(absent) == 0 {
		return nil
	}
	providers, err := j.schemas()
	if err != nil {
		return err
	}
	var findings []policy.Finding
	for _, a := range absent {
		if names, installed := attributesOf(providers, a.Types); installed && !names[a.Name] {
			types := strings.Join(a.Types, " or ")
			message := fmt.Sprintf("%s has no attribute %s%s", types, a.Name, didYouMean(a.Name, names))
			findings = append(findings, policy.Finding{Message: message, Line: a.Line, Column: a.Column})
		}
	}
	if len(findings) == 0 {
		return nil
	}
	return policyFault(&policy.InvalidError{Name: p.Name, Findings: findings})
}

// StrayAttributes describes the attributes that a policy looks for and no installed type has. That is
// no ground for refusing it, since a policy may be shared with roots that use other providers.
func (j *Judge) StrayAttributes(ctx context.Context, p Policy) ([]string, error) {
	var wanted []string
	if err := j.ask(ctx, methodAttributes, p, nil, &wanted); err != nil || len(wanted) == 0 {
		return nil, err
	}
	providers, err := j.schemas()
	if err != nil {
		return nil, err
	}
	var types []string
	for _, provider := range providers {
		for _, kind := range changingKinds {
			types = append(types, provider.Names(kind)...)
		}
	}
	names, _ := attributesOf(providers, types)
	names["value"] = true // That of an output.

	var stray []string
	for _, name := range wanted {
		if !names[name] {
			stray = append(stray, fmt.Sprintf("%s looks for the attribute %s, which no installed type has%s",
				p.Name, name, didYouMean(name, names)))
		}
	}
	return stray, nil
}

// schemas leaves out a provider whose package is missing: no plan of this root can hold its types.
func (j *Judge) schemas() ([]*schema.Provider, error) {
	catalog, err := j.catalogs.Catalog()
	if err != nil {
		return nil, err
	}
	var providers []*schema.Provider
	for _, installed := range catalog.All() {
		if provider, err := installed.Schema(); err == nil {
			providers = append(providers, provider)
		}
	}
	return providers, nil
}

// attributesOf returns the attributes and blocks that any of the types has, and whether all the types are installed.
func attributesOf(providers []*schema.Provider, types []string) (names map[string]bool, installed bool) {
	names = map[string]bool{}
	installed = true
	for _, name := range types {
		found := false
		for _, provider := range providers {
			for _, kind := range changingKinds {
				if t := provider.Type(kind, name); t != nil {
					found = true
					for attribute := range t.Block.ImpliedType().AttributeTypes() {
						names[attribute] = true
					}
				}
			}
		}
		installed = installed && found
	}
	return names, installed
}

func didYouMean(name string, names map[string]bool) string {
	if nearest := suggest.Nearest(name, slices.Collect(maps.Keys(names))); nearest != "" {
		return " (did you mean " + nearest + "?)"
	}
	return ""
}
