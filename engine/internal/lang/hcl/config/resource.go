package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Resource is a resource, data or ephemeral block.
type Resource struct {
	Header
	Kind lang.Kind
	Type string
	Repetition
	Provider  ProviderRef
	DependsOn []*term.Expr
	Body      *Body
	// Check names the check block that it is in, if any.
	Check string

	// Lifecycle lacks what needs evaluating or a schema: ReplaceTriggeredBy and IgnoreChanges.
	Lifecycle                     lang.Lifecycle
	IgnoreChanges                 []hcl.Traversal
	Triggers                      []*term.Expr
	Preconditions, Postconditions []Condition
}

// Address returns the block's address within a module.
func (r *Resource) Address(module addr.Addr) addr.Addr {
	return module.Name(strings.TrimPrefix(r.Key, "resource."))
}

// Repetition decides which instances a block has. At most one of its fields is set.
type Repetition struct{ Count, ForEach, Enabled *term.Expr }

// Keys says what keys the instances have.
func (r Repetition) Keys() lang.Repetition {
	switch {
	case r.Count != nil:
		return lang.Count
	case r.ForEach != nil:
		return lang.ForEach
	}
	return lang.Single
}

var (
	resourceSchema = schemaOf("count", "for_each", "provider", "depends_on",
		"lifecycle{}", "connection{}", "provisioner*{}", "_{}")
	readSchema = schemaOf("count", "for_each", "provider", "depends_on", "lifecycle{}", "_{}")

	lifecycleSchema = schemaOf("enabled", "create_before_destroy", "prevent_destroy", "destroy", "ignore_changes",
		"replace_triggered_by", "precondition{}", "postcondition{}", "action_trigger{}")
	readLifecycleSchema = schemaOf("enabled", "precondition{}", "postcondition{}")

	nothing = &hcl.BodyContent{}
)

func (d *decoder) resource(header Header, block *hcl.Block, kind lang.Kind) *Resource {
	outer, inner := readSchema, readLifecycleSchema
	if kind == lang.Resource {
		outer, inner = resourceSchema, lifecycleSchema
	}
	content, rest := d.partial(block.Body, outer)
	d.refuseProvisioners(content)
	lifecycle := d.lifecycle(content, inner)
	r := &Resource{
		Header:         header,
		Kind:           kind,
		Type:           block.Labels[0],
		Repetition:     d.repetition(content, lifecycle),
		DependsOn:      d.dependsOn(content),
		Body:           &Body{written: d.withEscaped(content, rest), at: header.Range},
		Preconditions:  d.conditions(lifecycle, "precondition"),
		Postconditions: d.conditions(lifecycle, "postcondition"),
		Lifecycle: lang.Lifecycle{
			CreateBeforeDestroy: d.flag(lifecycle, "create_before_destroy", false),
			PreventDestroy:      d.optionalFlag(lifecycle, "prevent_destroy"),
			Keep:                !d.flag(lifecycle, "destroy", true),
		},
	}
	implied, _, _ := strings.Cut(r.Type, "_")
	r.Provider = ProviderRef{Name: implied, Range: header.Range}
	if provider := content.Attributes["provider"]; provider != nil {
		r.Provider = d.providerRef(provider.Expr)
	}
	for _, trigger := range d.list(lifecycle, "replace_triggered_by") {
		r.Triggers = append(r.Triggers, term.NewExpr(d.unquoted(trigger)))
	}
	for _, trigger := range lifecycle.Blocks.OfType("action_trigger") {
		d.note(unsupported(trigger.DefRange, "An action_trigger block", "OpenTofu has none either; remove it"))
	}
	d.ignoreChanges(r, lifecycle)
	return r
}

func (d *decoder) refuseProvisioners(content *hcl.BodyContent) {
	for _, block := range content.Blocks {
		switch block.Type {
		case "provisioner":
			d.note(unsupported(block.DefRange, `The provisioner "`+block.Labels[0]+`"`,
				"a plan cannot show what a command will do; use a resource for it, or leave it to OpenTofu"))
		case "connection":
			d.note(unsupported(block.DefRange, "A connection block", "it serves only provisioners; remove it"))
		}
	}
}

