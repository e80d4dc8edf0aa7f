package term

import (
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
)

// Bounds on what is said of one expression. A review still quotes the source of the rest.
const (
	mostOperands = 40
	mostVisits   = 400
	mostParts    = 40
)

// BindSecret is Bind for an expression whose value no review will show, even if it is a plain constant.
// Its term can still give its Operands.
func BindSecret(e *Expr, scope Scope) *Term { return binder{scope: scope, isSecret: true}.bind(e) }

// Operands returns the known values that go into a term whose own value is unknown or secret, and the paths of the
// templates that it renders. The term is that of e.
//
//	"${each.value.role} on ${aws_instance.a.id}"   has the operand each.value.role
func Operands(e *Expr, t *Term) (operands []lang.Operand, templates []string) {
	var found operandFinder
	found.visitNamed(e, t)
	return found.operands, found.templates
}

type operandFinder struct {
	operands  []lang.Operand
	templates []string
	visits    int
}

func (o *operandFinder) visitNamed(e *Expr, t *Term) {
	if t.op != nil || t.hidden != nil {
		o.visit(t)
		return
	}
	name := nameOf(e)
	if name == "" || t.Mistakes != nil || !t.Static.IsKnown() || len(o.operands) == mostOperands {
		return
	}
	digest := t.Digest()
	operand := lang.Operand{Name: name, Digest: hex.EncodeToString(digest[:8])}
	operand.Text, operand.IsSecret = lang.SpellOperand(t.Static)
	if e.chain == nil {
		operand.Text = "" // It is read from a file, which may be a key.
	}
	if !slices.Contains(o.operands, operand) {
		o.operands = append(o.operands, operand)
	}
}

func (o *operandFinder) visit(t *Term) {
	o.visits++
	if o.visits > mostVisits {
		return
	}
	if t.hidden != nil {
		o.visitFormula(t.hidden)
	}
	switch op := t.op.(type) {
	case *formula:
		o.visitFormula(op)
	case *ordered:
		o.visit(op.inner)
	case *own:
		o.visit(op.inner)
	case *converted:
		o.visit(op.from)
	case *selection:
		o.visit(op.from)
	case *group:
		for _, member := range op.members[:min(len(op.members), mostParts)] {
			o.visit(member)
		}
	}
}

func (o *operandFinder) visitFormula(f *formula) {
	if f.template != "" && !slices.Contains(o.templates, f.template) {
		o.templates = append(o.templates, f.template)
	}
	for i, h := range f.expr.compiled().holes {
		o.visitNamed(h.expr, f.holes[i])
	}
}

// nameOf spells a reference, or a call that reads a file. It is empty for the rest, and for what an address shows.
func nameOf(e *Expr) string {
	if call, isCall := e.source.(*hclsyntax.FunctionCallExpr); isCall && strings.Contains(call.Name, "file") {
		return call.Name + "(…)"
	}
	if e.chain == nil || e.chain.root == "path" || e.chain.root == "count" {
		return ""
	}
	name := e.chain.root
	for _, step := range e.chain.links {
		switch {
		case step.IsComputed:
			name += "[…]"
		case step.Key != nil:
			key, _ := lang.SpellOperand(step.Key.Static)
			name += "[" + key + "]"
		default:
			name += "." + step.Name
		}
	}
	if name == "each.key" {
		return ""
	}
	return name
}

// textOf returns "" for all but a plain string.
func textOf(v cty.Value) string {
	if v.IsMarked() || !v.IsKnown() || v.IsNull() || v.Type() != cty.String {
		return ""
	}
	return v.AsString()
}

// noteTemplate keeps the path of the template that the formula renders, if no node decides it.
func (f *formula) noteTemplate() {
	argument := f.templatePath()
	if argument == nil {
		return
	}
	if name := textOf(f.binder.bind(argument).Static); name != "" {
		f.template = path.Clean(filepath.ToSlash(name))
	}
}

// keptIfHidden takes the formula's term. A constant forgets its formula, unless a review could not show its value.
func (f *formula) keptIfHidden(t *Term) *Term {
	if t.op == nil && (f.binder.isSecret || t.IsHidden() || slices.ContainsFunc(f.holes, (*Term).IsHidden)) {
		t.hidden = f
	}
	return t
}

// IsHidden reports whether the term is a constant that is secret, or is made of one.
func (t *Term) IsHidden() bool { return t.hidden != nil || t.Static.IsMarked() }
