package limits

import (
	"context"
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
)

// Proposal is the graph of proposed files beside that of the root as it is.
type Proposal struct {
	// Current is nil when the root does not evaluate, so that everything proposed counts as new.
	// Proposed can be nil only at admission.
	Current, Proposed *lang.Graph
}

// edited lists the nodes that the files change.
// An assertion acts on nothing, and one over a group changes with every member.
func (p Proposal) edited() []addr.Addr {
	return slices.DeleteFunc(withReaders(p.Proposed, p.Proposed.Since(p.Current)), func(a addr.Addr) bool {
		return lang.IsGroup(a) || assertionOrAbsent(p.Current, a) && assertionOrAbsent(p.Proposed, a)
	})
}

// withReaders returns the edited nodes and the readers of those that only compute, sorted.
//
// Most local values are part of their readers' fingerprints. One that calls uuid(), or reads many resources,
// is a node of its own, and an edit to it changes its readers no less.
func withReaders(graph *lang.Graph, edited []addr.Addr) []addr.Addr {
	all := slices.Clone(edited)
	followed := map[addr.Addr]bool{}
	for i := 0; i < len(all); i++ { // The list grows as it is walked.
		a := all[i]
		node, declared := graph.Nodes.Get(a)
		if !declared || node.Kind != lang.Value || followed[a] {
			continue
		}
		followed[a] = true
		for _, dependent := range graph.Dependents(a) {
			reader, _ := graph.Nodes.Get(dependent)
			if _, reads := slices.BinarySearch(reader.Reads, a); reads {
				all = append(all, dependent)
			}
		}
	}
	return addr.Sorted(all)
}

func assertionOrAbsent(graph *lang.Graph, a addr.Addr) bool {
	if graph == nil {
		return true
	}
	node, ok := graph.Nodes.Get(a)
	return !ok || node.Kind == lang.Assertion
}

// unchecked says why the proposal may do more than the two graphs show, or returns "" if it cannot.
//
// The limits on a proposal compare one evaluation before with one after. That covers every later
// evaluation only if the source files alone decide what the edits do.
func (p Proposal) unchecked() string {
	if p.Current == nil {
		return "the root does not evaluate without the proposed files"
	}
	if p.Proposed == nil {
		return "the root does not evaluate with the proposed files"
	}
	return p.Proposed.OutsideInput(p.Current)
}

// checkScope refuses a proposal that changes a node outside its plan, since nobody would review that change.
func (p Proposal) checkScope(covers func(addr.Addr) bool) error {
	for _, a := range append(p.edited(), p.refactored()...) {
		if !covers(a) {
			return fault.New(fault.Forbidden, "Add it to only, or leave it out of the proposal.",
				"the proposed files change %s, which the plan does not cover", a).With(fault.Details{Addr: string(a)})
		}
	}
	return nil
}

// vetProposal refuses a proposal that would send the server's credentials elsewhere, or read more of them.
// It returns what a permit let through, for CheckPermitted.
func (l *Limits) vetProposal(ctx context.Context, p Proposal) ([]plan.Permitted, error) {
	if p.Current != nil && p.Current.Settings.StatePath != p.Proposed.Settings.StatePath {
		return nil, fault.New(fault.Forbidden, "Leave $settings.state as it is.",
			"proposed files may not move the state")
	}
	needed := p.reconfigured()
	reads, err := l.newVariables(ctx, p, p.changed())
	if err != nil {
		return nil, err
	}
	needed = append(needed, reads...)
	return needed, l.CheckPermitted(p.Proposed, needed)
}

// CheckPermitted refuses the first of a proposal's needs that the policies do not permit now.
func (l *Limits) CheckPermitted(proposed *lang.Graph, needed []plan.Permitted) error {
	for _, need := range needed {
		node, ok := proposed.Nodes.Get(need.Addr)
		if !ok {
			node = &lang.Node{Addr: need.Addr}
		}
		switch isProvider := node.Kind == lang.Provider; {
		case isProvider && !l.Permit.ProviderConfig:
			return forbidden(node, "provider_config: true",
				"is a provider, and proposed files may not change its configuration or anything that it reads")
		case !isProvider && (need.Variable == "" || !slices.Contains(l.Permit.Env, need.Variable)):
			return forbidden(node, fmt.Sprintf("env: [%q]", need.Variable),
				"reads an environment variable that the root does not read in this way, "+
					"which proposed files may not do")
		}
	}
	return nil
}

func (p Proposal) changed() map[addr.Addr]bool {
	changed := map[addr.Addr]bool{}
	for _, a := range p.edited() {
		changed[a] = true
	}
	return changed
}

// reconfigured lists the providers whose configuration changes.
func (p Proposal) reconfigured() []plan.Permitted {
	changed := p.changed()
	var providers []plan.Permitted
	for node := range p.Proposed.OfKind(lang.Provider) {
		if p.reconfigures(node, changed) {
			providers = append(providers, plan.Permitted{Addr: node.Addr})
		}
	}
	return providers
}

func (p Proposal) reconfigures(node *lang.Node, changed map[addr.Addr]bool) bool {
	if p.Current == nil || !p.declares(node.Addr) {
		return len(node.Attributes) > 0 || node.Path != ""
	}
	return reaches(p.Proposed, node, changed, map[addr.Addr]bool{})
}

func (p Proposal) declares(a addr.Addr) bool {
	node, ok := p.Current.Nodes.Get(a)
	return ok && node.Kind == lang.Provider
}

// reaches reports whether the node, or anything that it reads, has changed.
func reaches(graph *lang.Graph, node *lang.Node, changed, seen map[addr.Addr]bool) bool {
	if seen[node.Addr] {
		return false
	}
	seen[node.Addr] = true
	return changed[node.Addr] || slices.ContainsFunc(node.Reads, func(a addr.Addr) bool {
		read, _ := graph.Nodes.Get(a)
		return reaches(graph, read, changed, seen)
	})
}

// newVariables lists the proposed nodes that read a variable which the root does not read already.
func (l *Limits) newVariables(ctx context.Context, p Proposal, changed map[addr.Addr]bool) ([]plan.Permitted, error) {
	var reads []plan.Permitted
	known := map[string]bool{}
	// A variable that is read as a secret may not come to be read as plain text, so Env is settled first.
	for _, kind := range []lang.Kind{lang.Env, lang.SecretEnv} {
		if p.Current != nil {
			for node := range p.Current.OfKind(kind) {
				name, err := l.variable(ctx, p.Current, node)
				if err != nil {
					return nil, err
				}
				known[name] = name != ""
			}
		}
		for node := range p.Proposed.OfKind(kind) {
			if !reaches(p.Proposed, node, changed, map[addr.Addr]bool{}) {
				continue
			}
			name, err := l.variable(ctx, p.Proposed, node)
			if err != nil {
				return nil, err
			}
			if !known[name] {
				reads = append(reads, plan.Permitted{Addr: node.Addr, Variable: name})
			}
		}
	}
	return reads, nil
}

// variable returns the name that an environment node reads, or "" if that depends on other nodes.
func (l *Limits) variable(ctx context.Context, graph *lang.Graph, node *lang.Node) (string, error) {
	configs, err := l.Evaluator.Eval(ctx, graph, []addr.Addr{node.Addr}, allUnknown)
	if err != nil || len(configs[0].Diagnostics) > 0 {
		return "", err
	}
	if name := configs[0].Value.GetAttr("name"); name.IsKnown() && !name.IsMarked() && !name.IsNull() {
		return name.AsString(), nil
	}
	return "", nil
}
