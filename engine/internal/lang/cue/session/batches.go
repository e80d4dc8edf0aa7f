package session

import (
	"cmp"
	"math"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
)

// batchSize is how many sites one build takes. Wide structs build worse than linearly.
const batchSize = 50

// isFull reports whether a run should take no more. One whose sites share a large slice, as the readers of a group
// do, takes more than batchSize, so that the slice is not built again and again.
func isFull(run *trace.Run, count int) bool { return count >= batchSize && 4*count >= run.Size() }

// rank finds in which round a site is evaluated: after the nodes that it mentions, so that stubs can stand for them.
// In a chain of a thousand nodes each slice then has one node and one stub, and not all that come before.
// Plain data has no stub, so nothing is gained by waiting for it.
func (l *load) rank(e *entry) {
	if e.ranked || !e.dirty {
		return
	}
	e.ranked = true
	e.level = 0
	follow := func(other *entry) {
		if other == nil || other == e {
			return
		}
		l.rank(other)
		e.declares = e.declares || other.declares || !other.isSite && !other.dirty
		if !other.dirty {
			return
		}
		level := other.level
		if other.isSite && other.declares && l.program.StandsAlone(other.path) {
			level++
		}
		e.level = max(e.level, level)
	}
	if !e.isSite {
		e.declares = true
		for _, kid := range e.kids {
			if kid.dirty {
				follow(kid)
			}
		}
		return
	}
	declares := l.program.Mentions(e.path, func(path slicing.Path) { follow(l.holder(path)) })
	e.declares = e.declares || declares
}

// evaluateDirty evaluates the dirty sites, level by level and otherwise in the order of the source.
func (l *load) evaluateDirty() error {
	sites := slices.DeleteFunc(l.dirty, func(e *entry) bool { return !e.dirty })
	l.dirty = nil
	for _, e := range sites {
		e.first = l.program.Position(e.path)
	}
	// The sites of one loop stand at the same position. Their keys put those of one entry into the same build.
	slices.SortFunc(sites, func(a, b *entry) int {
		if order := outline.ComparePositions(a.first, b.first); order != 0 {
			return order
		}
		return cmp.Or(a.key().Compare(b.key()), slices.CompareFunc(a.path, b.path, outline.Label.Compare))
	})
	for _, e := range sites {
		l.rank(e)
	}
	for _, e := range sites {
		// A let clause passes on the rank of what it mentions, but is evaluated only where it is used.
		e.dirty = e.key().Kind != outline.Let
		if !e.declares {
			e.level = math.MaxInt // Plain data comes last, since the builds of its readers take most of it along.
		}
	}
	slices.SortStableFunc(sites, byLevel)
	for len(sites) > 0 {
		count := 1
		for count < len(sites) && sites[count].level == sites[0].level {
			count++
		}
		for level := sites[:count]; len(level) > 0; {
			level = l.evaluate(level, true)
			if l.resources > l.request.MaxNodes {
				return lang.TooManyNodes(l.request.MaxNodes)
			}
		}
		sites = sites[count:]
	}
	for _, e := range l.around {
		e.dirty = false
	}
	l.around = nil
	return nil
}

// key returns the last label of an entry's path.
func (e *entry) key() outline.Label {
	if len(e.path) == 0 {
		return outline.Label{}
	}
	return e.path[len(e.path)-1]
}

func byLevel(a, b *entry) int { return cmp.Compare(a.level, b.level) }

// evaluate builds one slice for the first few sites, and returns the rest. If gather is set, it also takes the
// outcomes of the other sites that the slice happens to hold. If not, it takes all the sites and no others.
func (l *load) evaluate(sites []*entry, gather bool) (rest []*entry) {
	var batch, met []*entry
	run := trace.NewRun(l.program, func(site slicing.Path) *outline.Input {
		e := l.find(site)
		met = append(met, e)
		return l.stubOf(e)
	})
	take := func(e *entry) {
		if e != nil && e.dirty && !run.Has(e.path) {
			batch = append(batch, e)
			run.Add(e.path)
		}
	}
	for ; len(sites) > 0; sites = sites[1:] {
		if gather && isFull(run, len(batch)) {
			break
		}
		take(sites[0])
		for ; gather && len(met) > 0; met = met[1:] {
			take(met[0])
		}
	}
	if len(batch) == 0 {
		return sites
	}
	run.Known = l.known
	found := run.Outline(l.delta.Shared)
	if len(batch) > 1 && found.Mixed {
		// Each site must get the outcome that it would get alone, or a warm load could differ from a cold one.
		slices.SortStableFunc(batch, byLevel)
		l.evaluate(batch[:len(batch)/2], false)
		l.evaluate(batch[len(batch)/2:], false)
		return sites
	}
	if len(found.Shared) > len(l.delta.Shared) {
		l.delta.Shared = found.Shared
	}
	var nodes []*outline.Node
	for i, e := range batch {
		e.result = result{Outcome: found.Outcomes[i], peeks: run.Peeked, first: e.first}
		l.record(e)
		nodes = append(nodes, e.Nodes...)
		e.Nodes = nil
	}
	if err := l.nodes.Encode(nodes); err != nil {
		panic(err) // They are plain data, and go to memory.
	}
	return sites
}

// stubOf returns what can stand in for a site, with the values that were given for it, or nil.
func (l *load) stubOf(e *entry) *outline.Input {
	if e == nil || e.stub == nil {
		return nil
	}
	if _, ok := l.given[e.stub.Addr]; ok {
		l.known[e.stub.Addr] = *e.stub
	}
	return e.stub
}

func (l *load) record(e *entry) {
	l.delta.Work.Declarations++
	l.delta.Work.Nodes += len(e.Nodes)
	e.dirty = false
	for a := range e.peeks {
		l.peeked[a]++
	}
	e.declares = e.declares || len(e.Nodes) > 0
	if len(e.Shapes)+len(e.Problems)+len(e.Warnings) > 0 || e.Settings != nil {
		l.noted[e] = true
	}
	for _, node := range e.Nodes {
		e.addrs = append(e.addrs, node.Addr)
		delete(l.removed, node.Addr)
		if node.Kind == lang.Resource {
			e.resources++
		}
	}
	l.resources += e.resources
	if len(e.Nodes) == 0 || len(e.Shapes) > 0 {
		return
	}
	node := e.Nodes[0]
	if slices.Equal(node.Path, e.path) && node.Body.Kind == outline.Struct && l.canStub(node.Kind, e.path) {
		e.stub = &outline.Input{Identity: node.Identity, Written: slices.Sorted(slices.Values(node.Body.Keys))}
		// A site is evaluated again whenever it is given another value.
		e.stub.Value = outline.RespellNode(node.Identity, l.given[node.Addr], &node.Body)
	}
}

// canStub reports whether the readers of the node at a site can do without its source.
func (s *Session) canStub(kind lang.Kind, site slicing.Path) bool {
	return kind != lang.Provider && kind != lang.Assertion && s.program.StandsAlone(site)
}
