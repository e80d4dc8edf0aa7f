package hcl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// object is a part of the "configuration" of tofu show -json.
type object = map[string]any

// Describe implements lang.Adopter.
func (Language) Describe(input lang.Input) *lang.Description {
	tree := moduleTreeOf(input)
	description := &lang.Description{Variables: map[string]cty.Value{}, Sources: map[string]string{}}
	for _, declaration := range tree.module.Named {
		variable, isVariable := declaration.(*config.Variable)
		if !isVariable || variable.Conversion.Ephemeral {
			continue
		}
		if given, err := tree.variable(variable); err == nil {
			description.Variables[variable.Name] = secretIf(variable.Conversion.Sensitive, given)
		}
	}
	for _, name := range tree.module.Names("output.") {
		description.Outputs = append(description.Outputs, addr.Addr("output").Name(name))
	}
	tree.each(func(m *calledModule) {
		for _, required := range m.module.Required {
			if strings.Count(required.Written, "/") == 2 {
				description.Sources[required.Source] = strings.ToLower(required.Written)
			}
		}
	})
	description.Configuration = func(show func(cty.Value) any) any {
		d := &describer{input: input, show: show, sources: description.Sources, providers: object{}}
		root := d.module(tree)
		described := withoutEmpty(object{"provider_config": d.providers})
		described["root_module"] = root
		return described
	}
	return description
}

func secretIf(secret bool, v cty.Value) cty.Value {
	if secret {
		return v.Mark(values.Sensitive)
	}
	return v
}

// calledModule is the root, or the module of one module block.
type calledModule struct {
	*scope
	// address has no keys, and is "" for the root.
	address  addr.Addr
	parent   *calledModule
	children map[string]*calledModule
}

func (m *calledModule) each(visit func(*calledModule)) {
	visit(m)
	for _, child := range m.children {
		child.each(visit)
	}
}

func moduleTreeOf(input lang.Input) *calledModule {
	view := hclfiles.NewView(input.Source)
	parsed := map[string]*config.Module{}
	var enter func(m *calledModule, prefix string)
	enter = func(m *calledModule, prefix string) {
		if parsed[m.dir] == nil {
			var files []*config.File
			for _, file := range hclfiles.ModuleFiles(input.Source, m.dir) {
				files = append(files, config.ParseFile(file.Path, file.Data, nil))
			}
			parsed[m.dir] = config.Assemble(files)
		}
		m.module = parsed[m.dir]
		m.children = map[string]*calledModule{}
		for _, name := range m.module.Names("module.") {
			call := m.module.Get("module." + name).(*config.Call)
			source, _ := m.text(call.Source) // The source was planned, so it evaluates.
			version, _ := m.text(call.Version)
			dir, err := view.ModuleDir(prefix+name, m.dir, source, version)
			if err != nil || m.isWithin(dir) {
				continue
			}
			m.children[name] = &calledModule{
				scope:   &scope{dir: dir, caller: m.scope, call: call},
				address: m.address.Name("module").Name(name),
				parent:  m,
			}
			enter(m.children[name], prefix+name+".")
		}
	}
	root := &calledModule{scope: &scope{dir: ".", settings: hclfiles.Settings(input)}}
	enter(root, "")
	return root
}

// describer writes the configuration.
type describer struct {
	input   lang.Input
	show    func(cty.Value) any
	sources map[string]string
	// providers is the "provider_config" so far.
	providers object
}

func (d *describer) module(m *calledModule) object {
	d.addProviders(m)
	var resources []object
	variables, outputs, calls := object{}, object{}, object{}
	for _, declaration := range m.module.Named {
		switch declaration := declaration.(type) {
		case *config.Resource:
			resources = append(resources, d.resource(m, declaration))
		case *config.Variable:
			variables[declaration.Name] = d.variable(declaration)
		case *config.Output:
			outputs[declaration.Name] = d.output(declaration)
		}
	}
	slices.SortFunc(resources, func(a, b object) int {
		return cmp.Or(cmp.Compare(b["mode"].(string), a["mode"].(string)),
			cmp.Compare(a["address"].(string), b["address"].(string)))
	})
	for name, child := range m.children {
		calls[name] = d.call(child)
	}
	return withoutEmpty(object{
		"resources": resources, "variables": variables, "outputs": outputs, "module_calls": calls,
	})
}

