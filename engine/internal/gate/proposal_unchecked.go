package gate

import "cmp"

// Unchecked says why the proposal may do more than the two graphs show, or returns "" if it cannot.
//
// The limits on a proposal compare one evaluation before with one after. That covers every later
// evaluation only if the source files alone decide which nodes exist and how they are written.
func (p Proposal) Unchecked() string {
	if p.Current == nil {
		return "the root does not evaluate without the proposed files"
	}
	if p.Proposed == nil {
		return "the root does not evaluate with the proposed files"
	}
	return cmp.Or(p.Proposed.OutsideInput(), p.Current.OutsideInput())
}
