package config

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Move is a moved block. Its addresses start at its module.
type Move struct {
	Header
	From, To addr.Addr
}

// Removal is a removed block.
type Removal struct {
	Header
	From    addr.Addr
	Destroy bool
}

// Import is an import block. It has either an ID or an Identity.
type Import struct {
	Header
	// To is a reference, whose keys may be expressions.
	To, ID, Identity, ForEach *term.Expr
	Provider                  *ProviderRef
}

var (
	moveSchema             = schemaOf("from", "to")
	removalSchema          = schemaOf("from", "lifecycle{}", "provisioner*{}", "connection{}")
	removalLifecycleSchema = schemaOf("destroy")
	importSchema           = schemaOf("to", "id", "identity", "for_each", "provider")
)

func (d *decoder) move(header Header, block *hcl.Block) *Move {
	m := &Move{Header: header}
	content := d.content(block.Body, moveSchema)
	if !d.require(block, content, "from", "to") {
		return m
	}
	from, to := d.endpoint(content.Attributes["from"]), d.endpoint(content.Attributes["to"])
	if from != nil && to != nil && TargetOf(from) != TargetOf(to) {
		d.fail(header.Range, "Invalid moved block", "from and to must both be resources, or both be modules")
	}
	m.From, m.To = addr.Tofu(from), addr.Tofu(to)
	return m
}

func (d *decoder) removal(header Header, block *hcl.Block) *Removal {
	content := d.content(block.Body, removalSchema)
	d.refuseProvisioners(content)
	r := &Removal{Header: header, Destroy: d.flag(d.lifecycle(content, removalLifecycleSchema), "destroy", false)}
	if !d.require(block, content, "from") {
		return r
	}
	r.From = addr.Tofu(d.endpoint(content.Attributes["from"]))
	if r.From != r.From.WithoutKeys() {
		d.fail(content.Attributes["from"].Expr.Range(), "Invalid removed block",
			"it takes a whole resource or module, so leave out the keys")
	}
	return r
}

// endpoint reads the address of a managed resource or a module. It returns nil for anything else.
func (d *decoder) endpoint(attribute *hcl.Attribute) []addr.Step {
	traversal, diags := hcl.AbsTraversalForExpr(attribute.Expr)
	if diags.HasErrors() {
		d.note(diags)
		return nil
	}
	var path []addr.Step
	valid := true
	for _, step := range traversal {
		key := term.KeyOf(step)
		if _, isKey := step.(hcl.TraverseIndex); !isKey {
			path = append(path, addr.Step{Label: key.AsString()})
			continue
		}
		keyStep, isValid := KeyStep(key)
		valid = valid && isValid
		path = append(path, keyStep)
	}
	if !valid || TargetOf(path) == NoTarget {
		d.fail(attribute.Expr.Range(), "Invalid address", "%s must name a managed resource or a module", attribute.Name)
		return nil
	}
	return path
}

// KeyStep returns the step to an instance, if a value is a plain string or index.
func KeyStep(key cty.Value) (addr.Step, bool) {
	switch {
	case key.IsMarked() || !key.IsKnown() || key.IsNull():
		return addr.Step{}, false
	case key.Type() == cty.String:
		return addr.Step{Label: key.AsString(), IsKey: true}, true
	}
	index, isIndex := term.IndexOf(key)
	return addr.Step{Index: index, IsIndex: true}, isIndex
}

// Target says what an address names.
type Target int

// The targets.
const (
	NoTarget Target = iota
	ModuleTarget
	ResourceTarget
)

// TargetOf says whether a path leads to a module, to a managed resource, or to neither.
func TargetOf(path []addr.Step) Target {
	isName := func(step addr.Step) bool { return !step.IsKey && !step.IsIndex }
	if len(path) < 2 || !isName(path[0]) || !isName(path[1]) {
		return NoTarget
	}
	if path[0].Label == "data" || path[0].Label == "ephemeral" {
		return NoTarget
	}
	rest := path[2:]
	if len(rest) > 0 && !isName(rest[0]) {
		rest = rest[1:]
	}
	switch isModule := path[0].Label == "module"; {
	case isModule && len(rest) == 0:
		return ModuleTarget
	case isModule:
		return TargetOf(rest)
	case len(rest) == 0:
		return ResourceTarget
	}
	return NoTarget
}

func (d *decoder) importBlock(header Header, block *hcl.Block) *Import {
	content := d.content(block.Body, importSchema)
	i := &Import{
		Header:   header,
		ID:       expr(content, "id"),
		Identity: expr(content, "identity"),
		ForEach:  expr(content, "for_each"),
	}
	if (i.ID == nil) == (i.Identity == nil) {
		d.fail(header.Range, "Invalid import block", "it must have either id or identity")
	}
	if provider := content.Attributes["provider"]; provider != nil {
		i.Provider = new(d.providerRef(provider.Expr))
	}
	if !d.require(block, content, "to") {
		return i
	}
	to := content.Attributes["to"].Expr
	if _, isNative := to.(hclsyntax.Expression); !isNative {
		to = d.unquoted(to)
	}
	i.To = term.NewExpr(to)
	return i
}
