package session

import (
	"fmt"
	"maps"
	"runtime"
	"slices"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// failure words a panic. Only one of Go's own is quoted, since another may hold a value.
func failure(cause any) string {
	const text = "CUE failed on this input; simplify it, and if it is valid, report it"
	if err, ok := cause.(runtime.Error); ok {
		return fmt.Sprintf("%s (%v)", text, err)
	}
	return text
}

// Eval returns what CUE gives for some nodes of any version of the specification.
func (s *Session) Eval(request *outline.EvalRequest) (*outline.Results, error) {
	problems, err := s.move(request.Source)
	if err != nil {
		return nil, err
	}
	if len(problems) > 0 {
		return nil, fmt.Errorf("a specification that was loaded before does not load again: %s", problems[0].Message)
	}
	e := &evaluation{Session: s, EvalRequest: request, values: make([]outline.Value, len(request.Targets))}
	var waiting []int
	for i := range request.Targets {
		waiting = append(waiting, i)
	}
	for len(waiting) > 0 {
		waiting = e.evaluate(waiting)
	}
	return &outline.Results{Values: e.values}, nil
}

type evaluation struct {
	*Session
	*outline.EvalRequest
	values []outline.Value
}

// batch is the targets of one build.
type batch struct {
	run     *trace.Run
	indexes []int
	// sites holds those of the targets, by key, and nodes their addresses.
	sites map[string]bool
	nodes map[addr.Addr]bool
	// groups holds those whose members the run knows.
	groups map[addr.Addr]bool
}

func (e *evaluation) newBatch(unstubbed map[addr.Addr]bool) *batch {
	b := &batch{
		run:   trace.NewRun(e.program, map[addr.Addr]outline.Input{}),
		sites: map[string]bool{}, nodes: map[addr.Addr]bool{}, groups: map[addr.Addr]bool{},
	}
	b.run.Slice.SkipOrdering = true
	b.run.Slice.Stub = func(site slicing.Path) ast.Expr {
		if slices.ContainsFunc(site, func(l outline.Label) bool { return !l.IsData() }) {
			return nil
		}
		a := outline.Address(site)
		stub, ok := e.Inputs[a]
		// The outcomes tell of the nodes that are only mentioned, if they are of this version.
		if known := e.find(site); !ok && known != nil && known.stub != nil && len(e.program.Changes) == 0 {
			stub = *known.stub
			ok = true
		}
		if !ok || unstubbed[a] || !canStub(stub.Kind) || !e.program.StandsAlone(site) {
			return nil
		}
		return b.run.Stub(stub)
	}
	return b
}

// add reports false if a target cannot share a build with the others: no node can be both read and evaluated.
func (e *evaluation) add(b *batch, i int) bool {
	target := e.Targets[i]
	site, _ := e.program.Site(target.Path)
	_, isRead := b.run.Known[target.Addr]
	_, isStub := b.run.Stubs[outline.Address(site)]
	var reads, groups []addr.Addr
	for _, a := range target.Reads {
		if members, isGroup := e.Groups[a]; !isGroup {
			reads = append(reads, a)
		} else if !b.groups[a] {
			reads = append(reads, members...)
			groups = append(groups, a)
		}
	}
	if isRead || isStub || slices.ContainsFunc(reads, func(a addr.Addr) bool { return b.nodes[a] }) {
		return false
	}
	for _, group := range groups {
		b.groups[group] = true
	}
	b.indexes = append(b.indexes, i)
	b.nodes[target.Addr] = true
	for _, a := range reads {
		b.run.Known[a] = e.Inputs[a]
	}
	if !b.sites[slicing.Key(site)] {
		b.sites[slicing.Key(site)] = true
		b.run.Slice.Add(site)
	}
	return true
}

// evaluate builds one slice for the first few targets, and returns the rest.
func (e *evaluation) evaluate(waiting []int) (rest []int) {
	const mostSkipped = 4 * batchSize
	b := e.newBatch(nil)
	for ; len(waiting) > 0 && len(rest) < mostSkipped; waiting = waiting[1:] {
		site, _ := e.program.Site(e.Targets[waiting[0]].Path)
		if len(b.indexes) >= batchSize && 4*len(b.indexes) >= b.run.Slice.Size() && !b.sites[slicing.Key(site)] {
			break
		}
		if !e.add(b, waiting[0]) {
			rest = append(rest, waiting[0])
		}
	}
	unstubbed := map[addr.Addr]bool{}
	failed := e.build(b)
	for !failed && b.run.IsVoid() {
		maps.Copy(unstubbed, b.run.Peeked)
		indexes := b.indexes
		b = e.newBatch(unstubbed)
		for _, i := range indexes {
			if !e.add(b, i) {
				rest = append(rest, i)
			}
		}
		failed = e.build(b)
	}
	if len(rest) == 0 {
		return waiting
	}
	return append(rest, waiting...)
}

func (e *evaluation) build(b *batch) (failed bool) {
	defer func() {
		if cause := recover(); cause != nil {
			e.program.Recover()
			failed = true
			for _, i := range b.indexes {
				e.values[i] = outline.Value{Kind: outline.Invalid, Text: failure(cause), Plain: true}
			}
		}
	}()
	targets := make([]outline.Target, len(b.indexes))
	for at, i := range b.indexes {
		targets[at] = e.Targets[i]
	}
	for at, value := range b.run.Evaluate(targets) {
		e.values[b.indexes[at]] = value
	}
	return false
}
