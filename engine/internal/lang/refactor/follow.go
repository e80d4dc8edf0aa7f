package refactor

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Outcome says where the moves leave some records.
type Outcome struct {
	// To maps each record that moves to the address where it ends.
	To map[addr.Addr]addr.Addr
	// Blocked maps a record to the address that it could not move to, since others are there.
	Blocked map[addr.Addr]addr.Addr
}

// Follow carries the strays, which are the records without a declaration, along every move that applies.
// recorded yields the records of all resources that an address covers.
func Follow(
	refactoring lang.Refactoring, strays []addr.Addr, recorded func(addr.Addr) iter.Seq[addr.Addr],
) Outcome {
	f := &follower{
		recorded: recorded,
		rules:    map[addr.Addr][]*rule{},
		strays:   map[addr.Addr]*stray{},
		present:  map[place]int{},
		outcome:  Outcome{To: map[addr.Addr]addr.Addr{}, Blocked: map[addr.Addr]addr.Addr{}},
	}
	for _, move := range slices.Concat(refactoring.Moves, implied(refactoring, strays)) {
		r := newRule(move)
		block := r.absolute(r.From).WithoutKeys()
		f.rules[block] = append(f.rules[block], r)
	}
	if len(f.rules) == 0 {
		return f.outcome
	}
	var moving []*stray
	for _, a := range strays {
		f.strays[a] = &stray{record: a, at: a}
		f.count(a, 1)
		moving = append(moving, f.strays[a])
	}
	for len(moving) > 0 {
		moving = f.round(moving)
	}
	return f.outcome
}

// implied lists the moves between x and x[0] that follow from a block gaining or losing count.
// A block that a moved block names has none and, as in OpenTofu, neither has a module around that.
func implied(refactoring lang.Refactoring, strays []addr.Addr) []lang.Move {
	seen := map[addr.Addr]bool{}
	for _, move := range refactoring.Moves {
		for _, side := range []addr.Addr{move.From, move.To} {
			for _, block := range blocksOf(move.Module.Name(string(side))) {
				seen[block] = true
			}
		}
	}
	var moves []lang.Move
	for _, a := range strays {
		var module addr.Addr
		for _, block := range blocksOf(a) {
			declared, found := refactoring.Blocks[block]
			if found && !seen[block] {
				seen[block] = true
				name := block
				if module != "" {
					name = block[len(module)+1:]
				}
				switch declared.Repetition {
				case lang.Count:
					moves = append(moves, lang.Move{Module: module, From: name, To: name.Index(0)})
				case lang.Single:
					moves = append(moves, lang.Move{Module: module, From: name.Index(0), To: name})
				case lang.ForEach:
				}
			}
			module = block
		}
	}
	return moves
}

// blocksOf lists the module calls around a resource, the outermost first, and then the resource's own block.
func blocksOf(a addr.Addr) []addr.Addr {
	own := a.WithoutKeys()
	var blocks []addr.Addr
	for i, outer := range slices.Collect(own.Ancestors()) {
		if i%2 == 1 { // Each block has two names.
			blocks = append(blocks, outer)
		}
	}
	return append(blocks, own)
}

// stray is a record on its way.
type stray struct {
	record, at addr.Addr
	// tried lists the rules that have moved it, or could not. None is tried twice.
	tried []*rule
}

type follower struct {
	recorded func(addr.Addr) iter.Seq[addr.Addr]
	// rules goes by the block that they move from.
	rules  map[addr.Addr][]*rule
	strays map[addr.Addr]*stray
	// present counts the strays in each place.
	present map[place]int
	outcome Outcome
}

// hop is one rule in one instance of its module. It moves all its strays, or none.
type hop struct {
	rule     *rule
	from, to place
}

// round takes the hops that are ready, and returns the strays that had one to take.
func (f *follower) round(strays []*stray) (moving []*stray) {
	hops := map[hop][]*stray{}
	for _, s := range strays {
		if next, found := f.next(s); found {
			hops[next] = append(hops[next], s)
			moving = append(moving, s)
		}
	}
	// A module arrives before anything moves into it, which would be in its way.
	outerFirst := func(a, b hop) int {
		return cmp.Or(cmp.Compare(a.to.addr, b.to.addr), cmp.Compare(a.from.addr, b.from.addr))
	}
	for _, h := range ready(slices.SortedFunc(maps.Keys(hops), outerFirst)) {
		blocked := f.taken(h.to)
		for _, s := range hops[h] {
			s.tried = append(s.tried, h.rule)
			to := s.at.Rebase(h.from.addr, h.to.addr)
			if blocked {
				f.outcome.Blocked[s.record] = to
				continue
			}
			f.count(s.at, -1)
			f.count(to, 1)
			s.at = to
			f.outcome.To[s.record] = to
			delete(f.outcome.Blocked, s.record)
		}
	}
	return moving
}

// ready leaves out the hops that wait. A module moves as one, so it waits for the moves within it,
// and what moves into its new place waits for it.
func ready(hops []hop) []hop {
	busy := map[addr.Addr]bool{}
	for _, h := range hops {
		for outer := range h.from.addr.Ancestors() {
			busy[outer] = true
		}
	}
	expected := map[addr.Addr]bool{}
	var free, first []hop
	for _, h := range hops {
		if busy[h.from.addr] {
			expected[h.to.addr] = true
			continue
		}
		free = append(free, h)
		if !slices.ContainsFunc(slices.Collect(h.to.addr.Ancestors()), func(a addr.Addr) bool { return expected[a] }) {
			first = append(first, h)
		}
	}
	if len(first) == 0 {
		return free
	}
	return first
}

// next finds the rule that moves a stray. The innermost goes first, so a resource can leave a module that is renamed.
func (f *follower) next(s *stray) (hop, bool) {
	path := s.at.Steps()
	for _, block := range slices.Backward(blocksOf(s.at)) {
		var best *rule
		var found hop
		for _, r := range f.rules[block] {
			from, to, ok := r.match(path)
			if ok && !slices.Contains(s.tried, r) && (best == nil || best.whole && !r.whole) {
				best = r
				found = hop{r, from, to}
			}
		}
		if best != nil {
			return found, true
		}
	}
	return hop{}, false
}

func (f *follower) count(a addr.Addr, by int) {
	for _, outer := range append(slices.Collect(a.Ancestors()), a) {
		f.present[place{outer, true}] += by
		if instance := (place{outer, false}); instance.holds(a) {
			f.present[instance] += by
		}
	}
}

// taken reports whether any record is in a place now.
func (f *follower) taken(p place) bool {
	if f.present[p] > 0 {
		return true
	}
	for a := range f.recorded(p.addr) {
		if f.strays[a] == nil && p.holds(a) {
			return true
		}
	}
	return false
}

// Removal returns the innermost removed block that covers the resource at a, if there is one.
func Removal(refactoring lang.Refactoring, a addr.Addr) (removal lang.Removal, found bool) {
	if len(refactoring.Removed) == 0 {
		return removal, false
	}
	block := a.WithoutKeys()
	for _, candidate := range refactoring.Removed {
		if candidate.Block.Covers(block) && len(candidate.Block) > len(removal.Block) {
			removal = candidate
		}
	}
	return removal, removal.Block != ""
}
