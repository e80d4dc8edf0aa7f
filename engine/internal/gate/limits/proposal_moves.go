package limits

import (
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
	for _, move := range missing(proposed.Moves, current.Moves, placelessMove) {
		addrs = append(addrs, move.Module.Name(string(move.To)))
	}
	for _, move := range missing(current.Moves, proposed.Moves, placelessMove) {
		addrs = append(addrs, move.Module.Name(string(move.From)), move.Module.Name(string(move.To)))
	}
	added := missing(proposed.Removed, current.Removed, placelessRemoval)
	takenAway := missing(current.Removed, proposed.Removed, placelessRemoval)
	for _, removal := range append(added, takenAway...) {
		addrs = append(addrs, removal.Block)
	}
	return addr.Sorted(addrs)
}

// missing returns those of some blocks that others lack, wherever in the source they stand.
func missing[Block comparable](blocks, others []Block, placeless func(Block) Block) (lacking []Block) {
	present := make(map[Block]bool, len(others))
	for _, other := range others {
		present[placeless(other)] = true
	}
	for _, block := range blocks {
		if !present[placeless(block)] {
			lacking = append(lacking, block)
		}
	}
	return lacking
}

func placelessMove(m lang.Move) lang.Move { return lang.Move{Module: m.Module, From: m.From, To: m.To} }

func placelessRemoval(r lang.Removal) lang.Removal {
	return lang.Removal{Block: r.Block, Destroy: r.Destroy}
}
