package expand

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

func (in *instance) typeOf(r *config.Resource, at *hcl.Range) (*providedType, string) {
	source := in.providerSource(r.Provider.Name)
	return in.session.typeOf(TypeID{r.Kind, source, r.Type}, at, r.Address(in.path)), source
}

func (in *instance) visitResource(r *config.Resource) {
	if r.Kind == lang.Resource {
		protected := r.Lifecycle.PreventDestroy != nil && *r.Lifecycle.PreventDestroy
		in.declareBlock(&r.Header, lang.Block{Repetition: r.Keys(), PreventDestroy: protected, Keep: r.Lifecycle.Keep})
	}
	if r.Repetition == (config.Repetition{}) && !in.id.isSketch {
		in.makeInstance(r, addr.Step{})
		return
	}
	e := in.expansionOf(r.Key)
	if t, _ := in.typeOf(r, &r.Range); t == nil {
		return
	}
	if e.pending || len(e.keys) == 0 {
		in.makeResource(r, in.sketchOf(r.Repetition))
		return
	}
	for _, key := range e.keys {
		in.get(cellID{role: ofInstance, key: r.Key, instance: key})
	}
}

func (in *instance) makeInstance(r *config.Resource, key addr.Step) {
	s := in.session
	// Nodes that are about to be dropped count too, so this is only the bound on runaway loops.
	if s.graph.resources > 2*s.maxNodes {
		s.overflow()
		return
	}
	in.makeResource(r, in.scopeOf(r.Key, r.Repetition, key))
}

// makeResource yields the nodes of one instance. In a sketch it only looks for mistakes.
func (in *instance) makeResource(r *config.Resource, sc *scope) {
	s := in.session
	t, source := in.typeOf(r, &r.Range)
	if t == nil {
		return
	}
	a := instanceAddr(r.Address(in.addr), sc.key)
	sc.owner = r.Key
	sc.check = r.Check
	head := lang.Node{Addr: a, Kind: r.Kind, Type: r.Type, Source: source, Warns: r.Check != ""}
	head.Instance = sc.provider(r.Provider)
	content := sc.bindObject(r.Body, t.Block, &r.Header)
	if content == nil {
		return
	}
	head.Attributes = content.attributes()
	order := []term.Uses{{Files: r.Files}, sc.origin(), sc.dependsOn(r.DependsOn)}
	if r.Kind == lang.Resource {
		head.Lifecycle = r.Lifecycle
		head.Lifecycle.IgnoreChanges = s.ignoredPaths(r, t.Block, r.Address(in.path))
		order = append(order, sc.triggers(r, &head.Lifecycle))
	}
	before, holds := sc.assert(lang.Node{Addr: a.Part("precondition")}, r.Preconditions)
	if !holds {
		return // What the precondition guards against is no further mistake.
	}
	order = append(order, before, sc.postconditions(r, a, t))
	if sc.isSketch {
		s.current.problems = append(s.current.problems, content.mistakes(a)...)
		return
	}
	if r.Kind == lang.Resource {
		content.importing = observeTopic(s, importOf(a), func() *importing { return s.imports[a] })
		content.importing.check(s, head, t)
	} else {
		awaited := sc.awaitedBy(r)
		head.Awaits = awaited.After
		order = append(order, awaited)
	}
	if in.parent != nil {
		order = append(order, in.valueOf(ofAfter, "").Uses)
	}
	s.yield(s.newNode(head, r.Range, content, order...))
}

// orderOf returns what comes after every instance of a resource.
func (in *instance) orderOf(key string) term.Uses {
	if !in.factsOf(key).repeated {
		return afterNodes(in.addr.Name(spellKey(key)))
	}
	return in.valueOf(ofOrder, key).Uses
}

// dependsOn returns what a depends_on names.
func (sc *scope) dependsOn(references []*term.Expr) term.Uses {
	var order []term.Uses
	for _, e := range references {
		ref, _ := term.ReferenceOf(e, sc)
		// A sketch checks the reference without needing its value.
		checking := *sc
		checking.isSketch = true
		reported := len(sc.in.session.current.problems)
		checking.Resolve(ref)
		if len(sc.in.session.current.problems) == reported {
			order = append(order, sc.dependency(e, ref))
		}
	}
	return term.Join(order...)
}

func (sc *scope) dependency(e *term.Expr, ref term.Reference) term.Uses {
	key, rest, _ := resourceKey(ref)
	isResource := sc.in.factsOf(key).declared
	if len(rest) > 0 && rest[0].Key != nil {
		rest = rest[1:]
	}
	switch {
	case isResource && len(rest) > 0:
		sc.refuse(e.Range(), "depends_on must name a whole resource or module, and not an attribute")
		return term.Uses{}
	case sc.isSketch:
		return term.Uses{}
	case isResource:
		return sc.in.orderOf(key)
	case ref.Root == "module":
		return sc.in.valueOf(ofOrder, "module."+ref.Steps[0].Name).Uses
	}
	return sc.bind(e, "").AsWhole().Order()
}

