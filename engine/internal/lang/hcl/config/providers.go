package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/constraint"
)

// Requirement is one entry of required_providers.
type Requirement struct {
	Name, Source string
	// Written is the source as the entry spells it, perhaps with a host, or "".
	Written string
	// Versions is a valid constraint, or "".
	Versions string
	// Aliases holds the configurations that the module's caller must pass.
	Aliases []string
	Range   hcl.Range
}

// settings is a terraform block.
type settings struct {
	Header
	required          []*Requirement
	requirementBlocks []hcl.Range
}

var settingsSchema = schemaOf("required_version", "experiments", "language",
	"required_providers{}", "backend*{}", "cloud{}", "provider_meta*{}", "encryption{}")

func (d *decoder) settings(header Header, block *hcl.Block) *settings {
	s := &settings{Header: header}
	content := d.content(block.Body, settingsSchema)
	if experiments := d.list(content, "experiments"); len(experiments) > 0 {
		d.note(unsupported(experiments[0].Range(), "A language experiment", "remove it from experiments"))
	}
	if encryption := d.single(content, "encryption"); encryption != nil {
		d.note(unsupported(encryption.DefRange, "An encryption block",
			"it would not encrypt plangate's state; remove it, and use `plangate state encrypt`"))
	}
	for _, requirements := range content.Blocks.OfType("required_providers") {
		s.requirementBlocks = append(s.requirementBlocks, requirements.DefRange)
		entries, diags := requirements.Body.JustAttributes()
		d.note(diags)
		for _, entry := range inOrder(entries) {
			s.required = append(s.required, d.requirement(entry))
		}
	}
	return s
}

func (d *decoder) requirement(entry *hcl.Attribute) *Requirement {
	r := &Requirement{Name: entry.Name, Source: impliedSource(entry.Name), Range: entry.NameRange}
	fields := &hcl.BodyContent{Attributes: hcl.Attributes{}}
	pairs, notObject := hcl.ExprMap(entry.Expr)
	if notObject.HasErrors() {
		fields.Attributes["version"] = entry // The old form: aws = "~> 5.0".
	}
	for _, pair := range pairs {
		key, diags := pair.Key.Value(nil)
		d.note(diags)
		name := ""
		if key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
			name = key.AsString()
		}
		if name != "source" && name != "version" && name != "configuration_aliases" {
			d.fail(pair.Key.Range(), "Invalid required_providers entry",
				"it may have only source, version and configuration_aliases")
		}
		fields.Attributes[name] = &hcl.Attribute{Name: name, Expr: pair.Value}
	}
	if source := d.text(fields, "source"); source != "" {
		r.Source = hclfiles.ProviderSource(source)
		r.Written = source
	}
	r.Versions = d.versions(fields)
	for _, element := range d.list(fields, "configuration_aliases") {
		ref := d.providerRef(element)
		if ref.Name != r.Name || ref.Key != nil {
			d.fail(element.Range(), "Invalid configuration alias", "write it as %s.ALIAS", r.Name)
		}
		r.Aliases = append(r.Aliases, ref.Alias)
	}
	return r
}

func (d *decoder) versions(content *hcl.BodyContent) string {
	versions := d.text(content, "version")
	if versions == "" {
		return ""
	}
	if _, err := (constraint.Set{}).With(versions); err != nil {
		d.fail(content.Attributes["version"].Expr.Range(), "Invalid version constraint",
			`%q is not one, as "~> 3.6" is`, versions)
		return ""
	}
	return versions
}

// Provider is a provider block. Its Name is the provider's local name.
type Provider struct {
	Header
	Alias   string
	ForEach *term.Expr
	Body    *Body
	// IsEmpty says that it sets nothing. In a child module, such a block only expects the caller's configuration.
	IsEmpty bool
}

var providerSchema = schemaOf("alias", "version", "for_each", "count", "depends_on", "source", "_{}")

