package releasedtest

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/plangate/plangate/"

var publicPackages = []string{"engine", "engine/enginetest", "tools", "policy", "reservations", "transcripts"}

func TestReleasedGoNamesRemain(t *testing.T) {
	objects := exportedObjects(t)
	Check(t, "testdata/go.txt", func(released func(string) bool) Facts { return describeGo(objects, released) })
}

// exportedObjects reads the public packages from what the compiler recorded of them.
func exportedObjects(t *testing.T) []types.Object {
	t.Helper()
	list := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}")
	for _, path := range publicPackages {
		list.Args = append(list.Args, module+path)
	}
	list.Stderr = t.Output()
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(files[path])
	})

	var objects []types.Object
	for _, path := range publicPackages {
		pkg, err := compiled.Import(module + path)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				objects = append(objects, pkg.Scope().Lookup(name))
			}
		}
	}
	return objects
}

// goAPI describes Go names as a program outside the module sees them, so that inner types may move and be renamed.
//
// A type is called by its public name: engine.Error, not fault.Error. One that has none is called after
// the first place that shows it, so the type of the field engine.A.B is "<engine.A.B>".
type goAPI struct {
	// released keeps later additions from changing what a type is called.
	released func(name string) bool
	names    map[*types.TypeName]string
	// pending lists the types that have a name and are yet to be described.
	pending []*types.Named
	facts   Facts
}

func describeGo(objects []types.Object, released func(string) bool) Facts {
	api := &goAPI{released: released, names: map[*types.TypeName]string{}, facts: Facts{}}
	objects = slices.DeleteFunc(slices.Clone(objects), func(o types.Object) bool { return !released(publicName(o)) })
	for _, object := range objects {
		_, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if isType && isNamed && isOurs(named) && api.names[named.Obj()] == "" {
			api.name(named, publicName(object))
		}
	}
	for _, object := range objects {
		api.describeObject(object)
	}
	// Describing a type may add more.
	for next := 0; next < len(api.pending); {
		api.describeType(api.pending[next])
		next++
	}
	return api.facts
}

func publicName(object types.Object) string { return object.Pkg().Name() + "." + object.Name() }

func isOurs(named *types.Named) bool {
	pkg := named.Obj().Pkg()
	return pkg != nil && strings.HasPrefix(pkg.Path(), module)
}

func (api *goAPI) name(named *types.Named, name string) {
	api.names[named.Obj()] = name
	api.pending = append(api.pending, named.Origin())
}

func (api *goAPI) describeObject(object types.Object) {
	name := publicName(object)
	spelled := api.spell(object.Type(), name)
	switch object := object.(type) {
	case *types.Const:
		api.facts.Add(name, "const "+spelled+" = "+object.Val().ExactString())
	case *types.Var:
		api.facts.Add(name, "var "+spelled)
	case *types.Func:
		api.facts.Add(name, spelled)
	case *types.TypeName:
		if spelled != name {
			api.facts.Add(name, "type = "+spelled)
		}
	}
}

func (api *goAPI) describeType(named *types.Named) {
	name := api.names[named.Obj()]
	if structure, ok := named.Underlying().(*types.Struct); ok {
		api.facts.Add(name, "type struct")
		if types.Comparable(named) {
			api.facts.Add(name, "comparable")
		}
		api.describeFields(name, structure)
	} else {
		api.facts.Add(name, "type "+api.spell(named.Underlying(), name))
	}

	onValues := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		member := name + "." + method.Obj().Name()
		if !method.Obj().Exported() || !api.released(member) {
			continue
		}
		api.facts.Add(member, "method "+api.spell(method.Type(), member))
		if onValues.Lookup(nil, method.Obj().Name()) != nil {
			api.facts.Add(member, "needs no pointer")
		}
	}
}

func (api *goAPI) describeFields(owner string, structure *types.Struct) {
	for i := range structure.NumFields() {
		field := structure.Field(i)
		member := owner + "." + field.Name()
		if field.Exported() && api.released(member) {
			api.facts.Add(member, "field "+api.spell(field.Type(), member))
			if key, _, _ := strings.Cut(reflect.StructTag(structure.Tag(i)).Get("json"), ","); key != "" {
				api.facts.Add(member, "json "+key)
			}
		}
		// An exported embedded type is described under its own name. The others only lend their fields.
		if inner, ok := structOf(field.Type()); ok && field.Embedded() && !field.Exported() {
			api.describeFields(owner, inner)
		}
	}
}

func structOf(t types.Type) (*types.Struct, bool) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	structure, ok := t.Underlying().(*types.Struct)
	return structure, ok
}

// spell writes a type that is seen at place. It leaves out the names of parameters, which callers do not see.
func (api *goAPI) spell(t types.Type, place string) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return api.spellNamed(t, place)
	case *types.Pointer:
		return "*" + api.spell(t.Elem(), place)
	case *types.Slice:
		return "[]" + api.spell(t.Elem(), place)
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), api.spell(t.Elem(), place))
	case *types.Map:
		return "map[" + api.spell(t.Key(), place+" key") + "]" + api.spell(t.Elem(), place)
	case *types.Chan:
		arrows := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return arrows[t.Dir()] + api.spell(t.Elem(), place)
	case *types.Signature:
		parameters := api.spellTuple(t.Params(), place+" parameter")
		if t.Variadic() {
			parameters += "..."
		}
		return "func(" + parameters + ") (" + api.spellTuple(t.Results(), place+" result") + ")"
	case *types.Interface:
		// All its methods are one fact, since one more would break the types that implement it.
		var methods []string
		for method := range t.Methods() {
			methods = append(methods, method.Name()+" "+api.spell(method.Type(), place+"."+method.Name()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	case *types.Struct:
		api.describeFields(place, t)
		return "struct"
	default:
		return t.String()
	}
}

func (api *goAPI) spellNamed(named *types.Named, place string) string {
	name, _, _ := strings.Cut(named.String(), "[")
	if isOurs(named) {
		if api.names[named.Obj()] == "" {
			api.name(named, "<"+place+">")
		}
		name = api.names[named.Obj()]
	}
	for i := range named.TypeArgs().Len() {
		name += "[" + api.spell(named.TypeArgs().At(i), fmt.Sprint(place, " argument ", i+1)) + "]"
	}
	return name
}

func (api *goAPI) spellTuple(tuple *types.Tuple, place string) string {
	var spelled []string
	for i := range tuple.Len() {
		spelled = append(spelled, api.spell(tuple.At(i).Type(), fmt.Sprint(place, " ", i+1)))
	}
	return strings.Join(spelled, ", ")
}