// whole returns the value of all the instances of a resource or module call.
func (in *instance) whole(declaration config.Declaration, c *cell) *term.Term {
	r, isResource := declaration.(*config.Resource)
	if !isResource {
		return in.wholeCall(declaration.(*config.Call))
	}
	e := in.expansionOf(r.Key)
	t, _ := in.typeOf(r, nil)
	earlier := c.made
	c.made = nil
	if t == nil {
		return term.Unknown()
	}
	// With the same keys, readers need not be bound again.
	if !e.pending {
		c.made = &madeFrom{t: t, repetition: e.repetition, keys: e.keys, at: positionOf(r.Range)}
	}
	if c.made.equal(earlier) {
		return c.value
	}
	block := r.Address(in.addr)
	origin := term.Origin{Addr: block.Part("members"), Whole: block, Range: r.Range}
	return e.together(origin, func(key addr.Step) *term.Term { return term.Node(instanceAddr(block, key), t.standIn) })
}

// madeFrom is all that the value of a resource's instances depends on.
type madeFrom struct {
	t          *providedType
	repetition lang.Repetition
	keys       []addr.Step
	at         fault.Position
}

func (m *madeFrom) equal(other *madeFrom) bool {
	return m != nil && other != nil && m.t == other.t && m.repetition == other.repetition && m.at == other.at &&
		slices.Equal(m.keys, other.keys)
}

// order yields the node that depends on all of a resource or module call, and returns a term that comes after it.
func (in *instance) order(declaration config.Declaration) *term.Term {
	header := declaration.Head()
	block := in.addr.Name(spellKey(header.Key))
	e := in.expansionOf(header.Key)
	var members []term.Uses
	if len(e.keys) == 0 {
		members = append(members, e.order())
	}
	if call, isCall := declaration.(*config.Call); isCall {
		members = append(members, in.membersOfCall(call, e)...)
	} else {
		instances := make([]addr.Addr, len(e.keys))
		for i, key := range e.keys {
			instances[i] = instanceAddr(block, key)
		}
		members = append(members, afterNodes(instances...))
	}
	s := in.session
	head := lang.Node{Addr: block.Part("all"), Kind: lang.Value, Whole: block}
	s.yield(s.newNode(head, header.Range, computedValue{term.Constant(cty.NullVal(cty.Bool))}, members...))
	return ordering(afterNodes(head.Addr))
}

func (s *Session) ignoredPaths(r *config.Resource, block *schema.Block, a addr.Addr) []addr.Addr {
	var paths []addr.Addr
	for _, traversal := range r.IgnoreChanges {
		attributes := block.ImpliedType().AttributeTypes()
		name := traversal.RootName()
		if _, has := attributes[name]; !has {
			hint := lang.DidYouMean(name, slices.Collect(maps.Keys(attributes)))
			s.fail(traversal.SourceRange(), a, "ignore_changes: there is no attribute %s%s", name, hint)
			continue
		}
		var path addr.Addr
		for _, step := range traversal {
			path = appendKey(path, term.KeyOf(step))
		}
		paths = append(paths, path)
	}
	return paths
}

// appendKey spells one more step of a path within a resource, as lang.Lifecycle has them.
func appendKey(path addr.Addr, key cty.Value) addr.Addr {
	step, _ := config.KeyStep(key)
	if step.IsIndex {
		return path.Index(step.Index)
	}
	return path.Field(step.Label)
}

// triggers fills in replace_triggered_by, and returns what that makes the resource come after.
func (sc *scope) triggers(r *config.Resource, lifecycle *lang.Lifecycle) term.Uses {
	var order []term.Uses
	for _, e := range r.Triggers {
		ref, isReference := term.ReferenceOf(e, sc)
		key, rest, isComplete := resourceKey(ref)
		facts := sc.in.factsOf(key)
		if !isReference || !isComplete || facts.id.Kind != lang.Resource {
			sc.refuse(e.Range(), "replace_triggered_by takes only managed resources and their attributes")
			continue
		}
		reported := len(sc.in.session.current.problems)
		sc.bind(e, r.Address(sc.in.addr))
		if sc.isSketch || len(sc.in.session.current.problems) > reported {
			continue
		}
		trigger := lang.Trigger{Addr: sc.in.addr.Name(spellKey(key))}
		if facts.keys != lang.Single && len(rest) > 0 && !sc.in.expansionOf(key).pending {
			instance, isKey := instanceKey(facts.keys, rest[0].Key)
			if !isKey {
				sc.refuse(rest[0].Range, "a key in replace_triggered_by must be known before anything is planned")
				continue
			}
			trigger.Addr = instanceAddr(trigger.Addr, instance)
			rest = rest[1:]
			order = append(order, afterNodes(trigger.Addr))
		} else {
			order = append(order, sc.in.orderOf(key))
		}
		for _, step := range rest {
			if step.Key == nil {
				trigger.Path = trigger.Path.Field(step.Name)
			} else {
				trigger.Path = appendKey(trigger.Path, step.Key.Static)
			}
		}
		lifecycle.ReplaceTriggeredBy = append(lifecycle.ReplaceTriggeredBy, trigger)
	}
	return term.Join(order...)
}

// instanceKey returns the key that a term selects among the instances of a block, if that is a plain constant.
func instanceKey(keys lang.Repetition, key *term.Term) (addr.Step, bool) {
	if key == nil || !key.IsConstant() || key.Mistakes != nil {
		return addr.Step{}, false
	}
	want := cty.String
	if keys == lang.Count {
		want = cty.Number
	}
	v, err := convert.Convert(key.Static, want)
	if err != nil {
		return addr.Step{}, false
	}
	return config.KeyStep(v)
}