func (d *decoder) provider(header Header, block *hcl.Block) *Provider {
	content, rest := d.partial(block.Body, providerSchema)
	p := &Provider{Header: header, Alias: d.text(content, "alias"), ForEach: expr(content, "for_each")}
	p.Body = &Body{written: d.withEscaped(content, rest), at: header.Range}
	d.versions(content)
	_, leftOver := p.Body.written.Content(&hcl.BodySchema{})
	p.IsEmpty = !leftOver.HasErrors() && p.ForEach == nil

	if alias := content.Attributes["alias"]; alias != nil && !hclsyntax.ValidIdentifier(p.Alias) {
		d.note(invalidName(alias.Expr.Range(), "provider configuration"))
	}
	if p.ForEach != nil && p.Alias == "" {
		d.fail(p.ForEach.Range(), "Alias required", "a provider block with for_each must have an alias")
	}
	for _, name := range []string{"count", "depends_on", "source"} {
		if reserved := content.Attributes[name]; reserved != nil {
			d.fail(reserved.NameRange, "Reserved argument name", "a provider block may not have %s", name)
		}
	}
	return p
}

// withEscaped adds to a body the content of its block "_", where a name such as count is an ordinary argument.
func (d *decoder) withEscaped(content *hcl.BodyContent, rest hcl.Body) hcl.Body {
	if escaped := d.single(content, "_"); escaped != nil {
		return hcl.MergeBodies([]hcl.Body{rest, escaped.Body})
	}
	return rest
}

// ProviderRef names a provider's configuration: aws, aws.west or aws.by_region[each.key].
type ProviderRef struct {
	Name, Alias string
	Key         *term.Expr
	Range       hcl.Range
}

// String spells the reference without its key.
func (r ProviderRef) String() string {
	if r.Alias == "" {
		return r.Name
	}
	return r.Name + "." + r.Alias
}

func (d *decoder) providerRef(written hcl.Expression) ProviderRef {
	ref := ProviderRef{Range: written.Range()}
	path := d.unquoted(written)
	if indexed, isIndexed := path.(*hclsyntax.IndexExpr); isIndexed {
		ref.Key = term.NewExpr(indexed.Key)
		path = indexed.Collection
	}
	traversal, diags := hcl.AbsTraversalForExpr(path)
	if len(traversal) == 3 && ref.Key == nil {
		if key, isKey := traversal[2].(hcl.TraverseIndex); isKey {
			ref.Key = term.NewExpr(&hclsyntax.LiteralValueExpr{Val: key.Key, SrcRange: key.SrcRange})
			traversal = traversal[:2]
		}
	}
	names := namesOf(traversal)
	if diags.HasErrors() || len(names) != len(traversal) || len(names) > 2 {
		d.fail(ref.Range, "Invalid provider reference", "write NAME, NAME.ALIAS or NAME.ALIAS[KEY]")
		return ref
	}
	ref.Name = names[0]
	if len(names) == 2 {
		ref.Alias = names[1]
	}
	return ref
}

// namesOf returns the names that a traversal starts with, up to its first key.
func namesOf(traversal hcl.Traversal) []string {
	var names []string
	for _, step := range traversal {
		if _, isKey := step.(hcl.TraverseIndex); isKey {
			break
		}
		names = append(names, term.KeyOf(step).AsString())
	}
	return names
}

// unquoted reads a reference that is written as a string, as all are in JSON and as old modules have them.
func (d *decoder) unquoted(written hcl.Expression) hclsyntax.Expression {
	native := term.Native(written)
	quoted, isTemplate := native.(*hclsyntax.TemplateExpr)
	if !isTemplate || !quoted.IsStringLiteral() {
		return native
	}
	text, _ := quoted.Value(nil)
	parsed, diags := hclsyntax.ParseExpression([]byte(text.AsString()), native.Range().Filename, native.Range().Start)
	if diags.HasErrors() {
		return native // Whoever wants a reference refuses it.
	}
	return parsed
}
