package expand

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// findDirectory returns the path of the module that a block calls, or an unknown.
func (in *instance) findDirectory(call *config.Call) *term.Term {
	s := in.session
	source, hasSource := in.staticText(call.Source, "source")
	version, hasVersion := in.staticText(call.Version, "version")
	if !hasSource || !hasVersion {
		return term.Unknown()
	}
	key := call.Name
	for above := in; above.parent != nil; above = above.parent {
		key = strings.TrimPrefix(above.id.call, "module.") + "." + key
	}
	find := func() (string, error) { return s.source.view.ModuleDir(key, in.dir.path, source, version) }
	path, err := find()
	if err != nil {
		s.fail(call.Source.Range(), "", "%v", err)
		s.distrust()
		return term.Unknown()
	}
	s.checkEachLoad(func() bool {
		now, err := find()
		return now == path && err == nil
	})
	for above := in; above != nil; above = above.parent {
		if above.dir.path == path {
			s.fail(call.Source.Range(), "", "module %q calls the directory %s, which it is in: that would never end",
				call.Name, path)
			return term.Unknown()
		}
	}
	return term.Constant(cty.StringVal(path))
}

// staticText returns the source or the version of a call. An argument that is not set is "".
func (in *instance) staticText(e *term.Expr, name string) (text string, isKnown bool) {
	if e == nil {
		return "", true
	}
	t := in.scope().bind(e, in.addr)
	v := t.Static
	switch {
	case t.IsConstant() && !v.IsKnown():
		return "", false
	case !t.IsConstant() || v.IsMarked():
		in.session.fail(e.Range(), in.addr, "a module's %s may read no resource and no secret", name)
		return "", false
	case v.IsNull() && name == "version":
		return "", true
	case v.IsNull() || v.Type() != cty.String:
		in.session.fail(e.Range(), in.addr, "a module's %s must be a string", name)
		return "", false
	}
	return v.AsString(), true
}

// directoryOf returns nil if the module of a call is not found.
func (in *instance) directoryOf(key string) *directory {
	path := in.valueOf(ofDirectory, key).Static
	if !path.IsKnown() {
		return nil
	}
	return in.session.source.directory(path.AsString(), &in.session.work)
}

// readableDirectoryOf also returns nil if the module has mistakes that leave its declarations in doubt.
func (in *instance) readableDirectoryOf(key string) *directory {
	dir := in.directoryOf(key)
	if dir == nil || observe(in.session, func() bool { return dir.module.Problems.HasErrors() }) {
		return nil
	}
	return dir
}

func (in *instance) visitCall(call *config.Call) {
	in.declareBlock(&call.Header, lang.Block{Repetition: call.Keys()})
	in.expansionOf(call.Key) // Its mistakes are reported even if the module is not found.
	in.sketchOf(call.Repetition).dependsOn(call.DependsOn)
	dir := in.directoryOf(call.Key)
	if dir == nil {
		return
	}
	in.checkCall(call, observe(in.session, func() *config.Module { return dir.module }))
	for _, child := range in.childrenOf(call.Key, dir) {
		child.get(cellID{role: ofContents})
	}
}

// childrenOf returns the instances of a module call, or its sketch if it has none.
func (in *instance) childrenOf(key string, dir *directory) []*instance {
	e := in.expansionOf(key)
	if e.pending || len(e.keys) == 0 {
		return []*instance{in.child(childID{call: key, dir: dir, isSketch: true})}
	}
	children := make([]*instance, len(e.keys))
	for i, instanceKey := range e.keys {
		children[i] = in.child(childID{call: key, dir: dir, key: instanceKey})
	}
	return children
}

// checkCall compares a module block with what its module takes.
func (in *instance) checkCall(call *config.Call, module *config.Module) {
	s := in.session
	a := in.path.Name(call.Key)
	for name, argument := range call.Arguments {
		if module.Get("variable."+name) == nil {
			hint := lang.DidYouMean(name, module.Names("variable."))
			s.fail(argument.Range, a, "the module has no variable %s%s", name, hint)
		}
	}
	for _, declaration := range module.Named {
		v, isVariable := declaration.(*config.Variable)
		if isVariable && v.Default == cty.NilVal && call.Arguments[v.Name] == nil {
			s.fail(call.Range, a, "the argument %q is required", v.Name)
		}
	}
	in.checkPassedProviders(call, module)
}

// callerScope returns the scope in which the arguments of a module instance are written.
func (in *instance) callerScope(call *config.Call) *scope {
	if in.id.isSketch {
		return in.parent.sketchOf(call.Repetition)
	}
	return in.parent.scopeOf(call.Key, call.Repetition, in.id.key)
}

// after returns a term that comes after what made a module instance and those above it, and after their depends_on.
func (in *instance) after() *term.Term {
	if in.parent == nil {
		return ordering()
	}
	origin := in.callerScope(in.call()).origin()
	dependsOn := in.parent.scope().dependsOn(in.call().DependsOn)
	return ordering(in.parent.valueOf(ofAfter, "").Uses, dependsOn, origin)
}

