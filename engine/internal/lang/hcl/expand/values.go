package expand

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func (in *instance) addressOf(header *config.Header) addr.Addr {
	return in.addr.Name(spellKey(header.Key))
}

// named makes a term the value of a variable, local or output.
func (in *instance) named(t *term.Term, header *config.Header) *term.Term {
	a := in.addressOf(header)
	in.session.report(t.Mistakes, a, header.Range)
	return term.Named(t, term.Origin{Addr: a.Part("value"), Range: header.Range}).With(term.Uses{Files: header.Files})
}

func (in *instance) local(local *config.Local) *term.Term {
	return in.named(term.Bind(local.Value, in.scope()), &local.Header)
}

func (in *instance) variable(v *config.Variable) *term.Term {
	given, at := in.argument(v)
	value := term.Unknown()
	switch {
	case given != nil:
		conversion := v.Conversion
		conversion.Range = at
		value = term.Convert(given, conversion)
	case v.Default != cty.NilVal:
		value = term.Constant(v.Default)
	case in.parent == nil && observe(in.session, func() bool { return in.session.unsetIsUnknown }):
		conversion := v.Conversion
		conversion.Range = v.Range
		value = term.Convert(value, conversion)
	case in.parent == nil:
		in.session.fail(v.Range, "", "the variable %s has no value; give it one in terraform.tfvars, "+
			"with -var-file or -var %[1]s=VALUE, or as TF_VAR_%[1]s; a tool takes it in tags", v.Name)
	}
	sc := in.scope()
	sc.owner = v.Key
	sc.self = in.named(value, &v.Header)
	validated, holds := sc.assert(lang.Node{Addr: in.addressOf(&v.Header).Part("validation")}, v.Validations)
	if !holds {
		return term.Unknown()
	}
	return sc.self.With(validated)
}

// argument returns what a variable is set to and where, or nil.
func (in *instance) argument(v *config.Variable) (*term.Term, hcl.Range) {
	if in.parent == nil {
		return in.session.rootArgument(v)
	}
	call := in.call()
	argument := call.Arguments[v.Name]
	if argument == nil {
		return nil, hcl.Range{}
	}
	given := in.callerScope(call).bind(argument.Value, in.addressOf(&v.Header))
	return given.With(term.Uses{Files: call.Files}), argument.Value.Range()
}

func (in *instance) output(o *config.Output) *term.Term {
	a := in.addressOf(&o.Header)
	sc := in.scope()
	checked, holds := sc.assert(lang.Node{Addr: a.Part("precondition")}, o.Preconditions)
	if !holds {
		return term.Unknown()
	}
	value := sc.bind(o.Value, a)
	order := term.Join(checked, sc.dependsOn(o.DependsOn))
	if in.parent == nil {
		in.yieldOutput(o, value.AsWhole(), order)
		return nil
	}
	if sc.isSketch {
		return term.Unknown()
	}
	value = term.Convert(value, term.Conversion{
		Type:      cty.DynamicPseudoType,
		Sensitive: o.Sensitive,
		Ephemeral: o.Ephemeral,
		Stored:    !o.Ephemeral,
		Subject:   "output " + o.Name,
		Range:     o.Value.Range(),
	})
	return in.named(value, &o.Header).With(term.Join(order, in.valueOf(ofAfter, "").Uses))
}

func (in *instance) yieldOutput(o *config.Output, value *term.Term, order term.Uses) {
	s := in.session
	head := lang.Node{Addr: in.addressOf(&o.Header), Kind: lang.Output}
	if o.Ephemeral {
		s.fail(o.Range, head.Addr, "an output of the root module may not be ephemeral")
		return
	}
	head.Attributes = []lang.Attribute{{Name: "value", Pos: positionOf(o.Value.Range()), Reads: value.Reads}}
	// Where nonsensitive does nothing, an output that relies on it is masked, and not refused.
	content := rootOutput{block: o, value: value, keepsSecret: s.builtIns.keepSecrets}
	s.yield(s.newNode(head, o.Range, content, order, term.Uses{Files: o.Files}))
}

// rootOutput is the content of a node of the kind Output.
type rootOutput struct {
	block *config.Output
	value *term.Term
	// mayBeSecret allows a sensitive value though the block does not declare one.
	mayBeSecret bool
	// keepsSecret allows one too, and then makes the output itself sensitive.
	keepsSecret bool
}

func (o rootOutput) terms() []*term.Term { return []*term.Term{o.value} }

func (o rootOutput) spell(text []byte) []byte {
	return fmt.Appendf(text, "%q %t", o.block.Description, o.block.Sensitive)
}

func (o rootOutput) evaluate(n *node, valueOf valuer) Result {
	refuse := func(message string) Result {
		return Result{Diagnostics: []fault.Diagnostic{diagnose(n.at, n.Address(), "%s", message)}}
	}
	v, mistakes := valueOf(o.value)
	switch {
	case mistakes.HasErrors():
		return Result{Diagnostics: fromHCL(mistakes, n.Address(), n.at)}
	case values.Marked(v) && v.HasMarkDeep(values.Ephemeral):
		return refuse("the value is ephemeral, so it may not be stored")
	case values.Marked(v) && !o.block.Sensitive && !o.mayBeSecret && !o.keepsSecret:
		return refuse("the value is sensitive; if it is meant to be an output, say so with sensitive = true")
	}
	return Result{Value: packed.Append(nil, cty.ObjectVal(map[string]cty.Value{
		"value":       v,
		"description": cty.StringVal(o.block.Description),
		"sensitive":   cty.BoolVal(o.block.Sensitive || (o.keepsSecret && values.Marked(v))),
	}))}
}
