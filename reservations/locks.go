package reservations

import "slices"

// Locks is what one apply holds or asks for. Build it with NewLocks.
type Locks struct {
	// Writes includes Destroys. Each list is sorted.
	Writes   []string `json:"writes"`
	Reads    []string `json:"reads,omitempty"`
	Destroys []string `json:"destroys,omitempty"`
}

// NewLocks describes an apply by the nodes it writes, those whose values it reads,
// and those it deletes or replaces.
func NewLocks(writes, reads, destroys []string) Locks {
	return Locks{Writes: sorted(writes, destroys), Reads: sorted(reads), Destroys: sorted(destroys)}
}

// Conflict returns a node that keeps an apply from taking l while another holds held.
// Nobody may write or read a node that is being written, or destroy one that is being read.
// Updating a node that is being read is safe: the reader took its value when it was admitted.
func (l Locks) Conflict(held Locks) (addr string, found bool) {
	for _, pair := range [][2][]string{{l.Writes, held.Writes}, {l.Reads, held.Writes}, {l.Destroys, held.Reads}} {
		for _, addr := range pair[0] {
			if contains(pair[1], addr) {
				return addr, true
			}
		}
	}
	return "", false
}

// Holds reports whether the apply writes the node.
func (l Locks) Holds(addr string) bool { return contains(l.Writes, addr) }

func contains(sorted []string, addr string) bool {
	_, found := slices.BinarySearch(sorted, addr)
	return found
}

func sorted(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