// moduleCall resolves a reference to a module. One to a single output needs no other, so two modules may
// each read an output of the other.
func (sc *scope) moduleCall(name string, rest []term.Step, at hcl.Range) (*term.Term, []term.Step) {
	in := sc.in
	key := "module." + name
	if !in.declares(key) {
		return sc.undeclared(key, at)
	}
	dir := in.readableDirectoryOf(key)
	if dir == nil {
		return term.Unknown(), nil
	}
	keys := observeTopic(in.session, topic{in.dir, key}, func() lang.Repetition {
		if call, declared := in.dir.module.Get(key).(*config.Call); declared {
			return call.Keys()
		}
		return lang.Single
	})
	if sc.isSketch {
		return term.Unknown(), nil
	}
	e := in.expansionOf(key)
	instance, within, isOne := addr.Step{}, rest, true
	if keys != lang.Single {
		isOne = false
		if len(rest) > 0 {
			instance, isOne = instanceKey(keys, rest[0].Key)
			within = rest[1:]
		}
	}
	if isOne && e.has(instance) && len(within) > 0 && within[0].Key == nil {
		child := in.child(childID{call: key, dir: dir, key: instance})
		if output := "output." + within[0].Name; child.declares(output) {
			value := child.valueOf(ofBlock, output)
			if keys != lang.Single {
				value = value.With(rest[0].Key.Uses)
			}
			return value, within[1:]
		}
	}
	return in.valueOf(ofWhole, key), rest
}

func (e *expansion) has(key addr.Step) bool {
	_, found := slices.BinarySearchFunc(e.keys, key, func(a, b addr.Step) int {
		if a.IsIndex {
			return a.Index - b.Index
		}
		return strings.Compare(a.Label, b.Label)
	})
	return found && !e.pending
}

// wholeCall returns the outputs of all the instances of a module call.
func (in *instance) wholeCall(call *config.Call) *term.Term {
	dir := in.readableDirectoryOf(call.Key)
	if dir == nil {
		return term.Unknown()
	}
	names := observe(in.session, func() *config.Module { return dir.module }).Names("output.")
	block := in.addr.Name(call.Key)
	origin := term.Origin{Addr: block.Part("members"), Range: call.Range}
	return in.expansionOf(call.Key).together(origin, func(key addr.Step) *term.Term {
		child := in.child(childID{call: call.Key, dir: dir, key: key})
		outputs := make([]*term.Term, len(names))
		for i, name := range names {
			outputs[i] = child.valueOf(ofBlock, "output."+name)
		}
		own := term.Origin{Addr: child.addr.Part("outputs"), Range: call.Range}
		return term.Instances(term.Object(names, outputs), own)
	})
}

// membersOfCall returns what comes after all that the instances of a module declare, and all that they are given.
func (in *instance) membersOfCall(call *config.Call, e *expansion) []term.Uses {
	members := []term.Uses{in.scope().dependsOn(call.DependsOn)}
	dir := in.readableDirectoryOf(call.Key)
	if dir == nil {
		return members
	}
	for _, key := range e.keys {
		child := in.child(childID{call: call.Key, dir: dir, key: key})
		for _, declaration := range child.module().Named {
			switch declaration := declaration.(type) {
			case *config.Resource:
				if declaration.Check == "" {
					members = append(members, child.orderOf(declaration.Key))
				}
			case *config.Call:
				members = append(members, child.valueOf(ofOrder, declaration.Key).Uses)
			case *config.Variable:
				members = append(members, child.valueOf(ofBlock, declaration.Key).AsWhole().Order())
			}
		}
	}
	return members
}

// checkPassedProviders compares the providers argument of a call with what the module declares.
func (in *instance) checkPassedProviders(call *config.Call, module *config.Module) {
	s := in.session
	a := in.path.Name(call.Key)
	for _, inner := range slices.Sorted(maps.Keys(call.Providers)) {
		outer := call.Providers[inner]
		name, alias, _ := strings.Cut(inner, ".")
		want, have := module.ProviderSource(name), in.providerSource(outer.Name)
		if own := module.Provider(want, alias); own != nil && !own.IsEmpty {
			s.fail(outer.Range, a, "the module configures the provider %s itself, so none can be passed for it", inner)
		} else if want != have {
			s.fail(outer.Range, a, "%s is the provider %s in the module, and %s is %s here", inner, want, outer, have)
		}
		in.sketchOf(call.Repetition).provider(outer)
	}
	for _, required := range module.Required {
		for _, alias := range required.Aliases {
			if _, passed := call.Providers[required.Name+"."+alias]; !passed {
				s.fail(call.Range, a, "the module needs the configuration %s.%s; pass one in providers",
					required.Name, alias)
			}
		}
	}
}
