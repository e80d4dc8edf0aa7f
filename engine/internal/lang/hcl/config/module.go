package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Declaration is a pointer to a Resource, Call, Variable, Local, Output, Provider, Check, Import, Move or Removal.
type Declaration interface{ Head() *Header }

// Header is what all declarations have.
type Header struct {
	// Key names the declaration in its module: its block's type and labels, joined by dots. A local is "local.NAME".
	Key   string
	Name  string
	Range hcl.Range
	// Files holds the files that it is written in, sorted.
	Files []string
}

// Head implements [Declaration].
func (h *Header) Head() *Header { return h }

// Module is the declarations of one directory.
type Module struct {
	// Named holds those that have a Key, in the order of the files. The data source of a check is among them.
	Named    []Declaration
	Imports  []*Import
	Moves    []*Move
	Removals []*Removal
	// Required holds the providers by their local names.
	Required map[string]*Requirement
	// Problems is what is wrong with it. If there are any, the rest may be incomplete.
	Problems hcl.Diagnostics

	*Outline
	providers []*Provider
}

// Providers returns the provider blocks.
func (m *Module) Providers() []*Provider { return m.providers }

// Provider returns the block that configures a provider under an alias, which may be "". It may return nil.
func (m *Module) Provider(source, alias string) *Provider {
	for _, p := range m.providers {
		if p.Alias == alias && m.ProviderSource(p.Name) == source {
			return p
		}
	}
	return nil
}

// Get returns the declaration with a key, or nil.
func (m *Module) Get(key string) Declaration {
	if place, declared := m.places[key]; declared {
		return m.Named[place]
	}
	return nil
}

// Names returns what follows a prefix, such as "variable.", in the keys that have it.
func (m *Module) Names(prefix string) []string {
	var names []string
	for _, declaration := range m.Named {
		if name, has := strings.CutPrefix(declaration.Head().Key, prefix); has {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// ProviderSource returns the source of the provider that the module knows by a name.
func (m *Module) ProviderSource(name string) string {
	if required := m.Required[name]; required != nil {
		return required.Source
	}
	return impliedSource(name)
}

func impliedSource(name string) string {
	if name == "terraform" {
		return addr.TerraformProvider
	}
	return "hashicorp/" + strings.ToLower(name)
}

// Assemble joins the files of one directory, which are in order of name.
func Assemble(files []*File) *Module {
	count := 0
	for _, file := range files {
		count += len(file.items)
	}
	a := assembly{index: make(map[string]int, count), items: make([]*item, 0, count)}
	for _, file := range files {
		a.note(file.Problems)
		if !file.isOverride() {
			a.addPrimary(file)
		}
	}
	for _, file := range files {
		if file.isOverride() {
			a.addOverrides(file)
		}
	}
	m := &Module{Required: map[string]*Requirement{}, Outline: &Outline{places: make(map[string]int, count)}}
	m.hasOverrides = slices.ContainsFunc(files, (*File).isOverride)
	m.Named = make([]Declaration, 0, count)
	for _, it := range a.items {
		a.declare(m, it)
	}
	m.Problems = a.problems
	return m
}

type assembly struct {
	decoder
	items []*item
	// index finds an item by its key.
	index map[string]int
	// overridesFrom is the first terraform block that is in an override file.
	overridesFrom *item
	overriding    bool
	requirements  *hcl.Range
}

func (a *assembly) addPrimary(file *File) {
	for _, it := range file.items {
		if earlier, taken := a.index[it.key]; taken {
			a.duplicate(it.place, it.key, a.items[earlier].place)
			continue
		}
		a.append(it)
	}
}

func (a *assembly) duplicate(at hcl.Range, key string, earlier hcl.Range) {
	a.fail(at, "Duplicate declaration", "%s is declared at %s:%d already; names must be unique within a module",
		strings.TrimPrefix(key, "resource."), earlier.Filename, earlier.Start.Line)
}

func (a *assembly) append(it *item) {
	if it.key != "" {
		a.index[it.key] = len(a.items)
	}
	a.items = append(a.items, it)
}

func (a *assembly) addOverrides(file *File) {
	for _, it := range file.items {
		base, found := a.index[it.key]
		isDefaultProvider := it.kind == "provider" && strings.Count(it.key, ".") == 1
		switch {
		case it.kind == "terraform":
			if a.overridesFrom == nil {
				a.overridesFrom = it
			}
			a.append(it)
		case it.key == "" || it.kind == "check":
			a.fail(it.place, "Unsupported override", "a %s block may not be in an override file", it.kind)
		case found:
			a.items[base] = a.overridden(a.items[base], it)
		case isDefaultProvider:
			a.append(it)
		default:
			a.fail(it.place, "Nothing to override", "no other file of the module declares %s",
				strings.TrimPrefix(it.key, "resource."))
		}
	}
}

func (a *assembly) declare(m *Module, it *item) {
	it.decode()
	a.note(it.problems)
	a.overriding = a.overriding || it == a.overridesFrom
	switch declaration := it.declaration.(type) {
	case *settings:
		a.addSettings(m, declaration)
	case *Import:
		m.Imports = append(m.Imports, declaration)
	case *Move:
		m.Moves = append(m.Moves, declaration)
	case *Removal:
		m.Removals = append(m.Removals, declaration)
	case *Provider:
		m.name(declaration)
		m.providers = append(m.providers, declaration)
	case *Check:
		m.name(declaration)
		if data := declaration.Data; data != nil {
			if earlier, taken := a.index[data.Key]; taken {
				a.duplicate(data.Range, data.Key, a.items[earlier].place)
			} else if earlier := m.Get(data.Key); earlier != nil {
				a.duplicate(data.Range, data.Key, earlier.Head().Range)
			}
			m.name(data)
		}
	default:
		m.name(declaration)
	}
}

func (m *Module) name(declaration Declaration) {
	m.places[declaration.Head().Key] = len(m.Named)
	m.Named = append(m.Named, declaration)
}

func (a *assembly) addSettings(m *Module, s *settings) {
	for _, at := range s.requirementBlocks {
		if a.requirements != nil && !a.overriding {
			a.duplicate(at, "required_providers", *a.requirements)
		}
		a.requirements = &at
	}
	for _, required := range s.required {
		m.Required[required.Name] = required
	}
}

func (d *decoder) decode(it *item) Declaration {
	header := Header{Key: it.key, Range: it.place}
	files := append([]string{header.Range.Filename}, it.overrides...)
	slices.Sort(files)
	header.Files = slices.Compact(files)
	if it.local != nil {
		header.Name = it.local.Name
		return &Local{Header: header, Value: term.NewExpr(it.local.Expr)}
	}
	block := it.syntax()
	if len(block.Labels) > 0 {
		header.Name = block.Labels[len(block.Labels)-1]
	}
	switch block.Type {
	case "terraform":
		return d.settings(header, block)
	case "provider":
		return d.provider(header, block)
	case "variable":
		return d.variable(header, block)
	case "output":
		return d.output(header, block)
	case "module":
		return d.call(header, block)
	case "check":
		return d.check(header, block)
	case "import":
		return d.importBlock(header, block)
	case "moved":
		return d.move(header, block)
	case "removed":
		return d.removal(header, block)
	}
	return d.resource(header, block, lang.Kind(block.Type))
}
