package expand

import (
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/constraint"
)

func (in *instance) providerSource(name string) string {
	return in.valueOf(ofSource, name).Static.AsString()
}

// findSource computes providerSource. It has a cell, so that a load asks once for all the module's resources.
func (in *instance) findSource(name string) *term.Term {
	source := observe(in.session, func() string { return in.dir.module.ProviderSource(name) })
	return term.Constant(cty.StringVal(source))
}

// ownProvider returns the module's own configuration of a provider, or nil.
func (in *instance) ownProvider(source, alias string) *config.Provider {
	p := observe(in.session, func() *config.Provider { return in.dir.module.Provider(source, alias) })
	if p != nil && p.IsEmpty && in.parent != nil && (alias == "" || in.passed(source, alias) != nil) {
		return nil // The block only says that the caller has one.
	}
	return p
}

// passed returns the configuration that the caller passes for one of the module's, or nil.
func (in *instance) passed(source, alias string) *config.ProviderRef {
	for inner, outer := range in.call().Providers {
		name, innerAlias, _ := strings.Cut(inner, ".")
		if innerAlias == alias && in.providerSource(name) == source {
			return &outer
		}
	}
	return nil
}

// provider returns the node that a reference to a configuration means. It is "" if that cannot be told.
func (sc *scope) provider(ref config.ProviderRef) addr.Addr {
	in := sc.in
	source := in.providerSource(ref.Name)
	if ref.Key != nil {
		return sc.providerInstance(ref, source)
	}
	found := in.providerNode(source, ref.Alias)
	if !found.IsKnown() {
		return ""
	}
	if !found.IsNull() {
		return addr.Addr(found.AsString())
	}
	if in.ownProvider(source, ref.Alias) != nil {
		sc.refuse(ref.Range, "the provider %s has for_each, so select an instance, as in %[1]s[each.key]", ref)
	} else {
		sc.refuse(ref.Range, "there is no provider configuration %s; declare it, or pass it to this module", ref)
	}
	return ""
}

func (sc *scope) providerInstance(ref config.ProviderRef, source string) addr.Addr {
	in := sc.in
	own := in.ownProvider(source, ref.Alias)
	if own == nil || own.ForEach == nil {
		sc.refuse(ref.Range, "%s takes no key, since no provider block here has that name and for_each", ref)
		return ""
	}
	selected := sc.bind(ref.Key, "")
	e := in.expansionOf(own.Key)
	if sc.isSketch || e.pending || (selected.IsConstant() && !selected.Static.IsKnown()) {
		return ""
	}
	key, isKey := instanceKey(lang.ForEach, selected)
	switch {
	case !isKey:
		sc.refuse(ref.Key.Range(), "the key of a provider must be a string that is no secret and reads no resource")
	case !e.has(key):
		sc.refuse(ref.Key.Range(), "the provider %s has no instance %q", ref, key.Label)
	default:
		return instanceAddr(addr.ProviderNode(in.addr, source, ref.Alias), key)
	}
	return ""
}

// providerNode returns the address of a configuration as a string: null if there is none, and unknown after a mistake.
func (in *instance) providerNode(source, alias string) cty.Value {
	return in.get(cellID{role: ofProvider, key: source, instance: addr.Step{Label: alias}}).value.Static
}

// findProvider computes providerNode. A module without a default configuration of its own has its caller's.
func (in *instance) findProvider(source, alias string) *term.Term {
	found := func(a addr.Addr) *term.Term {
		if a == "" {
			return term.Unknown()
		}
		return term.Constant(cty.StringVal(string(a)))
	}
	none := term.Constant(cty.NullVal(cty.String))
	if own := in.ownProvider(source, alias); own != nil {
		if own.ForEach != nil {
			return none
		}
		return found(addr.ProviderNode(in.addr, source, alias))
	}
	if in.parent == nil {
		if alias != "" {
			return none
		}
		return found(in.yieldImpliedProvider(source))
	}
	if outer := in.passed(source, alias); outer != nil {
		return found(in.callerScope(in.call()).provider(*outer))
	}
	if alias != "" {
		return none
	}
	return term.Constant(in.parent.providerNode(source, ""))
}

