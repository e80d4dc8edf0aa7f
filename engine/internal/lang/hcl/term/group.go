package term

import (
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
)

// Tuple returns the term of a tuple.
func Tuple(members []*Term) *Term { return (&group{members: members}).term() }

// Object returns the term of an object. The names are sorted, and each has its member at the same index.
func Object(names []string, members []*Term) *Term {
	return (&group{isObject: true, names: names, members: members}).term()
}

// group is a tuple or an object of terms, such as the instances of a resource.
type group struct {
	isObject bool
	names    []string
	members  []*Term
	// wholes holds each member as a reader of the whole group sees it.
	wholes []*Term
	// narrowed caches onlyAttribute.
	narrowed map[string]*Term
}

func (g *group) term() *Term {
	g.wholes = make([]*Term, len(g.members))
	for i, member := range g.members {
		g.wholes[i] = member.AsWhole()
	}
	static, mistakes := g.evaluate(nil)
	return computed(g, usesOf(g.wholes), static, mistakes)
}

func (g *group) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	elements := make([]cty.Value, len(g.wholes))
	for i, member := range g.wholes {
		var mistakes hcl.Diagnostics
		elements[i], mistakes = run.evaluate(member)
		if mistakes.HasErrors() {
			return cty.DynamicVal, mistakes
		}
	}
	if !g.isObject {
		return cty.TupleVal(elements), nil
	}
	attributes := make(map[string]cty.Value, len(elements))
	for i, name := range g.names {
		attributes[name] = elements[i]
	}
	return cty.ObjectVal(attributes), nil
}

func (g *group) spell(text []byte) []byte {
	text = binary.AppendUvarint(spell(text, "group"), uint64(len(g.names)))
	for _, name := range g.names {
		text = packed.AppendText(text, name)
	}
	return spell(text, strconv.FormatBool(g.isObject), g.wholes...)
}

func (g *group) part(_ *Term, key string, _ cty.Value) *Term {
	if g.isObject {
		if i, found := slices.BinarySearch(g.names, key); found {
			return g.members[i]
		}
		return nil
	}
	if i, err := strconv.Atoi(key); err == nil && i < len(g.members) {
		return g.members[i]
	}
	return nil
}

// onlyAttribute returns what a splat of one attribute needs of t: for x[*].id, a tuple of objects with only an id.
// It returns t itself if there is no name, or no way to narrow it.
func (t *Term) onlyAttribute(name string) *Term {
	if o, isOrdered := t.op.(*ordered); isOrdered && name != "" {
		return o.inner.onlyAttribute(name).With(o.order)
	}
	g, isGroup := t.op.(*group)
	if name == "" || !isGroup || g.isObject {
		return t
	}
	if g.narrowed == nil {
		g.narrowed = map[string]*Term{}
	}
	if g.narrowed[name] != nil {
		return g.narrowed[name]
	}
	members := make([]*Term, len(g.members))
	for i, member := range g.members {
		attribute := member.element(name)
		if attribute == nil || !member.Static.IsKnown() || !member.Static.Type().IsObjectType() {
			return t
		}
		members[i] = Object([]string{name}, []*Term{attribute})
	}
	narrowed := Tuple(members)
	if t.sharing != nil {
		narrowed.sharing = &Shared{Origin: t.sharing.Origin, Term: narrowed}
		narrowed.sharing.Addr = t.sharing.Addr.Name(name)
	}
	g.narrowed[name] = narrowed
	return narrowed
}
