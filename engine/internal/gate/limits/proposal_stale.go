package limits

import (
	"context"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// ProposalCheck tells whether proposed files still do only what was planned, now that the root may have
// moved on. Two proposals that each change nothing can, together, declare what neither was allowed to.
type ProposalCheck struct {
	Evaluator lang.Evaluator
	// Input and Graph are as planned, and Edited lists the nodes that the files changed then, sorted.
	Input  lang.Input
	Graph  *lang.Graph
	Edited []addr.Addr
	// Unattended is set when no person has had to read the files, so that a doubt is enough to refuse them.
	Unattended bool
}

// Changed lists the reasons why the proposal is stale, given the root as it is now and with the files in place.
// merged says that those hold text which nobody has written or read: the plan's edits joined with others'.
func (c ProposalCheck) Changed(
	ctx context.Context, current, proposed *snapshot.Snapshot, merged bool,
) ([]string, error) {
	if proposed.Digest == c.Input.Source.Digest {
		return nil, nil
	}
	var now Proposal
	var err error
	if now.Current, err = c.load(ctx, current); err != nil {
		return nil, err
	}
	if now.Proposed, err = c.load(ctx, proposed); err != nil {
		return nil, err
	}
	if merged && (now.Proposed == nil || now.Current == nil) {
		return []string{"the proposed files have changed on disk, and the root does not evaluate with both changes"}, nil
	}
	if c.Unattended {
		if doubt := now.unchecked(); doubt != "" {
			return []string{"the root has changed, and " + doubt}, nil
		}
	}
	if now.Current == nil || now.Proposed == nil {
		return nil, nil
	}
	var reasons []string
	moved := now.Proposed.Since(c.Graph)
	for _, a := range now.edited() {
		_, planned := slices.BinarySearch(c.Edited, a)
		if _, differs := slices.BinarySearch(moved, a); differs || !planned {
			reasons = append(reasons, "the proposed files would now make another change to "+string(a))
		}
	}
	return reasons, nil
}

// load returns nil for a source that could not be read, or does not evaluate.
func (c ProposalCheck) load(ctx context.Context, src *snapshot.Snapshot) (*lang.Graph, error) {
	if src == nil {
		return nil, nil //nolint:nilnil // That is an answer.
	}
	input := c.Input
	input.Source = src
	graph, err := c.Evaluator.Load(ctx, input)
	if fault.Is(err, fault.InvalidSpec) {
		return nil, nil //nolint:nilnil // That is an answer.
	}
	return graph, err
}
