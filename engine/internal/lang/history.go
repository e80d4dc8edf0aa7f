package lang

import (
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

const (
	historyLength = 64
	// keptComparisons is enough for one with each other evaluator of a Pool.
	keptComparisons = 16
)

// history says how a graph came about, so that Since need look only at the nodes touched between two graphs.
// An empty graph has the zero value.
type history struct {
	family *family
	steps  steps
}

// steps lists the latest loads that led to a graph, the last one last.
type steps []*step

// step is the addresses that one load touched. Its identity stands for the graph that it made.
type step struct{ touched []addr.Addr }

// family is the graphs that were edited from the same first one, as those of one evaluator are.
type family struct {
	// first names the family without keeping its comparisons in memory.
	first *step

	mu sync.Mutex
	// comparisons holds the latest with each other family, the newest last.
	comparisons []comparison // guarded by mu
}

// comparison says where a graph of one family differed from a graph of another.
//
// It is a bridge for later graphs: if the root and a proposal differed in a, and b has since been edited
// in the root's family, then the new root and the proposal can differ only in a and b.
type comparison struct {
	// with is the first step of the other family.
	with         *step
	ours, theirs steps
	differing    []addr.Addr
}

// then returns the history with one more step.
func (h history) then(touched []addr.Addr) history {
	if h.family == nil {
		first := &step{}
		return history{&family{first: first}, steps{first}}
	}
	kept := slices.Clone(h.steps[max(0, len(h.steps)+1-historyLength):])
	return history{h.family, append(kept, &step{touched})}
}

// mayDiffer returns addresses outside of which two graphs are alike. It reports false if their histories do not tell.
func (h history) mayDiffer(other history) (addrs []addr.Addr, known bool) {
	if h.family == nil || other.family == nil {
		return nil, false
	}
	if h.family == other.family {
		return h.steps.touchedBetween(other.steps)
	}
	earlier, found := h.family.comparisonWith(other.family)
	if !found {
		return nil, false
	}
	ours, oursKnown := h.steps.touchedBetween(earlier.ours)
	theirs, theirsKnown := other.steps.touchedBetween(earlier.theirs)
	return slices.Concat(ours, earlier.differing, theirs), oursKnown && theirsKnown
}

// noteDiffering remembers where two graphs differ, if they are of different families.
func (h history) noteDiffering(other history, differing []addr.Addr) {
	if h.family == nil || other.family == nil || h.family == other.family {
		return
	}
	differing = slices.Clone(differing)
	h.family.remember(comparison{other.family.first, h.steps, other.steps, differing})
	other.family.remember(comparison{h.family.first, other.steps, h.steps, differing})
}

// touchedBetween returns what the loads from one graph to the other touched, whichever came first.
func (s steps) touchedBetween(other steps) (touched []addr.Addr, known bool) {
	if touched, known := s.touchedSince(other); known {
		return touched, true
	}
	return other.touchedSince(s)
}

func (s steps) touchedSince(old steps) (touched []addr.Addr, known bool) {
	i := slices.Index(s, old[len(old)-1])
	if i < 0 {
		return nil, false
	}
	for _, later := range s[i+1:] {
		touched = append(touched, later.touched...)
	}
	return touched, true
}

func (f *family) comparisonWith(other *family) (comparison, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.comparisons {
		if c.with == other.first {
			return c, true
		}
	}
	return comparison{}, false
}

func (f *family) remember(latest comparison) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.comparisons = slices.DeleteFunc(f.comparisons, func(c comparison) bool { return c.with == latest.with })
	if len(f.comparisons) == keptComparisons {
		f.comparisons = slices.Delete(f.comparisons, 0, 1)
	}
	f.comparisons = append(f.comparisons, latest)
}
