package expand

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A data source is read during the apply if something that it awaits has a pending change. OpenTofu decides that
// block by block, from the names in the text, whatever they evaluate to:
//
//	resource "t" "a" { count = 2 }
//	resource "t" "b" { count = 0, name = t.a[0].name }
//
// All of t.a is upstream of t.b, though b has no instance, and would read only a[0].

// awaitedBy returns what puts off the read of a data source or an ephemeral:
//
//	a managed resource that the block names, in depends_on or elsewhere    its instances
//	anything else in depends_on, but a data source                         all that is upstream of that
//	anything in the depends_on of a module call above                      likewise
//	anything at all, if the block has a condition                          likewise
func (sc *scope) awaitedBy(r *config.Resource) term.Uses {
	in := sc.in
	if len(r.Preconditions)+len(r.Postconditions) > 0 {
		return in.upstreamOfNamed(r)
	}
	named := sc.named
	if r.Repetition != (config.Repetition{}) {
		named = slices.Concat(named, in.expansionOf(r.Key).named)
	}
	awaited := []term.Uses{in.valueOf(ofAwaited, "").Uses}
	for _, m := range in.mentionsIn(r.DependsOn...) {
		switch facts := in.factsOf(m.key); {
		case !facts.declared:
			awaited = append(awaited, in.upstreamOf(m))
		case facts.id.Kind == lang.Resource:
			named = append(slices.Clip(named), m.key)
		}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(named))) {
		awaited = append(awaited, in.orderOf(key))
	}
	return term.Join(awaited...)
}

// awaited returns a term that comes after all that is upstream of the depends_on of the calls above an instance.
func (in *instance) awaited() *term.Term {
	if in.parent == nil {
		return ordering()
	}
	return ordering(in.parent.valueOf(ofAwaited, "").Uses, in.parent.upstreamOfAll(in.call().DependsOn...))
}

// upstream returns a declaration's own resources, and all that is upstream of it.
func (in *instance) upstream(declaration config.Declaration) term.Uses {
	uses := []term.Uses{in.upstreamOfNamed(declaration)}
	switch declaration := declaration.(type) {
	case *config.Resource:
		if declaration.Kind == lang.Resource && !in.id.isSketch {
			uses = append(uses, in.orderOf(declaration.Key))
		}
		if declaration.Kind == lang.Resource && in.parent != nil {
			uses = append(uses, in.session.root.valueOf(ofGone, string(declaration.Address(in.path))).Uses)
		}
	case *config.Call:
		if !in.id.isSketch {
			uses = append(uses, in.valueOf(ofOrder, declaration.Key).Uses)
		}
		for _, child := range in.readableChildrenOf(declaration.Key) {
			for _, inner := range child.module().Named {
				uses = append(uses, child.valueOf(ofUpstream, inner.Head().Key).Uses)
			}
		}
	}
	return term.Join(uses...)
}

// gone yields the node for the deletions of a resource, which also lie in instances of its module that are gone.
func (in *instance) gone(block addr.Addr) *term.Term {
	s := in.session
	head := lang.Node{Addr: block.Part("gone"), Kind: lang.Value, DeletionsOf: block}
	s.yield(s.newNode(head, hcl.Range{}, computedValue{term.Constant(cty.NullVal(cty.Bool))}))
	return ordering(afterNodes(head.Addr))
}

// gather returns a term that comes after some nodes. It yields one that stands for them if they are many,
// so that the graph grows with the root and not with its square.
func (in *instance) gather(declaration config.Declaration, part string, uses term.Uses) *term.Term {
	const few = 4
	if len(uses.After) <= few {
		return ordering(uses)
	}
	s := in.session
	header := declaration.Head()
	head := lang.Node{Addr: in.addressOf(header).Part(part), Kind: lang.Value}
	s.yield(s.newNode(head, header.Range, computedValue{term.Constant(cty.NullVal(cty.Bool))}, uses))
	return ordering(afterNodes(head.Addr))
}

// upstreamOfNamed returns what is upstream of all that a declaration names, and of the calls that it is in.
func (in *instance) upstreamOfNamed(declaration config.Declaration) term.Uses {
	var uses []term.Uses
	if in.parent != nil {
		uses = append(uses, in.parent.valueOf(ofCall, in.id.call).Uses)
	}
	for _, m := range in.mentionsIn(in.expressionsOf(declaration)...) {
		if m.key != declaration.Head().Key { // A variable's validation names the variable.
			uses = append(uses, in.upstreamOf(m))
		}
	}
	switch declaration := declaration.(type) {
	case *config.Resource:
		if provider := in.sketchOf(declaration.Repetition).provider(declaration.Provider); provider != "" {
			uses = append(uses, afterNodes(provider))
		}
	case *config.Variable:
		if in.parent != nil && in.call().Arguments[declaration.Name] != nil {
			uses = append(uses, in.parent.upstreamOfAll(in.call().Arguments[declaration.Name].Value))
		}
	}
	return term.Join(uses...)
}

func (in *instance) upstreamOfAll(expressions ...*term.Expr) term.Uses {
	var uses []term.Uses
	for _, m := range in.mentionsIn(expressions...) {
		uses = append(uses, in.upstreamOf(m))
	}
	return term.Join(uses...)
}

func (in *instance) upstreamOf(m mention) term.Uses {
	if m.output == "" {
		return in.valueOf(ofUpstream, m.key).Uses
	}
	return in.get(cellID{role: ofOutputs, key: m.key, instance: addr.Step{Label: m.output}}).value.Uses
}

func (in *instance) upstreamOfOutput(call, output string) term.Uses {
	var uses []term.Uses
	for _, child := range in.readableChildrenOf(call) {
		if child.declares(output) {
			uses = append(uses, child.valueOf(ofUpstream, output).Uses)
		}
	}
	return term.Join(uses...)
}

func (in *instance) readableChildrenOf(call string) []*instance {
	dir := in.readableDirectoryOf(call)
	if dir == nil {
		return nil
	}
	return in.childrenOf(call, dir)
}
