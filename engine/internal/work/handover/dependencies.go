package handover

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// Dependencies respells what records depend on. OpenTofu names blocks and not instances,
// and lists with each block all that it depends on over any number of steps.
type Dependencies struct {
	// blocks maps each resource's record to its block, and direct each block to those that its records name.
	blocks map[addr.Addr]addr.Addr
	direct map[addr.Addr]map[addr.Addr]bool
	all    map[addr.Addr][]addr.Addr
}

// NewDependencies takes the records with their addresses in OpenTofu's formats.
func NewDependencies(records *state.Snapshot, addresses map[addr.Addr]tfstate.Address) *Dependencies {
	d := &Dependencies{
		blocks: map[addr.Addr]addr.Addr{},
		direct: map[addr.Addr]map[addr.Addr]bool{},
		all:    map[addr.Addr][]addr.Addr{},
	}
	// A record may depend on an instance, a whole resource or a whole module, with or without keys.
	named := map[addr.Addr][]addr.Addr{}
	for a, address := range addresses {
		if address.Mode == report.Managed {
			block := address.Resource().WithoutKeys()
			d.blocks[a] = block
			d.direct[block] = map[addr.Addr]bool{}
			named[block] = []addr.Addr{block}
		}
	}
	for a, block := range d.blocks {
		record, _ := records.Records.Get(a)
		for _, dependency := range record.Deps {
			if _, known := named[dependency]; !known {
				named[dependency] = d.blocksUnder(records, dependency)
			}
			for _, other := range named[dependency] {
				d.direct[block][other] = true
			}
		}
	}
	return d
}

func (d *Dependencies) blocksUnder(records *state.Snapshot, root addr.Addr) []addr.Addr {
	var blocks []addr.Addr
	for _, a := range records.Members(root) {
		if block, ok := d.blocks[a]; ok {
			blocks = append(blocks, block)
		}
	}
	return addr.Sorted(blocks)
}

// Of returns the blocks that the record at a depends on, sorted.
func (d *Dependencies) Of(a addr.Addr) []addr.Addr {
	block, ok := d.blocks[a]
	if !ok {
		return nil
	}
	if all, done := d.all[block]; done {
		return all
	}
	seen := map[addr.Addr]bool{block: true}
	for queue := []addr.Addr{block}; len(queue) > 0; queue = queue[1:] {
		for other := range d.direct[queue[0]] {
			if !seen[other] {
				seen[other] = true
				queue = append(queue, other)
			}
		}
	}
	delete(seen, block)
	d.all[block] = slices.Sorted(maps.Keys(seen))
	return d.all[block]
}