func (d *decoder) lifecycle(content *hcl.BodyContent, schema *hcl.BodySchema) *hcl.BodyContent {
	if block := d.single(content, "lifecycle"); block != nil {
		return d.content(block.Body, schema)
	}
	return nothing
}

func (d *decoder) repetition(content, lifecycle *hcl.BodyContent) Repetition {
	r := Repetition{expr(content, "count"), expr(content, "for_each"), expr(lifecycle, "enabled")}
	const summary = "Invalid combination of count, for_each and enabled"
	if r.Count != nil && r.ForEach != nil {
		d.fail(r.ForEach.Range(), summary, "a block may have only one of them")
	}
	if r.Enabled != nil && r.Keys() != lang.Single {
		d.fail(r.Enabled.Range(), summary, "a block may have only one of them")
	}
	return r
}

func (d *decoder) dependsOn(content *hcl.BodyContent) []*term.Expr {
	var references []*term.Expr
	for _, element := range d.list(content, "depends_on") {
		reference := d.unquoted(element)
		if _, diags := hcl.AbsTraversalForExpr(reference); diags.HasErrors() {
			d.note(diags)
			continue
		}
		references = append(references, term.NewExpr(reference))
	}
	return references
}

func (d *decoder) ignoreChanges(r *Resource, lifecycle *hcl.BodyContent) {
	if all := lifecycle.Attributes["ignore_changes"]; all != nil && hcl.ExprAsKeyword(all.Expr) == "all" {
		r.Lifecycle.IgnoreAll = true
		return
	}
	for _, element := range d.list(lifecycle, "ignore_changes") {
		path, diags := hcl.AbsTraversalForExpr(d.unquoted(element))
		d.note(diags)
		if !diags.HasErrors() {
			r.IgnoreChanges = append(r.IgnoreChanges, path)
		}
	}
}

// Call is a module block.
type Call struct {
	Header
	// Version may be nil.
	Source, Version *term.Expr
	Repetition
	DependsOn []*term.Expr
	// Providers holds the configurations that are passed, by their names in the module that is called.
	Providers map[string]ProviderRef
	Arguments map[string]*Argument
}

var (
	callSchema = schemaOf(
		"source", "version", "count", "for_each", "depends_on", "providers", "lifecycle{}", "_{}")
	callLifecycleSchema = schemaOf("enabled")
)

func (d *decoder) call(header Header, block *hcl.Block) *Call {
	content, rest := d.partial(block.Body, callSchema)
	d.require(block, content, "source")
	c := &Call{
		Header:     header,
		Source:     expr(content, "source"),
		Version:    expr(content, "version"),
		Repetition: d.repetition(content, d.lifecycle(content, callLifecycleSchema)),
		DependsOn:  d.dependsOn(content),
		Providers:  map[string]ProviderRef{},
		Arguments:  map[string]*Argument{},
	}
	for name, attribute := range d.arguments(d.withEscaped(content, rest), len(content.Blocks) > 0) {
		c.Arguments[name] = &Argument{Name: name, Range: attribute.NameRange, Value: term.NewExpr(attribute.Expr)}
	}
	providers := content.Attributes["providers"]
	if providers == nil {
		return c
	}
	pairs, diags := hcl.ExprMap(providers.Expr)
	d.note(diags)
	for _, pair := range pairs {
		key := pair.Key
		if wrapper, isWrapped := key.(*hclsyntax.ObjectConsKeyExpr); isWrapped {
			key = wrapper.Wrapped
		}
		inner := d.providerRef(key)
		if _, twice := c.Providers[inner.String()]; twice || inner.Key != nil {
			d.fail(inner.Range, "Invalid provider mapping", "name each configuration once, without a key")
		}
		c.Providers[inner.String()] = d.providerRef(pair.Value)
	}
	return c
}

// arguments returns what is left of a module block. HCL takes even the blocks that were read for a mistake.
func (d *decoder) arguments(rest hcl.Body, hadBlocks bool) hcl.Attributes {
	attributes, diags := rest.JustAttributes()
	if hadBlocks {
		schema := &hcl.BodySchema{}
		for name := range attributes {
			schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
		}
		_, diags = rest.Content(schema)
	}
	d.note(diags)
	return attributes
}
