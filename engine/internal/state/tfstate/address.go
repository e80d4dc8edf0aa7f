package tfstate

import (
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
)

// Address names one instance of a resource or data source.
type Address struct {
	// Module is the instance of the module, such as module.svc["api"], or "" for the root.
	Module     addr.Addr
	Mode       report.Mode
	Type, Name string
	// Key is nil without count and for_each.
	Key *addr.Step
}

// Resource returns the address of all the instances that the block makes in its module's instance.
func (a Address) Resource() addr.Addr {
	within := a.Module
	if a.Mode == report.Data {
		within = within.Name("data")
	}
	return within.Name(a.Type).Name(a.Name)
}

// Addr spells the address as OpenTofu does.
func (a Address) Addr() addr.Addr {
	return withKey(a.Resource(), a.Key)
}

func withKey(a addr.Addr, key *addr.Step) addr.Addr {
	switch {
	case key == nil:
		return a
	case key.IsIndex:
		return a.Index(key.Index)
	default:
		return a.Key(key.Label)
	}
}

// SplitAddress takes an address in OpenTofu's spelling apart. It is false for one that names no instance.
func SplitAddress(a addr.Addr) (Address, bool) {
	if parsed, err := addr.ParseTofu(string(a)); err != nil || parsed != a {
		return Address{}, false
	}
	module, rest := cutModule(a.Steps())
	split := Address{Module: module, Mode: report.Managed}
	if len(rest) > 2 && isName(rest[0]) && rest[0].Label == "data" && isName(rest[2]) {
		split.Mode = report.Data
		rest = rest[1:]
	}
	if len(rest) < 2 || !isName(rest[0]) || !isName(rest[1]) {
		return Address{}, false
	}
	split.Type = rest[0].Label
	split.Name = rest[1].Label
	split.Key, rest = cutKey(rest[2:])
	return split, len(rest) == 0
}

func isName(step addr.Step) bool { return !step.IsIndex && !step.IsKey }

// cutModule splits a path after the calls of modules that it starts with.
func cutModule(steps []addr.Step) (module addr.Addr, rest []addr.Step) {
	for len(steps) >= 2 && isName(steps[0]) && steps[0].Label == "module" && isName(steps[1]) {
		module = module.Name("module").Name(steps[1].Label)
		var key *addr.Step
		key, steps = cutKey(steps[2:])
		module = withKey(module, key)
	}
	return module, steps
}

func cutKey(steps []addr.Step) (key *addr.Step, rest []addr.Step) {
	if len(steps) == 0 || isName(steps[0]) {
		return nil, steps
	}
	return &steps[0], steps[1:]
}

// Provider names the configuration of a provider: module.m.provider["registry.opentofu.org/hashicorp/aws"].west.
type Provider struct {
	Module addr.Addr
	Source string
	Alias  string
	// Key is nil without for_each.
	Key *addr.Step
}

// Node returns the address of the provider's node in a graph.
func (p Provider) Node() addr.Addr {
	return withKey(addr.ProviderNode(p.Module, p.Source, p.Alias), p.Key)
}

func (p Provider) String() string {
	a := p.Module.Name("provider").Key(p.Source)
	if p.Alias != "" {
		a = a.Name(p.Alias)
	}
	return string(withKey(a, p.Key))
}

// SplitProvider takes apart what String or Node returned.
func SplitProvider(text string) (Provider, bool) {
	a, err := addr.ParseTofu(text)
	if err != nil {
		return Provider{}, false
	}
	module, rest := cutModule(a.Steps())
	if len(rest) < 2 || !isName(rest[0]) || rest[0].Label != "provider" || !rest[1].IsKey {
		return Provider{}, false
	}
	p := Provider{Module: module, Source: rest[1].Label}
	rest = rest[2:]
	if len(rest) > 0 && isName(rest[0]) {
		p.Alias = rest[0].Label
		p.Key, rest = cutKey(rest[1:])
	}
	return p, len(rest) == 0
}

// FullSource puts host before a provider's source that names none, such as hashicorp/aws.
func FullSource(source, host string) string {
	if strings.Count(source, "/") == 1 {
		return host + "/" + source
	}
	return source
}
