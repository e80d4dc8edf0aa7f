package hcl

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// errSkip leaves out the module of one call.
var errSkip = errors.New("the module is left out")

// walk follows the module blocks from the root, before there is a provider to evaluate anything else with.
type walk struct {
	read func(dir string) ([]snapshot.File, error)
	// visit returns the directory of a call's module. The key is such as "app.database".
	visit func(key string, caller *scope, call *config.Call) (dir string, err error)
	// modules holds what was read, by directory.
	modules map[string]*config.Module
}

func newWalk(read func(dir string) ([]snapshot.File, error)) *walk {
	return &walk{read: read, modules: map[string]*config.Module{}}
}

func (w *walk) run(settings []snapshot.Setting) error {
	return w.enter("", &scope{dir: ".", settings: settings})
}

func (w *walk) enter(prefix string, s *scope) error {
	if w.modules[s.dir] == nil {
		files, err := w.read(s.dir)
		if err != nil {
			return err
		}
		var parsed []*config.File
		for _, file := range files {
			parsed = append(parsed, config.ParseFile(file.Path, file.Data, nil))
		}
		w.modules[s.dir] = config.Assemble(parsed)
	}
	s.module = w.modules[s.dir]
	for _, declaration := range s.module.Named {
		call, isCall := declaration.(*config.Call)
		if !isCall || call.Source == nil {
			continue
		}
		dir, err := w.visit(prefix+call.Name, s, call)
		if errors.Is(err, errSkip) || (err == nil && s.isWithin(dir)) {
			continue
		}
		if err == nil {
			err = w.enter(prefix+call.Name+".", &scope{dir: dir, caller: s, call: call})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scope gives the values that a module's source and version may be made of: variables and local values.
// The zero scope has none.
type scope struct {
	dir    string
	module *config.Module
	// The root has settings, and any other module the call that it comes from.
	settings []snapshot.Setting
	caller   *scope
	call     *config.Call
	// evaluating holds the local values under way, to end a cycle.
	evaluating []string
}

// isWithin reports whether calling dir from here would be a cycle, which the evaluator refuses.
func (s *scope) isWithin(dir string) bool {
	return s.dir == dir || (s.caller != nil && s.caller.isWithin(dir))
}

func (s *scope) depth() int {
	if s.caller == nil {
		return 0
	}
	return s.caller.depth() + 1
}

// text evaluates an argument to a string. One that is not set is empty.
func (s *scope) text(argument *term.Expr) (string, error) {
	if argument == nil {
		return "", nil
	}
	v, err := s.value(argument.Syntax())
	if err != nil {
		return "", err
	}
	v, err = convert.Convert(v, cty.String)
	switch {
	case err != nil || !v.IsKnown() || v.IsMarked():
		return "", errors.New("its source and version must be strings that are known at init, and no secrets")
	case v.IsNull():
		return "", nil
	}
	return v.AsString(), nil
}

var staticFunctions = sync.OnceValue(func() map[string]function.Function {
	return functions.Table(functions.Env{Files: noFiles{}})
})

func (s *scope) value(expression hcllib.Expression) (cty.Value, error) {
	objects := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, reference := range expression.Variables() {
		kind := reference.RootName()
		if objects[kind] == nil || len(reference) < 2 || s.module == nil {
			return cty.NilVal, fmt.Errorf("only variables and local values are known at init, and %s is neither", kind)
		}
		step, _ := reference[1].(hcllib.TraverseAttr)
		v, err := s.named(kind, step.Name)
		if err != nil {
			return cty.NilVal, err
		}
		objects[kind][step.Name] = v
	}
	v, problems := expression.Value(&hcllib.EvalContext{
		Variables: map[string]cty.Value{"var": cty.ObjectVal(objects["var"]), "local": cty.ObjectVal(objects["local"])},
		Functions: staticFunctions(),
	})
	if problems.HasErrors() {
		// The detail may quote a value.
		return cty.NilVal, fmt.Errorf("%s: %s", problems[0].Subject, problems[0].Summary)
	}
	return v, nil
}

func (s *scope) named(kind, name string) (cty.Value, error) {
	if variable, ok := s.module.Get("variable." + name).(*config.Variable); ok && kind == "var" {
		return s.variable(variable)
	}
	local, ok := s.module.Get(kind + "." + name).(*config.Local)
	if !ok || slices.Contains(s.evaluating, name) {
		return cty.NilVal, fmt.Errorf("%s.%s is not declared, or refers to itself", kind, name)
	}
	inner := *s
	inner.evaluating = append(slices.Clip(s.evaluating), name)
	return inner.value(local.Value.Syntax())
}

func (s *scope) variable(variable *config.Variable) (cty.Value, error) {
	if s.call != nil && s.call.Arguments[variable.Name] != nil {
		return s.caller.value(s.call.Arguments[variable.Name].Value.Syntax())
	}
	for _, setting := range slices.Backward(s.settings) {
		switch {
		case setting.From == snapshot.FromFile:
			body, _ := config.Parse(setting.Name, []byte(setting.Text))
			if attributes, _ := body.JustAttributes(); attributes[variable.Name] != nil {
				return (&scope{}).value(attributes[variable.Name].Expr)
			}
		case setting.Name != variable.Name:
		case variable.TakesText:
			return cty.StringVal(setting.Text), nil
		default:
			expression, _ := hclsyntax.ParseExpression([]byte(setting.Text), "var."+setting.Name, hcllib.InitialPos)
			return (&scope{}).value(expression)
		}
	}
	if variable.Default == cty.NilVal {
		return cty.NilVal, fmt.Errorf("var.%s has no value; give init -var or -var-file", variable.Name)
	}
	return variable.Default, nil
}

// noFiles is the disk as a module's source sees it.
type noFiles struct{}

func (noFiles) ReadFile(string) ([]byte, error)         { return nil, fs.ErrPermission }
func (noFiles) Checksum(string, string) ([]byte, error) { return nil, fs.ErrPermission }
func (noFiles) Exists(string) (bool, error)             { return false, fs.ErrPermission }
func (noFiles) Glob(string, string) ([]string, error)   { return nil, fs.ErrPermission }