// withoutEmpty drops the members that say nothing.
func withoutEmpty(o object) object {
	for name, member := range o {
		empty := false
		switch member := member.(type) {
		case object:
			empty = len(member) == 0
		case []object:
			empty = len(member) == 0
		case []string:
			empty = len(member) == 0
		case string:
			empty = member == ""
		case bool:
			empty = !member
		}
		if empty {
			delete(o, name)
		}
	}
	return o
}

func (d *describer) variable(v *config.Variable) object {
	described := withoutEmpty(object{
		"description": v.Description,
		"required":    v.Default == cty.NilVal,
		"sensitive":   v.Conversion.Sensitive,
		"ephemeral":   v.Conversion.Ephemeral,
	})
	if t := v.Conversion.Type; t != cty.DynamicPseudoType {
		described["type"] = t
	}
	if v.Default != cty.NilVal {
		described["default"] = d.show(secretIf(v.Conversion.Sensitive || v.Conversion.Ephemeral, v.Default))
	}
	return described
}

func (d *describer) output(o *config.Output) object {
	return withoutEmpty(object{
		"expression":  d.optional(o.Value, o.Sensitive || o.Ephemeral),
		"description": o.Description,
		"sensitive":   o.Sensitive,
		"ephemeral":   o.Ephemeral,
		"depends_on":  dependsOn(o.DependsOn),
	})
}

func (d *describer) call(m *calledModule) object {
	arguments := object{}
	for name, argument := range m.call.Arguments {
		variable, declared := m.module.Get("variable." + name).(*config.Variable)
		secret := declared && (variable.Conversion.Sensitive || variable.Conversion.Ephemeral)
		arguments[name] = d.optional(argument.Value, secret)
	}
	source, _ := m.caller.text(m.call.Source)
	version, _ := m.caller.text(m.call.Version)
	described := withoutEmpty(object{
		"source":              d.show(cty.StringVal(withoutCredentials(source))),
		"version_constraint":  version,
		"expressions":         arguments,
		"count_expression":    d.optional(m.call.Count, false),
		"for_each_expression": d.optional(m.call.ForEach, false),
		"depends_on":          dependsOn(m.call.DependsOn),
	})
	described["module"] = d.module(m)
	return described
}

func (d *describer) resource(m *calledModule, r *config.Resource) object {
	mode := string(r.Kind)
	if r.Kind == lang.Resource {
		mode = "managed"
	}
	described := object{
		"address":             string(r.Address("")),
		"mode":                mode,
		"type":                r.Type,
		"name":                r.Name,
		"provider_config_key": d.providerKey(m, r.Provider),
		"count_expression":    d.optional(r.Count, false),
		"for_each_expression": d.optional(r.ForEach, false),
		"depends_on":          dependsOn(r.DependsOn),
	}
	if types := d.schemaOf(m.module.ProviderSource(r.Provider.Name)); types != nil {
		if t := types.Type(schema.Kind(r.Kind), r.Type); t != nil {
			described["schema_version"] = t.Version
			described["expressions"] = d.body(r.Body, t.Block)
		}
	}
	return withoutEmpty(described)
}

// schemaOf returns nil for a provider that is not installed. Nothing then says which of its arguments are secrets.
func (d *describer) schemaOf(source string) *schema.Provider {
	for _, installed := range d.input.Providers {
		if addr.SameProvider(installed.Source, source) {
			types, _ := installed.Schema()
			return types
		}
	}
	return nil
}

// optional describes an expression, which may be nil.
func (d *describer) optional(e *term.Expr, secret bool) object {
	if e == nil {
		return nil
	}
	return d.expression(e.Syntax(), secret)
}
