package planner

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state"
)

// checkSwap refuses to turn one element of a list into another, where the order of a struct is the likely cause:
// pool[0] is now configured as pool[1] is recorded. Both objects would be replaced, though nobody edited them.
func (w *pass) checkSwap(s *subject, record *state.Record) error {
	a := s.node.Addr
	if !s.node.Reordered || record == nil || s.at != a || alike(s.hash, record) || slices.Contains(w.Replace, a) {
		return nil
	}
	list := a[:strings.LastIndex(string(a), "[")]
	if _, err := addr.Parse(string(list)); err != nil {
		return nil //nolint:nilerr // The bracket was part of a quoted label.
	}
	var twin addr.Addr
	recorded, declared := 0, 0
	for other, kept := range w.State.Records.Under(list) {
		recorded++
		if twin == "" && kept.Type == record.Type && kept.Object != nil && alike(s.hash, kept) {
			twin = other
		}
	}
	for range w.graph.Nodes.Under(list) {
		declared++
	}
	// A list that grew or shrank was edited.
	if twin == "" || recorded != declared {
		return nil
	}
	next := "Sort the list, or give the struct the old order. To keep the objects under their new indexes, " +
		"use plangate state mv; to make them anew, name them with --replace."
	return fault.New(fault.InvalidSpec, next,
		"%s is now configured as %s is recorded: the list %s follows CUE's order of a struct, which is not that of "+
			"its source, and earlier releases followed the source", a, twin, list,
	).With(fault.Details{Addr: string(a)}).WithToolNext(
		"Sort the list, or give the struct the old order. To make the objects anew, name them in plan's replace; " +
			"to keep them under their new indexes, ask a human to run plangate state mv.")
}
