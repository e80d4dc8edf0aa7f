package expand

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// object is the content of a node that a provider's schema describes.
type object struct {
	schema    *schema.Block
	arguments []*config.Argument
	// values holds the term of each argument.
	values    []*term.Term
	importing *importing
}

// bindObject binds the arguments of a block. It returns nil if the block does not fit its schema.
func (sc *scope) bindObject(body *config.Body, block *schema.Block, header *config.Header) *object {
	arguments, problems := body.Arguments(block)
	if sc.in.session.report(problems, sc.in.path.Name(spellKey(header.Key)), header.Range) {
		return nil
	}
	o := &object{schema: block, arguments: arguments, values: make([]*term.Term, len(arguments))}
	for i, argument := range arguments {
		bind := term.Bind
		if o.isSecret(argument.Name) {
			bind = term.BindSecret
		}
		o.values[i] = bind(argument.Value, sc).AsWhole()
	}
	return o
}

// isSecret reports whether the schema makes a secret of an argument, or of a part of it.
func (o *object) isSecret(name string) bool {
	nested := o.schema.Blocks[name]
	if attribute := o.schema.Attributes[name]; attribute != nil {
		if attribute.Sensitive {
			return true
		}
		nested = attribute.Nested
	}
	if nested == nil {
		return false
	}
	sensitive, _ := nested.Block.Secrets()
	return sensitive
}

func (o *object) attributes() []lang.Attribute {
	attributes := make([]lang.Attribute, len(o.arguments))
	for i, argument := range o.arguments {
		attributes[i] = lang.Attribute{Name: argument.Name, Pos: positionOf(argument.Range), Reads: o.values[i].Reads}
		if !o.values[i].IsConstant() || o.values[i].IsHidden() || o.isSecret(argument.Name) {
			attributes[i].Operands, attributes[i].Templates = term.Operands(argument.Value, o.values[i])
		}
	}
	return attributes
}

func (o *object) terms() []*term.Term {
	if o.importing == nil {
		return o.values
	}
	return append([]*term.Term{o.importing.id}, o.values...)
}

func (o *object) spell(text []byte) []byte {
	for _, argument := range o.arguments {
		text = packed.AppendText(text, argument.Name)
	}
	if o.importing != nil {
		text = fmt.Appendf(text, "import %t", o.importing.byIdentity)
	}
	return text
}

func (o *object) evaluate(n *node, valueOf valuer) Result {
	var result Result
	set := make(map[string]cty.Value, len(o.arguments))
	for i, argument := range o.arguments {
		v, mistakes := valueOf(o.values[i])
		result.Diagnostics = append(result.Diagnostics, fromHCL(mistakes, n.Address(), argument.Range)...)
		set[argument.Name] = v
	}
	if len(result.Diagnostics) > 0 {
		return result
	}
	checker := lang.Checker{Addr: n.Address(), Origin: places{o, positionOf(n.at)}}
	notStored := n.Node.Kind == lang.Provider || n.Node.Kind == lang.Ephemeral
	conformed := checker.Object(cty.ObjectVal(set), o.schema, lang.Place{Ephemeral: notStored})
	if len(checker.Problems) > 0 {
		return Result{Diagnostics: checker.Problems}
	}
	for name := range set {
		set[name] = conformed.GetAttr(name)
	}
	result.Value = packed.Append(nil, cty.ObjectVal(set))
	if o.importing != nil {
		o.importing.evaluate(n, valueOf, &result)
	}
	return result
}

// places implements lang.Origin.
type places struct {
	object *object
	block  fault.Position
}

func (p places) Position(path []addr.Step) fault.Position {
	for _, argument := range p.object.arguments {
		if len(path) > 0 && argument.Name == path[0].Label {
			return positionOf(argument.Range)
		}
	}
	return p.block
}

func (places) WordMismatch(v cty.Value, want cty.Type) string {
	return fmt.Sprintf("must be a %s, and is a %s", want.FriendlyNameForConstraint(), v.Type().FriendlyName())
}

// mistakes returns what is wrong with the arguments of a sketch, which has no node.
func (o *object) mistakes(a addr.Addr) []fault.Diagnostic {
	var problems []fault.Diagnostic
	for i, argument := range o.arguments {
		problems = append(problems, fromHCL(o.values[i].Mistakes, a, argument.Range)...)
	}
	return problems
}
