package limits

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// refactored lists the addresses whose moved and removed blocks the files add, change or take away.
// Those are no nodes, and yet they decide what a plan does: without its removed block, an object is destroyed.
func (p Proposal) refactored() []addr.Addr {
	var current lang.Refactoring
	if p.Current != nil {
		current = p.Current.Refactoring
	}
	proposed := p.Proposed.Refactoring
	var addrs []addr.Addr
	// A plan that covers the end of a move covers its start too.
	for _, move := range missing(proposed.Moves, current.Moves, sameMove) {
		addrs = append(addrs, move.Module.Name(string(move.To)))
	}
	for _, move := range missing(current.Moves, proposed.Moves, sameMove) {
		addrs = append(addrs, move.Module.Name(string(move.From)), move.Module.Name(string(move.To)))
	}
	added := missing(proposed.Removed, current.Removed, sameRemoval)
	for _, removal := range append(added, missing(current.Removed, proposed.Removed, sameRemoval)...) {
		addrs = append(addrs, removal.Block)
	}
	return addr.Sorted(addrs)
}

// missing returns those of some blocks that others lack.
func missing[Block any](blocks, others []Block, same func(a, b Block) bool) []Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(block Block) bool {
		return slices.ContainsFunc(others, func(other Block) bool { return same(block, other) })
	})
}

func sameMove(a, b lang.Move) bool { return a.Module == b.Module && a.From == b.From && a.To == b.To }

func sameRemoval(a, b lang.Removal) bool { return a.Block == b.Block && a.Destroy == b.Destroy }
