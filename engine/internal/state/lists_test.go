package state

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

func series(format string, from, to int) (all []addr.Addr) {
	for i := from; i < to; i++ {
		all = append(all, addr.Addr(fmt.Sprintf(format, i)))
	}
	return all
}

func dependingOn(a addr.Addr, deps ...[]addr.Addr) slot {
	return slot{addr: a, record: &Record{Addr: a, Deps: addr.Sorted(slices.Concat(deps...))}}
}

func TestTheIndexHoldsALargeGroupOnce(t *testing.T) {
	const size = 300
	var slots []slot
	for i, reader := range series("r%d", 0, size) {
		slots = append(slots, dependingOn(reader, series("m%d", 0, size), series("key%d", i, i+1)))
	}
	index := new(Snapshot).with(feedHead{}, slots, nil).index
	entries := 0
	for _, tree := range []addr.Tree[[]addr.Addr]{index.dependents, index.entries, index.members, index.lists} {
		for _, list := range tree.Under("") {
			entries += len(list)
		}
	}
	if entries > 10*size {
		t.Errorf("%d readers of %[1]d members take %d entries", size, entries)
	}
}

func TestDependentsAreExactWhateverListsTheRecordsShare(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	members := series("m%03d", 0, 150)
	readers := series("r%d", 0, 12)
	snapshot := new(Snapshot)
	for round := range 200 {
		var slots []slot
		for _, i := range random.Perm(len(readers))[:3] {
			from := 25 * random.IntN(4)
			own := random.IntN(len(members))
			written := dependingOn(readers[i], members[from:from+25*random.IntN(4)], members[own:own+1])
			if random.IntN(4) == 0 {
				written.record = nil
			}
			slots = append(slots, written)
		}
		snapshot = snapshot.with(feedHead{}, slots, nil)
		for _, member := range members {
			var wanted []addr.Addr
			for a, record := range snapshot.Records.Under("") {
				if slices.Contains(record.Deps, member) {
					wanted = append(wanted, a)
				}
			}
			if got := snapshot.Dependents(member); !slices.Equal(got, wanted) {
				t.Fatalf("round %d: the dependents of %s are %v, want %v", round, member, got, wanted)
			}
		}
	}
	var deletions []slot
	for _, reader := range readers {
		deletions = append(deletions, slot{addr: reader})
	}
	if index := snapshot.with(feedHead{}, deletions, nil).index; index.members.Len()+index.lists.Len() > 0 {
		t.Error("a list has outlived its records")
	}
}

func TestAWholeModuleInAListStillStandsForItsResources(t *testing.T) {
	const member = "module.m[0].t.x"
	inModule := slot{addr: member, record: &Record{Instance: addr.ProviderNode("", "acme/t", "")}}
	reader := dependingOn("t.reader", series("t.other%d", 0, 40), []addr.Addr{"module.m"})
	got := new(Snapshot).with(feedHead{}, []slot{inModule, reader}, nil).Dependents(member)
	if !slices.Equal(got, []addr.Addr{"t.reader"}) {
		t.Errorf("the dependents are %v", got)
	}
}
