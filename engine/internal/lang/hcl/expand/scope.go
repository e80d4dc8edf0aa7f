package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// scope is where the expressions of one instance of one block are bound.
type scope struct {
	in *instance
	// isSketch says that the block has no instance. Its references are checked, and all are unknown.
	isSketch bool
	// keys says which of count and each are defined. They have the key, and each.value is the value.
	keys  lang.Repetition
	key   addr.Step
	value *term.Term

	// owner is the key of a resource that may not refer to itself, or of the variable that self stands for.
	owner string
	self  *term.Term
	// check names the check block that the expressions are in.
	check string
	// named collects the keys of the managed resources that they name.
	named []string
}

func (in *instance) scope() *scope { return &scope{in: in, isSketch: in.id.isSketch} }

// scopeOf returns the scope of one instance of a block. One with enabled has a value too, for its uses.
func (in *instance) scopeOf(key string, repetition config.Repetition, instance addr.Step) *scope {
	sc := &scope{in: in, keys: repetition.Keys(), key: instance}
	if repetition != (config.Repetition{}) {
		sc.value = in.get(cellID{role: ofEach, key: key, instance: instance}).value
	}
	return sc
}

func (in *instance) sketchOf(repetition config.Repetition) *scope {
	return &scope{in: in, isSketch: true, keys: repetition.Keys()}
}

// origin returns what the instance comes after because of what made it.
func (sc *scope) origin() term.Uses {
	if sc.value == nil {
		return term.Uses{}
	}
	return sc.value.AsWhole().Order()
}

// bind reports the mistakes of an expression as those of the node or block at a.
func (sc *scope) bind(e *term.Expr, a addr.Addr) *term.Term {
	t := term.Bind(e, sc)
	if sc.in.session.report(t.Mistakes, a, e.Range()) {
		return term.Unknown()
	}
	return t
}

// refuse reports a reference that means nothing, which is the same mistake in every instance.
func (sc *scope) refuse(at hcl.Range, format string, args ...any) (*term.Term, []term.Step) {
	sc.in.session.fail(at, "", format, args...)
	return term.Unknown(), nil
}

// Resolve implements term.Scope.
func (sc *scope) Resolve(ref term.Reference) (*term.Term, []term.Step) {
	if ref.Root == "self" {
		if sc.self == nil || strings.HasPrefix(sc.owner, "variable.") {
			return sc.refuse(ref.Range, `invalid reference: "self" can be used only in a postcondition`)
		}
		return sc.self, ref.Steps
	}
	if len(ref.Steps) == 0 || ref.Steps[0].Key != nil {
		return sc.refuse(ref.Range, "invalid reference: %q must be followed by a dot and a name; "+
			"if it is meant as text, put it in quotes", ref.Root)
	}
	name, rest := ref.Steps[0].Name, ref.Steps[1:]
	switch ref.Root {
	case "var":
		return sc.namedValue("variable", name, rest, ref.Range)
	case "local":
		return sc.namedValue("local", name, rest, ref.Range)
	case "module":
		return sc.moduleCall(name, rest, ref.Range)
	case "each", "count":
		return sc.repetition(ref.Root+"."+name, rest, ref.Range)
	case "path", "terraform", "tofu":
		return sc.surroundings(ref.Root+"."+name, rest, ref.Range)
	}
	key, rest, isComplete := resourceKey(ref)
	if !isComplete {
		return sc.refuse(ref.Range, "invalid reference: write %s.TYPE.NAME", ref.Root)
	}
	return sc.resource(key, rest, ref.Range)
}

// resourceKey returns the key of the resource that a reference starts with, and the steps after it.
func resourceKey(ref term.Reference) (key string, rest []term.Step, isComplete bool) {
	key = "resource." + ref.Root
	names := 1
	if ref.Root == "data" || ref.Root == "ephemeral" || ref.Root == "resource" {
		key = ref.Root
		names = 2
	}
	if len(ref.Steps) < names {
		return "", nil, false
	}
	for _, step := range ref.Steps[:names] {
		if step.Key != nil {
			return "", nil, false
		}
		key += "." + step.Name
	}
	return key, ref.Steps[names:], true
}

func (sc *scope) undeclared(key string, at hcl.Range) (*term.Term, []term.Step) {
	blockType, name, _ := strings.Cut(key, ".")
	hint := lang.DidYouMean(name, sc.in.module().Names(blockType+"."))
	return sc.refuse(at, "%s is not declared in this module%s", spellKey(key), hint)
}

func (sc *scope) namedValue(kind, name string, rest []term.Step, at hcl.Range) (*term.Term, []term.Step) {
	key := kind + "." + name
	switch {
	case !sc.in.declares(key):
		return sc.undeclared(key, at)
	case sc.isSketch:
		return term.Unknown(), nil
	case key == sc.owner:
		return sc.self, rest
	}
	return sc.in.valueOf(ofBlock, key), rest
}

func (sc *scope) repetition(name string, rest []term.Step, at hcl.Range) (*term.Term, []term.Step) {
	switch {
	case name != "count.index" && name != "each.key" && name != "each.value":
		return sc.refuse(at, "there is no %s; there are count.index, each.key and each.value", name)
	case name == "count.index" && sc.keys != lang.Count:
		return sc.refuse(at, "count.index can be used only in a block that has count")
	case name != "count.index" && sc.keys != lang.ForEach:
		return sc.refuse(at, "%s can be used only in a block that has for_each", name)
	case sc.isSketch:
		return term.Unknown(), nil
	case name == "each.value":
		return sc.value, rest
	case sc.key.IsIndex:
		return term.Constant(cty.NumberIntVal(int64(sc.key.Index))), rest
	}
	return term.Constant(cty.StringVal(sc.key.Label)), rest
}

