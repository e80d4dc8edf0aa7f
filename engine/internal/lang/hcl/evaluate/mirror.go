package evaluate

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/expand"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// mirror is what the worker has been told, and what it has answered. The zero value is a worker that knows nothing.
type mirror struct {
	source       *snapshot.Snapshot
	surroundings string

	// graph is the sum of its deltas. It may have a cycle.
	graph *lang.Graph
	// isCurrent says that the worker holds the nodes of graph, and not those of a load that failed since.
	isCurrent bool
	// isWhole says that the worker was last asked for the whole root. Otherwise part lists the nodes it was asked for.
	isWhole bool
	part    []addr.Addr
	// parsedAll says that the worker has been asked to parse every file, so that leaving some out would save nothing.
	parsedAll bool
	order     blockOrder
	// unset holds the attributes of each type as they are when nothing is set.
	unset map[expand.TypeID]map[string]cty.Value
}

// recipe is what this side knows of evaluating a node.
type recipe struct {
	inputs []lang.Reference
	// constant is the packed value, if the worker need not be asked.
	constant []byte
	// unset is nil unless a provider's schema describes the node.
	unset map[string]cty.Value
}

// Language implements lang.Recipe.
func (*recipe) Language() string { return "hcl" }

func (m *mirror) apply(delta *expand.Delta, in lang.Input) (*lang.Graph, error) {
	nodes := make([]*lang.Node, len(delta.Nodes))
	for i, outline := range delta.Nodes {
		n := &outline.Node
		unset, err := m.unsetOf(n, in.Providers)
		if err != nil {
			*m = mirror{}
			return nil, err
		}
		n.Recipe = &recipe{inputs: outline.Inputs, constant: outline.Constant, unset: unset}
		// Without the argument a resource is not protected, even if its record says that it was.
		if n.Kind == lang.Resource && n.Lifecycle.PreventDestroy == nil {
			n.Lifecycle.PreventDestroy = new(false)
		}
		old, _ := m.graph.Nodes.Get(n.Addr)
		m.order.replace(old, n)
		nodes[i] = n
	}
	for _, a := range delta.Removed {
		old, _ := m.graph.Nodes.Get(a)
		m.order.replace(old, nil)
	}
	graph := m.graph.Edit(nodes, delta.Removed)
	graph.Dialect = lang.OpenTofu
	graph.Shapes = delta.Shapes
	graph.Warnings = delta.Warnings
	graph.Given = in.Given
	graph.Input = in
	graph.Refactoring = lang.Refactoring{
		Moves:   delta.Moves,
		Removed: delta.Removals,
		Blocks:  editedBlocks(m.graph.Refactoring.Blocks, delta),
	}
	m.graph = graph
	m.isCurrent = true
	if err := m.order.check(); err != nil {
		return nil, err
	}
	return graph, nil
}

func editedBlocks(old map[addr.Addr]lang.Block, delta *expand.Delta) map[addr.Addr]lang.Block {
	if len(delta.Blocks)+len(delta.RemovedBlocks) == 0 {
		return old
	}
	if len(old) == 0 {
		return delta.Blocks
	}
	blocks := maps.Clone(old)
	maps.Copy(blocks, delta.Blocks)
	for _, a := range delta.RemovedBlocks {
		delete(blocks, a)
	}
	return blocks
}

func (m *mirror) unsetOf(n *lang.Node, providers []lang.Package) (map[string]cty.Value, error) {
	id := expand.TypeID{Kind: n.Kind, Source: n.Source, Name: n.Type}
	if unset, known := m.unset[id]; known || n.Source == "" {
		return unset, nil
	}
	provider, err := schemaOf(providers, n.Source)
	if err != nil {
		return nil, err
	}
	if m.unset == nil {
		m.unset = map[expand.TypeID]map[string]cty.Value{}
	}
	m.unset[id] = typeOf(provider, id).Block.EmptyValue().AsValueMap()
	return m.unset[id], nil
}

// holds reports whether the worker would evaluate those nodes of a graph as that graph has them.
func (m *mirror) holds(graph *lang.Graph, nodes []*lang.Node) bool {
	if !m.isCurrent || m.surroundings != surroundingsOf(graph.Input) {
		return false
	}
	return !slices.ContainsFunc(nodes, func(n *lang.Node) bool {
		own, _ := m.graph.Nodes.Get(n.Addr)
		return own != n && (own == nil || own.Fingerprint != n.Fingerprint || own.Pos != n.Pos)
	})
}
