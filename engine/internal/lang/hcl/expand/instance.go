package expand

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// instance is one instance of a module, or the root.
type instance struct {
	session *Session
	// addr is "" for the root, and path is addr without its keys.
	addr, path addr.Addr
	dir        *directory

	parent *instance
	id     childID

	cells    map[cellID]*cell
	children map[childID]*instance
}

// childID tells the instances that one module instance calls apart.
type childID struct {
	// call is the key of the module block.
	call string
	key  addr.Step
	// isSketch marks the stand-in for a call that has no instance. It yields no node and knows no value,
	// but has its mistakes found, as OpenTofu finds them.
	isSketch bool
	dir      *directory
}

func (in *instance) child(id childID) *instance {
	if in.children[id] == nil {
		if in.children == nil {
			in.children = map[childID]*instance{}
		}
		in.children[id] = &instance{
			session: in.session,
			addr:    instanceAddr(in.addr.Name(id.call), id.key),
			path:    in.path.Name(id.call),
			dir:     id.dir,
			parent:  in,
			id:      id,
			cells:   map[cellID]*cell{},
		}
	}
	return in.children[id]
}

func (in *instance) forget(id cellID) {
	delete(in.cells, id)
	if len(in.cells) == 0 && in.parent != nil {
		delete(in.parent.children, in.id)
	}
}

// instanceAddr adds a key to the address of a block. The zero step stands for no key.
func instanceAddr(block addr.Addr, key addr.Step) addr.Addr {
	switch {
	case key.IsIndex:
		return block.Index(key.Index)
	case key.IsKey:
		return block.Key(key.Label)
	}
	return block
}

// declaration returns nil if the module has none with that key.
func (in *instance) declaration(key string) config.Declaration {
	return observeTopic(in.session, topic{in.dir, key}, func() config.Declaration { return in.dir.module.Get(key) })
}

// declares is for a cell that does not care how or where.
func (in *instance) declares(key string) bool {
	return observeTopic(in.session, topic{in.dir, key}, func() bool { return in.dir.module.Get(key) != nil })
}

// module returns the whole module, for a cell that any edit to it may change.
func (in *instance) module() *config.Module {
	return observe(in.session, func() *config.Module { return in.dir.module })
}

// outline returns the module, for a cell that looks only at its config.Outline.
func (in *instance) outline() *config.Module {
	observe(in.session, func() *config.Outline { return in.dir.module.Outline })
	return in.dir.module
}

// call returns the block that calls a module instance.
func (in *instance) call() *config.Call { return in.parent.declaration(in.id.call).(*config.Call) }

// compute does the work of a cell, and returns its value if it has one.
func (in *instance) compute(c *cell) *term.Term {
	switch c.id.role {
	case ofContents:
		in.visitContents()
		return nil
	case ofImports:
		in.expandImports()
		return nil
	case ofUnread:
		in.checkLocal(c.id.key)
		return nil
	case ofAfter:
		return in.after()
	case ofAwaited:
		return in.awaited()
	case ofGone:
		return in.gone(addr.Addr(c.id.key))
	case ofProvider:
		return in.findProvider(c.id.key, c.id.instance.Label)
	case ofSource:
		return in.findSource(c.id.key)
	case ofEach:
		return in.expansionOf(c.id.key).each(c.id.instance)
	}
	declaration := in.declaration(c.id.key)
	switch c.id.role {
	case ofExpansion:
		c.expansion = in.expand(declaration)
		return nil
	case ofDirectory:
		return in.findDirectory(declaration.(*config.Call))
	case ofInstance:
		in.makeInstance(declaration.(*config.Resource), c.id.instance)
		return nil
	case ofWhole:
		return in.whole(declaration, c)
	case ofOrder:
		return in.order(declaration)
	case ofUpstream:
		return in.gather(declaration, "upstream", in.upstream(declaration))
	case ofCall:
		return in.gather(declaration, "before", in.upstreamOfNamed(declaration))
	case ofOutputs:
		output := c.id.instance.Label
		return in.gather(declaration, "upstream-"+output, in.upstreamOfOutput(c.id.key, "output."+output))
	}
	return in.visitBlock(declaration)
}

func (in *instance) visitContents() {
	module := in.outline()
	if module.Problems.HasErrors() {
		return
	}
	for _, declaration := range module.Named {
		in.get(cellID{role: ofBlock, key: declaration.Head().Key})
	}
	in.visitRequirements(module)
	if in.parent != nil && len(module.Imports) > 0 {
		in.session.fail(module.Imports[0].Range, "", "an import block may be only in the root module")
	}
}

func (in *instance) visitBlock(declaration config.Declaration) *term.Term {
	switch declaration := declaration.(type) {
	case *config.Variable:
		return in.variable(declaration)
	case *config.Local:
		return in.local(declaration)
	case *config.Output:
		return in.output(declaration)
	case *config.Resource:
		in.visitResource(declaration)
	case *config.Call:
		in.visitCall(declaration)
	case *config.Provider:
		in.visitProvider(declaration)
	case *config.Check:
		in.visitCheck(declaration)
	}
	return nil
}

// declareBlock notes a managed resource or a module call for the graph's Refactoring.
func (in *instance) declareBlock(header *config.Header, description lang.Block) {
	a := in.path.Name(spellKey(header.Key))
	description.Pos = positionOf(header.Range)
	in.session.graph.describe(a, description)
	in.session.current.block = a
}

// ordering returns a term that has no value to speak of, for its uses.
func ordering(uses ...term.Uses) *term.Term {
	return term.Constant(cty.True).With(term.Join(uses...))
}

func afterNodes(nodes ...addr.Addr) term.Uses { return term.Uses{After: addr.Sorted(nodes)} }
