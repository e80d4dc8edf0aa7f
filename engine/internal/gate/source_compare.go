package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/plangate/plangate/engine/internal/gate/limits"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

const (
	sourceChanged = "the configuration changed since the plan was made"
	sourceBroken  = "the specification does not evaluate now, " +
		"so nothing shows that it still leaves out what the plan deletes"
)

// determinants returns the addresses whose source decides what a part does:
// its own nodes, and those they depend on as far as the nearest resources.
func determinants(graph *lang.Graph, part []*plan.Change, snapshot *state.Snapshot) map[addr.Addr]bool {
	found, expanded := map[addr.Addr]bool{}, map[addr.Addr]bool{}
	var add func(a addr.Addr, own bool)
	add = func(a addr.Addr, own bool) {
		found[a] = true
		if node, ok := graph.Nodes.Get(a); ok && !expanded[a] && (own || node.Kind != lang.Resource) {
			expanded[a] = true
			for _, dep := range node.Deps {
				add(dep, false)
			}
		}
	}
	for _, c := range part {
		add(c.Addr, true)
		add(c.RecordAddr(), false)
		if record, ok := snapshot.Records.Get(c.RecordAddr()); ok && c.Destroys() {
			add(record.Instance, false)
		}
	}
	return found
}

// sourceComparison compares the source that was planned with the root as it is now.
type sourceComparison struct {
	evaluator lang.Evaluator
	// input and graph are as planned.
	input        lang.Input
	graph        *lang.Graph
	part         []*plan.Change
	determinants map[addr.Addr]bool
}

// changed lists the reasons why the part is stale against the current source. Files that do
// not evaluate, such as a colleague's half-written one, count as planned if they determine nothing here.
func (s sourceComparison) changed(ctx context.Context, current *snapshot.Snapshot) ([]string, error) {
	const attempts = 5
	for range attempts {
		if current.Digest == s.input.Source.Digest {
			return nil, nil
		}
		input := s.input
		input.Source = current
		graph, err := s.evaluator.Load(ctx, input)
		if err == nil {
			return s.compare(graph), nil
		}
		if !blamesSource(err) {
			return nil, err
		}
		if s.filesChanged(current) {
			return []string{sourceChanged}, nil
		}
		mended := s.withoutBroken(current, fault.From(err, fault.InvalidSpec))
		if mended.Digest == current.Digest {
			break // The failure names no file, as a timeout does not, and would only come again.
		}
		current = mended
	}
	if slices.ContainsFunc(s.part, func(c *plan.Change) bool { return c.Action == report.Delete }) {
		return []string{sourceBroken}, nil
	}
	return nil, nil
}

// blamesSource reports whether a load failed because of what it was given.
func blamesSource(err error) bool {
	ranAway := fault.Is(err, fault.LimitExceeded) && !errors.Is(err, worker.ErrBusy)
	return ranAway || fault.Is(err, fault.InvalidSpec)
}

func (s sourceComparison) compare(graph *lang.Graph) []string {
	for _, a := range graph.Since(s.graph) {
		node, declared := graph.Nodes.Get(a)
		if s.determinants[a] || (declared && node.From != "" && s.determinants[node.From]) {
			return []string{sourceChanged}
		}
	}
	for _, shape := range limits.NewlyOpen(s.graph, graph) {
		mayKeep := func(c *plan.Change) bool { return c.Action == report.Delete && shape.Under.Covers(c.Addr) }
		if slices.ContainsFunc(s.part, mayKeep) {
			return []string{sourceChanged}
		}
	}
	return nil
}

func (s sourceComparison) filesChanged(current *snapshot.Snapshot) bool {
	changed := map[string]bool{}
	for _, planned := range s.input.Source.Files {
		if now, _ := current.File(planned.Path); now.Hash != planned.Hash {
			changed[planned.Path] = true
		}
	}
	for a := range s.determinants {
		node, ok := s.graph.Nodes.Get(a)
		if ok && slices.ContainsFunc(node.Files, func(path string) bool { return changed[path] }) {
			return true
		}
	}
	return false
}

// withoutBroken puts the files that the failure names back as they were planned.
func (s sourceComparison) withoutBroken(current *snapshot.Snapshot, failure *fault.Error) *snapshot.Snapshot {
	broken := map[string]bool{}
	if failure.Details != nil {
		for _, d := range failure.Details.Diagnostics {
			broken[d.File] = true
			for _, related := range d.Related {
				broken[related.File] = true
			}
		}
	}
	var files []snapshot.File
	for _, file := range current.Files {
		if !broken[current.Rel(file.Path)] {
			files = append(files, file)
		} else if planned, ok := s.input.Source.File(file.Path); ok {
			files = append(files, planned)
		}
	}
	return snapshot.New(current.Dir, files)
}
