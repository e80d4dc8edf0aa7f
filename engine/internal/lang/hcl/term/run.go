package term

import (
	"errors"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// Run evaluates terms on one set of inputs, each term once.
type Run struct {
	// Functions holds the built-in functions.
	Functions map[string]function.Function
	// Input returns the value of a node or of one of its attributes, if that is given.
	Input func(lang.Reference) (cty.Value, bool)
	// Applying is the value of terraform.applying.
	Applying bool

	results map[*Term]result
	// fatal holds the mistakes of the named values that the term under way has read.
	fatal hcl.Diagnostics
}

type result struct {
	value           cty.Value
	mistakes, fatal hcl.Diagnostics
}

// Value returns the value of a term.
func (r *Run) Value(t *Term) (cty.Value, hcl.Diagnostics) {
	r.fatal = nil
	v, mistakes := r.evaluate(t)
	if r.fatal != nil {
		return cty.DynamicVal, r.fatal
	}
	return v, mistakes
}

// evaluate takes a nil run for the one that knows no node.
func (r *Run) evaluate(t *Term) (cty.Value, hcl.Diagnostics) {
	if r == nil || t.op == nil {
		return t.Static, t.Mistakes
	}
	found, known := r.results[t]
	if !known {
		outer := r.fatal
		r.fatal = nil
		found.value, found.mistakes = t.op.evaluate(r)
		found.fatal = r.fatal
		r.fatal = outer
		if r.results == nil {
			r.results = map[*Term]result{}
		}
		r.results[t] = found
	}
	if r.fatal == nil {
		r.fatal = found.fatal
	}
	return found.value, found.mistakes
}

// Applying returns the term of terraform.applying.
func Applying() *Term {
	return computed(applying{}, Uses{Impure: true}, cty.UnknownVal(cty.Bool).WithMarks(ephemeral), nil)
}

var ephemeral = cty.NewValueMarks(values.Ephemeral, values.Sensitive)

type applying struct{}

func (applying) spell(text []byte) []byte { return spell(text, "applying") }

func (applying) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	return cty.BoolVal(run.Applying).WithMarks(ephemeral), nil
}

// formula is an expression that HCL evaluates, with a term for each hole.
type formula struct {
	expr  *Expr
	holes []*Term
	// provided holds the providers' functions that it calls.
	provided map[string]function.Function
	// outside spells what else decides its value: which providers those are, and the files that it reads.
	outside string
	// template is the path of the file that it renders, if it is a call of templatefile.
	template string

	// binder binds the pieces of its text, once an element of its value is selected. The rest caches that.
	binder binder
	pieces map[hclsyntax.Expression]*Term
	byKey  map[string]hclsyntax.Expression
	loop   *Term
}

func (f *formula) spell(text []byte) []byte {
	text = append(text, f.expr.compiled().digest[:]...)
	return spell(text, f.outside, f.holes...)
}

func (f *formula) evaluate(run *Run) (cty.Value, hcl.Diagnostics) { return f.run(run, run.Functions) }

// frame is one evaluation of a formula. Its holes find it in the context, under a name that no user can write.
type frame struct {
	formula *formula
	run     *Run
}

const frameVariable = "#frame"

var frameType = cty.Capsule("frame", reflect.TypeFor[frame]())

func (f *formula) run(run *Run, builtIn map[string]function.Function) (cty.Value, hcl.Diagnostics) {
	ctx := &hcl.EvalContext{Functions: builtIn}
	if len(f.holes) > 0 {
		ctx.Variables = map[string]cty.Value{frameVariable: cty.CapsuleVal(frameType, &frame{f, run})}
	}
	if f.provided != nil {
		ctx = ctx.NewChild()
		ctx.Functions = f.provided
	}
	v, mistakes := f.expr.compiled().tree.Value(ctx)
	if mistakes.HasErrors() && f.touchesSecret(run) {
		mistakes = withoutValues(mistakes)
	}
	return v, mistakes
}

// Value implements hcl.Expression.
func (h *hole) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	for ; ; ctx = ctx.Parent() {
		if found, ok := ctx.Variables[frameVariable]; ok {
			at := found.EncapsulatedValue().(*frame)
			return at.run.evaluate(at.formula.holes[h.index])
		}
	}
}

func (f *formula) touchesSecret(run *Run) bool {
	for _, call := range f.expr.compiled().calls {
		if CalleeOf(call) == "sensitive" {
			return true
		}
	}
	for _, t := range f.holes {
		if v, _ := run.evaluate(t); values.Marked(v) {
			return true
		}
	}
	return false
}

// Valueless is the Extra of a diagnostic whose detail is sure to quote no value.
type Valueless struct{}

// withoutValues drops the details of mistakes, since those of HCL and of functions may quote a value or a key.
func withoutValues(mistakes hcl.Diagnostics) hcl.Diagnostics {
	out := make(hcl.Diagnostics, len(mistakes))
	for i, mistake := range mistakes {
		out[i] = mistake
		_, isValueless := mistake.Extra.(Valueless)
		_, isUnknownFunction := mistake.Extra.(hclsyntax.FunctionCallUnknownDiagExtra)
		if isValueless || isUnknownFunction {
			continue
		}
		detail := "the details are withheld, since the expression reads a sensitive value"
		if call, isCall := mistake.Extra.(hclsyntax.FunctionCallDiagExtra); isCall {
			if template, ok := errors.AsType[*functions.TemplateError](call.FunctionCallError()); ok {
				detail = template.Place + "; " + detail
			}
			detail = "in " + call.CalledFunctionName() + "(); " + detail
		}
		out[i] = &hcl.Diagnostic{
			Severity: mistake.Severity, Summary: mistake.Summary, Detail: detail, Subject: mistake.Subject,
			Extra: Valueless{},
		}
	}
	return out
}

// Mistake returns an error whose words hold no value.
func Mistake(at hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{
		{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at, Extra: Valueless{}},
	}
}
