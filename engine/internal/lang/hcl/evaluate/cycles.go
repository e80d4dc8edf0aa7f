package evaluate

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// blockOrder follows which blocks depend on which, whatever their instances.
//
// OpenTofu orders whole blocks, so it refuses a root in which a[1] reads b[0] and b[0] reads a[0].
// Those instances could be ordered, but then the root could not go back.
type blockOrder struct {
	blocks map[addr.Addr]*orderedBlock
	// unchecked holds the blocks that have gained a dependency since no cycle was found.
	unchecked []addr.Addr
}

type orderedBlock struct {
	pos fault.Position
	// deps counts the edges from its instances to those of each other block.
	deps map[addr.Addr]int
}

// blockOf returns the address of a node without its instance keys. What a provider has in brackets is its source.
func blockOf(a addr.Addr) addr.Addr {
	if strings.Contains(string(a), `provider["`) {
		return a
	}
	return a.WithoutKeys()
}

// replace takes a node's new version in place of its old one. Either may be nil.
func (o *blockOrder) replace(old, next *lang.Node) {
	if o.blocks == nil {
		o.blocks = map[addr.Addr]*orderedBlock{}
	}
	if next != nil {
		o.add(next)
	}
	if old != nil {
		o.remove(old)
	}
}

func (o *blockOrder) add(n *lang.Node) {
	from := blockOf(n.Addr)
	if o.blocks[from] == nil {
		o.blocks[from] = &orderedBlock{deps: map[addr.Addr]int{}}
	}
	block := o.blocks[from]
	block.pos = n.Pos
	known := len(block.deps)
	for _, dep := range n.Deps {
		block.deps[blockOf(dep)]++
	}
	if len(block.deps) > known {
		o.unchecked = append(o.unchecked, from)
	}
}

func (o *blockOrder) remove(n *lang.Node) {
	from := blockOf(n.Addr)
	block := o.blocks[from]
	if block == nil {
		return
	}
	for _, dep := range n.Deps {
		to := blockOf(dep)
		block.deps[to]--
		if block.deps[to] == 0 {
			delete(block.deps, to)
		}
	}
	if len(block.deps) == 0 {
		delete(o.blocks, from)
	}
}

// check returns the error for a cycle, if there is one. Each cycle among nodes is one among their blocks too.
func (o *blockOrder) check() error {
	onPath := make(map[addr.Addr]bool, len(o.unchecked))
	var path []addr.Addr
	var search func(a addr.Addr) (cycle []addr.Addr)
	search = func(a addr.Addr) []addr.Addr {
		isOnPath, visited := onPath[a]
		if isOnPath {
			return path[slices.Index(path, a):]
		}
		if visited || o.blocks[a] == nil {
			return nil
		}
		onPath[a] = true
		path = append(path, a)
		for _, dep := range slices.Sorted(maps.Keys(o.blocks[a].deps)) {
			if cycle := search(dep); cycle != nil {
				return cycle
			}
		}
		onPath[a] = false
		path = path[:len(path)-1]
		return nil
	}
	for _, a := range o.unchecked {
		if cycle := search(a); cycle != nil {
			return o.explain(cycle)
		}
	}
	o.unchecked = nil
	return nil
}

// explain words a cycle as any language's is worded.
func (o *blockOrder) explain(cycle []addr.Addr) error {
	nodes := make([]*lang.Node, len(cycle))
	for i, a := range cycle {
		nodes[i] = &lang.Node{Addr: a, Pos: o.blocks[a].pos, Deps: []addr.Addr{cycle[(i+1)%len(cycle)]}}
	}
	return new(lang.Graph).Edit(nodes, nil).CheckCycles(cycle)
}