func (sc *scope) surroundings(name string, rest []term.Step, at hcl.Range) (*term.Term, []term.Step) {
	var text string
	builtIns := &sc.in.session.builtIns
	switch name {
	case "path.module":
		text = sc.in.dir.path
	case "path.root":
		text = "."
	case "path.cwd":
		text = builtIns.cwd
	case "terraform.workspace", "tofu.workspace":
		text = builtIns.workspace
	case "terraform.applying", "tofu.applying":
		return term.Applying(), rest
	default:
		return sc.refuse(at, "there is no %s; there are path.module, path.root, path.cwd, "+
			"terraform.workspace and terraform.applying", name)
	}
	if sc.isSketch {
		return term.Unknown(), nil
	}
	return term.Constant(cty.StringVal(text)), rest
}

// resourceFacts is all that a reference needs to know of a resource's block, so that most edits leave it alone.
type resourceFacts struct {
	declared, repeated bool
	keys               lang.Repetition
	id                 TypeID
	provider, check    string
}

func (in *instance) factsOf(key string) resourceFacts {
	facts := observeTopic(in.session, topic{in.dir, key}, func() resourceFacts {
		r, declared := in.dir.module.Get(key).(*config.Resource)
		if !declared {
			return resourceFacts{}
		}
		return resourceFacts{
			declared: true,
			repeated: r.Repetition != config.Repetition{},
			keys:     r.Keys(),
			id:       TypeID{Kind: r.Kind, Name: r.Type},
			provider: r.Provider.Name,
			check:    r.Check,
		}
	})
	if facts.declared {
		facts.id.Source = in.providerSource(facts.provider)
	}
	return facts
}

func (sc *scope) resource(key string, rest []term.Step, at hcl.Range) (*term.Term, []term.Step) {
	facts := sc.in.factsOf(key)
	name := spellKey(key)
	switch {
	case !facts.declared:
		return sc.undeclared(key, at)
	case key == sc.owner:
		return sc.refuse(at, "%s may not refer to itself", name)
	case facts.check != "" && facts.check != sc.check:
		return sc.refuse(at, "%s can be read only within check.%s", name, facts.check)
	case facts.keys != lang.Single && len(rest) > 0 && rest[0].Key == nil:
		return sc.refuse(at, `%s has count or for_each, so select an instance first, as with [0] or ["a"]`, name)
	case facts.keys == lang.Single && len(rest) > 0 && rest[0].Key != nil && !rest[0].IsComputed:
		return sc.refuse(at, "%s has neither count nor for_each, so it takes no key", name)
	}
	t := sc.in.session.typeOf(facts.id, nil, "")
	if t == nil {
		return term.Unknown(), nil
	}
	within := rest
	if facts.keys != lang.Single && len(rest) > 0 {
		within = rest[1:]
	}
	// As in OpenTofu, no try() excuses an attribute that the type lacks.
	attributes := t.Block.ImpliedType().AttributeTypes()
	if len(within) > 0 && within[0].Key == nil && isPlainPath(rest[:len(rest)-len(within)]) {
		if _, has := attributes[within[0].Name]; !has {
			hint := lang.DidYouMean(within[0].Name, slices.Collect(maps.Keys(attributes)))
			return sc.refuse(within[0].Range, "%s has no attribute %s%s", name, within[0].Name, hint)
		}
	}
	if facts.id.Kind == lang.Resource {
		sc.named = append(sc.named, key)
	}
	switch {
	case sc.isSketch:
		return term.Unknown(), nil
	case facts.repeated:
		return sc.in.valueOf(ofWhole, key), rest
	}
	return term.Node(sc.in.addr.Name(name), t.standIn), rest
}

// isPlainPath reports whether each key among some steps is written as a literal.
func isPlainPath(steps []term.Step) bool {
	return !slices.ContainsFunc(steps, func(step term.Step) bool { return step.IsComputed })
}

// Functions implements term.Scope.
func (sc *scope) Functions() map[string]function.Function { return sc.in.session.builtIns.static }

// WatchFiles implements term.Scope.
func (sc *scope) WatchFiles(evaluate func()) term.FilesRead {
	s := sc.in.session
	observe(s, s.source.version)
	return s.source.watch(evaluate)
}

// ProviderFunction implements term.Scope.
func (sc *scope) ProviderFunction(name string, at hcl.Range) (function.Function, string) {
	s := sc.in.session
	parts := strings.Split(name, "::")
	if len(parts) != 3 && len(parts) != 4 {
		s.fail(at, "", "invalid function name: write provider::PROVIDER::FUNCTION")
		return unavailable, ""
	}
	isRequired := observe(s, func() bool { return sc.in.dir.module.Required[parts[1]] != nil })
	source := sc.in.providerSource(parts[1])
	if !isRequired && source != addr.TerraformProvider {
		s.fail(at, "", "to call %s, list %s in the module's required_providers", name, parts[1])
		return unavailable, ""
	}
	t := s.typeOf(TypeID{lang.Call, source, parts[len(parts)-1]}, &at, "")
	if t == nil {
		return unavailable, ""
	}
	return *t.function, source + " " + s.catalog.providers[source].Version
}