// yieldImpliedProvider makes the configuration of a provider that has no block, in which nothing is set.
func (in *instance) yieldImpliedProvider(source string) addr.Addr {
	s := in.session
	if _, installed := s.catalog.providers[source]; !installed {
		return ""
	}
	head := lang.Node{Addr: addr.ProviderNode("", source, ""), Kind: lang.Provider, Source: source}
	s.yield(s.newNode(head, hcl.Range{}, emptyObject{}))
	return head.Addr
}

// emptyObject is the content of an implied provider. The provider itself says what it lacks, once it is used.
type emptyObject struct{}

func (emptyObject) terms() []*term.Term           { return nil }
func (emptyObject) spell(text []byte) []byte      { return text }
func (emptyObject) evaluate(*node, valuer) Result { return Result{Value: noAttributes} }

// visitRequirements checks the pinned versions, and sees to it that records find the providers that have no block.
func (in *instance) visitRequirements(module *config.Module) {
	s := in.session
	if in.parent == nil {
		for source := range s.catalog.providers {
			in.providerNode(source, "")
		}
	}
	for _, required := range module.Required {
		pinned := s.catalog.providers[required.Source].Version
		release, err := version.NewVersion(pinned)
		if required.Versions == "" || err != nil {
			continue
		}
		allowed, _ := constraint.Set{}.With(required.Versions) // Decoding has checked it.
		if !allowed.AllowsPin(release) {
			s.fail(required.Range, "",
				"version %s of %s is pinned, which %q does not allow; run plangate init -upgrade",
				pinned, required.Source, required.Versions)
		}
	}
}

func (in *instance) visitProvider(p *config.Provider) {
	s := in.session
	source := in.providerSource(p.Name)
	switch own := in.ownProvider(source, p.Alias); {
	case own == nil:
		return
	case own != p:
		s.fail(p.Range, "", "%s is configured at %s already, under another name", source, own.Range)
		return
	case !in.mayConfigureProviders(p):
		return
	}
	t := s.typeOf(TypeID{Kind: lang.Provider, Source: source}, &p.Range, "")
	if t == nil {
		return
	}
	repetition := config.Repetition{ForEach: p.ForEach}
	e := in.expansionOf(p.Key)
	if e.from != nil && !e.from.IsConstant() {
		s.fail(p.ForEach.Range(), "", "the for_each of a provider may use only variables and locals")
	}
	block := addr.ProviderNode(in.addr, source, p.Alias)
	if e.pending || len(e.keys) == 0 {
		if content := in.sketchOf(repetition).bindObject(p.Body, t.Block, &p.Header); content != nil {
			s.current.problems = append(s.current.problems, content.mistakes(block)...)
		}
		return
	}
	for _, key := range e.keys {
		content := in.scopeOf(p.Key, repetition, key).bindObject(p.Body, t.Block, &p.Header)
		if content == nil {
			return
		}
		head := lang.Node{Addr: instanceAddr(block, key), Kind: lang.Provider, Source: source}
		head.Attributes = content.attributes()
		s.yield(s.newNode(head, p.Range, content, term.Uses{Files: p.Files}))
	}
}

// mayConfigureProviders refuses a provider block in a module that can lose an instance, since the block
// would go with it and leave nothing to delete its objects with.
func (in *instance) mayConfigureProviders(p *config.Provider) bool {
	for above := in; above.parent != nil; above = above.parent {
		if call := above.call(); call.Repetition != (config.Repetition{}) || len(call.DependsOn) > 0 {
			in.session.fail(call.Range, above.path, "a module that configures a provider itself (%s:%d) cannot be "+
				"called with count, for_each, enabled or depends_on", p.Range.Filename, p.Range.Start.Line)
			return false
		}
	}
	return true
}
