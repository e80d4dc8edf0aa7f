package expand

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// settings holds the values that are given for the root's variables.
type settings struct {
	list []snapshot.Setting
	// all holds each assignment, and last the one that counts for each variable.
	all      []*assignment
	last     map[string]*assignment
	problems []fault.Diagnostic
}

// assignment is one value for one variable. Either may be a secret, so no message quotes it.
type assignment struct {
	from snapshot.Origin
	name string
	// A file gives a value at a place. The environment and flags give text, whose meaning depends on the type.
	value cty.Value
	at    hcl.Range
	text  string
}

func (s *settings) update(list []snapshot.Setting) {
	if slices.Equal(list, s.list) {
		return
	}
	*s = settings{list: list, last: map[string]*assignment{}}
	for _, setting := range list {
		if setting.From == snapshot.FromFile {
			s.readFile(setting)
		} else {
			s.all = append(s.all, &assignment{from: setting.From, name: setting.Name, text: setting.Text})
		}
	}
	for _, a := range s.all {
		s.last[a.name] = a
	}
}

func (s *settings) readFile(file snapshot.Setting) {
	body, diags := config.Parse(file.Name, []byte(file.Text))
	var attributes hcl.Attributes
	if !diags.HasErrors() {
		attributes, diags = body.JustAttributes()
	}
	for name, attribute := range attributes {
		value, mistakes := attribute.Expr.Value(nil)
		if mistakes.HasErrors() {
			value = cty.DynamicVal
		}
		diags = append(diags, mistakes...)
		s.all = append(s.all, &assignment{from: file.From, name: name, value: value, at: attribute.Expr.Range()})
	}
	s.problems = append(s.problems, fromHCL(summaries(diags), "", hcl.Range{Filename: file.Name})...)
}

// summaries drops the details of diagnostics, which may quote the text.
func summaries(diags hcl.Diagnostics) hcl.Diagnostics {
	short := make(hcl.Diagnostics, len(diags))
	for i, diag := range diags {
		short[i] = &hcl.Diagnostic{Severity: diag.Severity, Summary: diag.Summary, Subject: diag.Subject}
	}
	return short
}

// check finds the values that no variable takes.
func (s *settings) check(root *config.Module) (problems, warnings []fault.Diagnostic) {
	problems = slices.Clone(s.problems)
	for _, a := range s.all {
		if a.from == snapshot.FromEnv || root.Get("variable."+a.name) != nil {
			continue
		}
		hint := lang.DidYouMean(a.name, root.Names("variable."))
		undeclared := diagnose(a.at, "", "%q is set, and the root has no such variable%s", a.name, hint)
		if a.from == snapshot.FromFile {
			warnings = append(warnings, undeclared)
		} else {
			problems = append(problems, undeclared)
		}
	}
	return problems, lang.Ordered(warnings)
}

// unset warns of each required variable that has no value.
func (s *settings) unset(root *config.Module) (warnings []fault.Diagnostic) {
	for _, declaration := range root.Named {
		v, isVariable := declaration.(*config.Variable)
		if isVariable && v.Default == cty.NilVal && s.last[v.Name] == nil {
			warnings = append(warnings, diagnose(v.Range, "",
				"the variable %s has no value, so it is taken for unknown; a plan needs one", v.Name))
		}
	}
	return warnings
}

// rootArgument returns what a variable of the root is set to and where, or nil.
func (s *Session) rootArgument(v *config.Variable) (*term.Term, hcl.Range) {
	a := observe(s, func() *assignment { return s.settings.last[v.Name] })
	switch {
	case a == nil && observe(s, func() bool { return len(s.settings.problems) > 0 }):
		return term.Unknown(), v.Range // It may well be in the file that cannot be read.
	case a == nil:
		return nil, hcl.Range{}
	case a.from == snapshot.FromFile:
		return term.Constant(a.value), a.at
	case v.TakesText:
		return term.Constant(cty.StringVal(a.text)), v.Range
	}
	value := cty.DynamicVal
	parsed, diags := hclsyntax.ParseExpression([]byte(a.text), "", hcl.InitialPos)
	if !diags.HasErrors() {
		value, diags = parsed.Value(nil)
	}
	if diags.HasErrors() {
		s.fail(v.Range, "", `the value given for the variable %s must be written as HCL, such as ["a", "b"]: %s`,
			v.Name, diags[0].Summary)
		return term.Unknown(), v.Range
	}
	return term.Constant(value), v.Range
}
