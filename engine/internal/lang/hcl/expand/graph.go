package expand

import (
	"maps"
	"reflect"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// graph holds the nodes and blocks that the cells yield, and which of them the parent has yet to hear of.
type graph struct {
	nodes, sentNodes map[addr.Addr]*node
	touched          map[addr.Addr]bool
	resources        int

	blocks        map[addr.Addr]*block
	touchedBlocks map[addr.Addr]bool
}

// block is declared once by each instance of its module.
type block struct {
	lang.Block
	holders int
}

func newGraph() graph {
	return graph{
		nodes:         map[addr.Addr]*node{},
		sentNodes:     map[addr.Addr]*node{},
		touched:       map[addr.Addr]bool{},
		blocks:        map[addr.Addr]*block{},
		touchedBlocks: map[addr.Addr]bool{},
	}
}

// describe must come before a yield with that block is retained.
func (g *graph) describe(a addr.Addr, description lang.Block) {
	if g.blocks[a] == nil {
		g.blocks[a] = &block{}
	}
	if g.blocks[a].Block != description {
		g.blocks[a].Block = description
		g.touchedBlocks[a] = true
	}
}

func (g *graph) retain(y yield) {
	for _, n := range y.nodes {
		n.holders++
		if n.holders == 1 {
			g.set(n.Address(), n)
			g.retain(yield{nodes: n.needs})
		}
	}
	if y.block != "" {
		g.blocks[y.block].holders++
	}
}

func (g *graph) release(y yield) {
	for _, n := range y.nodes {
		n.holders--
		if n.holders > 0 {
			continue
		}
		// A newer node may have taken its address already.
		if g.nodes[n.Address()] == n {
			g.set(n.Address(), nil)
		}
		g.release(yield{nodes: n.needs})
	}
	if y.block != "" {
		g.blocks[y.block].holders--
		if g.blocks[y.block].holders == 0 {
			g.touchedBlocks[y.block] = true
		}
	}
}

func (g *graph) set(a addr.Addr, n *node) {
	g.touched[a] = true
	if old := g.nodes[a]; old != nil && old.Node.Kind == lang.Resource {
		g.resources--
	}
	if n == nil {
		delete(g.nodes, a)
		return
	}
	g.nodes[a] = n
	if n.Node.Kind == lang.Resource {
		g.resources++
	}
}

// flush puts into a delta what has changed since the last flush.
func (g *graph) flush(delta *Delta) {
	for _, a := range slices.Sorted(maps.Keys(g.touched)) {
		n, sent := g.nodes[a], g.sentNodes[a]
		switch {
		case n == nil && sent != nil:
			delta.Removed = append(delta.Removed, a)
			delete(g.sentNodes, a)
		case n != nil:
			if sent == nil || !reflect.DeepEqual(&n.Outline, &sent.Outline) {
				delta.Nodes = append(delta.Nodes, &n.Outline)
			}
			g.sentNodes[a] = n
		}
	}
	g.touched = map[addr.Addr]bool{}

	delta.Blocks = map[addr.Addr]lang.Block{}
	for a := range g.touchedBlocks {
		if g.blocks[a].holders > 0 {
			delta.Blocks[a] = g.blocks[a].Block
		} else {
			delta.RemovedBlocks = append(delta.RemovedBlocks, a)
			delete(g.blocks, a)
		}
	}
	g.touchedBlocks = map[addr.Addr]bool{}
}
