package planner

import (
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// inputs is what a pass has found of the nodes that an attribute reads.
type inputs struct {
	// differing lists those whose values are not the ones that the baseline assumes,
	// and unknown those of them of which it reads something that the plan does not know.
	differing, unknown []addr.Addr
}

// inputsOf looks at the nodes that some references name. The pass must have left those behind.
func (w *pass) inputsOf(reads []lang.Reference) inputs {
	var own inputs
	var differing, unknown [][]addr.Addr
	for _, read := range reads {
		switch {
		case !w.differs[read.Addr] && !w.spreadThrough[read.Addr]:
		case lang.IsGroup(read.Addr):
			members := w.inputsOfGroup(read.Addr)
			differing = append(differing, members.differing)
			unknown = append(unknown, members.unknown)
		case w.isKnown(read):
			own.differing = append(own.differing, read.Addr)
		default:
			own.differing = append(own.differing, read.Addr)
			own.unknown = append(own.unknown, read.Addr.Owner())
		}
	}
	return inputs{
		differing: addr.Union(append(differing, addr.Sorted(own.differing))...),
		unknown:   addr.Union(append(unknown, addr.Sorted(own.unknown))...),
	}
}

func (w *pass) inputsOfGroup(group addr.Addr) inputs {
	found, known := w.groupInputs.Load(group)
	if !known {
		found = w.inputsOf(w.run.Node(group).Attributes[0].Reads)
		w.groupInputs.Store(group, found)
	}
	return found.(inputs)
}

// isKnown reports whether the plan already knows what is read from a pending change.
func (w *pass) isKnown(read lang.Reference) bool {
	c := w.changes[read.Addr]
	return c != nil && c.After.Type().HasAttribute(read.Attribute) && c.After.GetAttr(read.Attribute).IsWhollyKnown()
}
