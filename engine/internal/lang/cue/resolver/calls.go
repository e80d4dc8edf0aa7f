package resolver

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// validators are the builtins that constrain a struct or list and add nothing to it.
var validators = map[string]int{
	"matchN": 2, "matchIf": 3, "struct.MinFields": 1, "struct.MaxFields": 1,
	"list.MinItems": 1, "list.MaxItems": 1, "list.UniqueItems": 0, "list.MatchN": 2,
}

// callee returns the name of a builtin, such as len or list.Range.
func (r *resolver) callee(call *ast.CallExpr, env *frame) string {
	switch fun := call.Fun.(type) {
	case *ast.Ident:
		if fun.Node == nil && !env.pkg.declares(fun.Name) {
			return fun.Name
		}
	case *ast.SelectorExpr:
		if ident, ok := fun.X.(*ast.Ident); ok {
			if spec, ok := ident.Node.(*ast.ImportSpec); ok {
				name, _, _ := ast.LabelName(fun.Sel)
				return importPath(spec) + "." + name
			}
		}
	}
	return ""
}

// givesData reports whether a builtin's result is mere data: no default, hidden field or constraint.
func givesData(name string) bool {
	return name == "list.Range" || name == "list.SortStrings" ||
		slices.ContainsFunc([]string{"encoding/", "strings.", "regexp."}, func(p string) bool { return strings.HasPrefix(name, p) })
}

func (r *resolver) addCall(v *vertex, c conjunct, call *ast.CallExpr) {
	name := r.callee(call, c.env)
	v.checked = true
	if count, ok := validators[name]; ok && count == len(call.Args) {
		if v.validators = append(v.validators, c); c.embedded {
			v.addFences(c, true)
		}
		return
	}
	if name == "close" && len(call.Args) == 1 {
		r.add(v, v.enclose(c.sub(call.Args[0])))
		return
	}
	if rearrangers[name] == 0 && !givesData(name) {
		v.addAtom(c, valueWeight)
		return
	}
	v.computed = true
	v.write(c, valueWeight)
	r.schedule(v, c, &task{heads: anyHead}, func(c conjunct, _ *task) {
		if rearrangers[name] > 0 && r.rearrange(v, c, name, call) || givesData(name) && r.fold(v, c) {
			return
		}
		v.addAtom(c, 0)
	})
}

// fold replaces a call that reads no node by its result, so that each part of a
// large result is a value of its own, with a fingerprint of its own.
func (r *resolver) fold(v *vertex, c conjunct) bool {
	t := r.declared(r.valueOf(c.expr, c.env))
	if t.has(dynamic) {
		return false
	}
	result := r.evaluate(t)
	if result.Kind != outline.List && result.Kind != outline.Struct {
		return false
	}
	c.env = c.env.with(t.allTrail())
	r.add(v, c.sub(syntax(result)))
	return true
}
