package term

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// ManyNodes is how many nodes a named value may depend on before it becomes a node itself.
// A thousand readers of a thousand subnets then make two thousand edges, and not a million.
const ManyNodes = 16

// Origin says where a named value comes from.
type Origin struct {
	// Addr is the address of its node, should it need one.
	Addr addr.Addr
	// Whole is the resource, if the value is all the instances of one.
	Whole addr.Addr
	Range hcl.Range
}

// Shared is a term that is evaluated as a node of its own, whose attribute "value" its readers read.
type Shared struct {
	Origin
	Term *Term
	// Node is for whoever makes the node to keep it in.
	Node Keeper

	reader *Term
}

// Keeper is what stands for a Shared in a graph.
type Keeper interface{ Address() addr.Addr }

// Named returns t as the value of a variable, a local or an output. Its mistakes are then its own:
// no try() around a reference to it excuses them. Those in Static are dropped, and the caller reports them.
func Named(t *Term, origin Origin) *Term {
	if t.Mistakes != nil {
		return Unknown()
	}
	switch op := t.op.(type) {
	case nil, *reading:
		return t
	case *ordered:
		return Named(op.inner, origin).With(op.order)
	}
	if t.sharing != nil {
		return t
	}
	named := &Term{Static: t.Static, Uses: t.Uses, op: &own{t}}
	named.sharing = &Shared{Origin: origin, Term: named}
	if t.Impure {
		// All readers must see the same uuid(), even those that read only a part.
		return named.sharing.read()
	}
	return named
}

// Instances names a new [Tuple] or [Object] as all the instances of a resource or module call.
func Instances(group *Term, origin Origin) *Term {
	if group.op != nil {
		group.sharing = &Shared{Origin: origin, Term: group}
	}
	return group
}

// AsWhole returns the term to use where the whole value of t is needed, and no part is to be selected any more.
func (t *Term) AsWhole() *Term {
	if len(t.Reads)+len(t.After) <= ManyNodes {
		return t
	}
	if t.sharing != nil {
		return t.sharing.read()
	}
	if o, isOrdered := t.op.(*ordered); isOrdered {
		return o.inner.AsWhole().With(o.order)
	}
	return t
}

func (s *Shared) read() *Term {
	if s.reader == nil {
		s.reader = read(lang.Reference{Addr: s.Addr, Attribute: "value"}, s.Term.Static)
		s.reader.Shared = []*Shared{s}
	}
	return s.reader
}

// own is a term whose mistakes end the evaluation of whatever reads it.
type own struct{ inner *Term }

func (o *own) spell(text []byte) []byte { return spell(text, "named", o.inner) }

func (o *own) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	v, mistakes := run.evaluate(o.inner)
	if !mistakes.HasErrors() {
		return v, nil
	}
	if run.fatal == nil {
		run.fatal = mistakes
	}
	return cty.DynamicVal, nil
}

func (o *own) part(_ *Term, key string, static cty.Value) *Term {
	op, isDivisible := o.inner.op.(divisible)
	if !isDivisible {
		return nil
	}
	part := op.part(o.inner, key, static)
	if part == nil {
		return nil
	}
	if _, isReading := part.op.(*reading); isReading || part.op == nil || part.sharing != nil {
		return part
	}
	return computed(&own{part}, part.Uses, part.Static, nil)
}
