package functions

import (
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// maxTemplateDepth bounds templates that render templates, as in OpenTofu.
const maxTemplateDepth = 1024

var errTooDeep = fmt.Errorf("templates are nested over %d deep, so one may be rendering itself", maxTemplateDepth)

// templates makes templatefile and templatestring for the expressions at one depth of nesting.
type templates struct {
	env Env
	// others holds the functions that a template may call.
	others map[string]function.Function
	depth  int
}

func (t templates) addTo(table map[string]function.Function) {
	for name, f := range map[string]function.Function{
		"templatefile":   discreet(t.function("path", false, t.renderFile)),
		"templatestring": discreet(t.function("template", true, t.renderString)),
	} {
		table[name] = f
		table[corePrefix+name] = f
	}
}

// function makes a function of a string and the template's variables. Its result may have any type,
// since a template that is one interpolation gives that value: "${[1]}" is a tuple.
// With keepMarks, a secret that the template does not use leaves the result plain. Without, any secret marks all.
func (t templates) function(
	first string, keepMarks bool, render func(string, map[string]cty.Value) (cty.Value, error),
) function.Function {
	return function.New(&function.Spec{
		Params: []function.Parameter{
			{Name: first, Type: cty.String}, {Name: "vars", Type: cty.DynamicPseudoType, AllowMarked: keepMarks},
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			variables, marks := args[1].Unmark()
			if !variables.Type().IsMapType() && !variables.Type().IsObjectType() {
				return cty.NilVal, function.NewArgErrorf(1, "the variables must be a map or an object")
			}
			result, err := render(args[0].AsString(), variables.AsValueMap())
			if err != nil {
				return cty.NilVal, err
			}
			return result.WithMarks(marks), nil
		},
	})
}

func (t templates) renderFile(name string, variables map[string]cty.Value) (cty.Value, error) {
	text, err := t.env.readText(name)
	if err != nil {
		return cty.NilVal, err
	}
	result, err := t.render(name, text, variables)
	if diagnostics, ok := errors.AsType[hcl.Diagnostics](err); ok && diagnostics[0].Subject != nil {
		place := fmt.Sprintf("line %d of the template has a mistake", diagnostics[0].Subject.Start.Line)
		return cty.NilVal, &TemplateError{err, place}
	}
	if unknown, ok := errors.AsType[unknownVariable](err); ok {
		place := fmt.Sprintf("line %d of the template uses %q, which is not among the variables",
			unknown.use.SourceRange().Start.Line, unknown.use.RootName())
		return cty.NilVal, &TemplateError{err, place}
	}
	return result, err
}

// TemplateError is a mistake in a template file. Such a file is source, so its lines and names are no secrets.
type TemplateError struct {
	error
	// Place says where the mistake is, and quotes no value.
	Place string
}

// Unwrap returns the whole error.
func (e *TemplateError) Unwrap() error { return e.error }

type unknownVariable struct{ use hcl.Traversal }

func (u unknownVariable) Error() string {
	return fmt.Sprintf("%s uses %q, which is not among the variables", u.use.SourceRange(), u.use.RootName())
}

func (t templates) renderString(text string, variables map[string]cty.Value) (cty.Value, error) {
	return t.render("template", text, variables)
}

func (t templates) render(name, text string, variables map[string]cty.Value) (cty.Value, error) {
	if t.depth >= maxTemplateDepth {
		return cty.NilVal, errTooDeep
	}
	for variable := range variables {
		if !hclsyntax.ValidIdentifier(variable) {
			return cty.NilVal, function.NewArgErrorf(1, "%q cannot be the name of a variable", variable)
		}
	}
	template, diagnostics := hclsyntax.ParseTemplate([]byte(text), name, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return cty.NilVal, diagnostics
	}
	for _, use := range template.Variables() {
		if _, given := variables[use.RootName()]; !given {
			return cty.NilVal, unknownVariable{use}
		}
	}
	result, diagnostics := template.Value(t.scope(variables))
	if !diagnostics.HasErrors() {
		return result, nil
	}
	// Without this, each level would wrap the message of the level below.
	for _, diagnostic := range diagnostics {
		call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diagnostic)
		if ok && errors.Is(call.FunctionCallError(), errTooDeep) {
			return cty.NilVal, errTooDeep
		}
	}
	return cty.NilVal, diagnostics
}

// scope returns what a template sees. The template functions in it are one level deeper.
func (t templates) scope(variables map[string]cty.Value) *hcl.EvalContext {
	scope := (&hcl.EvalContext{Functions: t.others}).NewChild()
	scope.Variables = variables
	scope.Functions = map[string]function.Function{}
	if t.env.InTemplates != nil {
		maps.Copy(scope.Functions, t.env.InTemplates())
	}
	deeper := t
	deeper.depth++
	deeper.addTo(scope.Functions)
	return scope
}
