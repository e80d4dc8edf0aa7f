package session

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Eval returns what CUE gives for some nodes of any version of the specification.
func (s *Session) Eval(request *outline.EvalRequest) (*outline.Results, error) {
	problems, err := s.move(request.Source)
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("a specification that was loaded before does not load again: %s", problems[0].Message)
	}
	e := &evaluation{Session: s, EvalRequest: request, results: outline.Results{}}
	for waiting := request.Targets; len(waiting) > 0; {
		waiting = e.evaluate(waiting)
	}
	return &e.results, nil
}

// evaluation is one call of Eval.
type evaluation struct {
	*Session
	*outline.EvalRequest
	results outline.Results
}

// findStub returns the stub of a node that is read. The outcomes tell of those that are only mentioned,
// if they are of this version.
func (e *evaluation) findStub(site slicing.Path) *outline.Input {
	if !outline.IsData(site) {
		return nil
	}
	if input, isRead := e.Inputs[outline.Address(site)]; isRead && e.canStub(input.Kind, site) {
		return &input
	}
	if known := e.find(site); known != nil && known.stub != nil && len(e.program.Changes) == 0 {
		return &outline.Input{Identity: known.stub.Identity, Written: known.stub.Written}
	}
	return nil
}

// evaluate builds one slice for the first few targets, and returns the rest.
func (e *evaluation) evaluate(waiting []outline.Target) (rest []outline.Target) {
	const mostSkipped = 4 * batchSize
	run := trace.NewEvaluation(e.program, e.findStub)
	var batch []outline.Target
	// taken holds the targets of the batch, and the groups whose members the run knows.
	taken := map[addr.Addr]bool{}
	for ; len(waiting) > 0 && len(rest) < mostSkipped; waiting = waiting[1:] {
		target := waiting[0]
		site, _ := e.program.Site(target.Path)
		if isFull(run, len(batch)) && !run.Has(site) {
			break
		}
		reads, groups := e.ungroup(target.Reads, taken)
		// No node can be both read and evaluated in one build.
		_, isRead := run.Known[target.Addr]
		readsTarget := slices.ContainsFunc(reads, func(a addr.Addr) bool { return taken[a] })
		if isRead || readsTarget || run.IsStub(outline.Address(site)) {
			rest = append(rest, target)
			continue
		}
		for _, a := range append(groups, target.Addr) {
			taken[a] = true
		}
		for _, a := range reads {
			run.Known[a] = e.Inputs[a]
		}
		run.Add(site)
		batch = append(batch, target)
	}
	for i, value := range run.Evaluate(batch) {
		e.results[batch[i].Addr] = &value
	}
	if len(rest) == 0 {
		return waiting
	}
	return append(rest, waiting...)
}

// ungroup puts the members of each group in its place. It passes over those that are taken, and returns the others.
func (e *evaluation) ungroup(addrs []addr.Addr, taken map[addr.Addr]bool) (nodes, groups []addr.Addr) {
	for _, a := range addrs {
		if members, isGroup := e.Groups[a]; !isGroup {
			nodes = append(nodes, a)
		} else if !taken[a] {
			nodes = append(nodes, members...)
			groups = append(groups, a)
		}
	}
	return nodes, groups
}
