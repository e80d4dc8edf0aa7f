package addr

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRelinksKeepTheIndexTheInverseOfTheDependencies(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := []Addr{"a", "a.b", "b", "c", "d", "e"}
	deps := map[Addr][]Addr{}
	var index Tree[[]Addr]
	check := func(index Tree[[]Addr], deps map[Addr][]Addr) {
		t.Helper()
		for _, dep := range all {
			want := slices.DeleteFunc(slices.Clone(all), func(a Addr) bool { return !slices.Contains(deps[a], dep) })
			if got, listed := index.Get(dep); !slices.Equal(got, want) || listed != (len(want) > 0) {
				t.Fatalf("the dependents of %s are %v, want %v", dep, got, want)
			}
		}
	}
	for range 300 {
		oldIndex := index
		oldDeps := maps.Clone(deps)
		relinks := Relinks{}
		for range random.IntN(8) {
			a := all[random.IntN(len(all))]
			after := slices.DeleteFunc(slices.Clone(all), func(Addr) bool { return random.IntN(3) > 0 })
			relinks.Change(a, deps[a], after)
			deps[a] = after
		}
		index = relinks.Apply(index)
		check(index, deps)
		check(oldIndex, oldDeps)
	}
}
