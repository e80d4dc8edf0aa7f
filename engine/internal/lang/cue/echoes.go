package cue

import (
	"cmp"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// withoutEchoes returns the mistakes in data and in nodes, less those that only repeat a mistake in data.
//
// CUE gives the error of `s: {n: 7 & <5, m: "x"}` again to whatever reads s.n, or even s.m.
// Such an echo names all the places that its cause does, and perhaps more.
func withoutEchoes(inData, inNodes []fault.Diagnostic) (kept []fault.Diagnostic) {
	causes := map[fault.Position][]fault.Diagnostic{}
	isEcho := func(d fault.Diagnostic) bool {
		places := append([]fault.Position{d.Position()}, d.Related...)
		isElsewhere := func(at fault.Position) bool { return !slices.Contains(places, at) }
		for _, at := range places {
			for _, cause := range causes[at] {
				if cause.Addr != d.Addr && !slices.ContainsFunc(cause.Related, isElsewhere) {
					return true
				}
			}
		}
		return false
	}
	inData = lang.Ordered(inData)
	// A cause says less than its echoes.
	slices.SortStableFunc(inData, func(a, b fault.Diagnostic) int {
		return cmp.Or(cmp.Compare(len(a.Related), len(b.Related)), cmp.Compare(len(a.Message), len(b.Message)))
	})
	for _, d := range inData {
		if isEcho(d) {
			continue
		}
		kept = append(kept, d)
		if d.Line > 0 && d.Addr != "" {
			causes[d.Position()] = append(causes[d.Position()], d)
		}
	}
	return slices.DeleteFunc(append(kept, inNodes...), isEcho)
}
