package lang

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Dialect says whose rules hold where the languages differ, and whose words a message uses.
type Dialect int

// The dialects.
const (
	CUE Dialect = iota
	OpenTofu
)

// Graph is the nodes of one version of a specification. It is immutable.
type Graph struct {
	Nodes    addr.Tree[*Node]
	Shapes   []Shape
	Settings Settings
	Dialect  Dialect
	// Refactoring must not be changed once a graph has it.
	Refactoring Refactoring
	// FindOutsideInput is set by the front end. It names what can bear on the edits between two graphs from outside
	// their text, such as a tag or one of their Shapes, or returns "" for nothing. Ask OutsideInput instead.
	FindOutsideInput func(before, after *Graph) string
	// Given is the Input.Given that the graph was loaded with.
	Given map[addr.Addr]cty.Value
	// Input is all that it was loaded with, so that any evaluator of its language can evaluate it.
	Input Input
	// Warnings holds what is valid, and most likely not what was meant.
	Warnings []fault.Diagnostic

	dependents addr.Tree[[]addr.Addr]
	// others holds the nodes that are not resources, by kind.
	others  map[Kind]addr.Tree[*Node]
	history history
}

// Dependents returns the nodes that have a among their Deps, sorted. The caller must not change the slice.
func (g *Graph) Dependents(a addr.Addr) []addr.Addr {
	dependents, _ := g.dependents.Get(a)
	return slices.Clip(dependents)
}

// WarningTexts words the warnings, each with its place.
func (g *Graph) WarningTexts() (texts []string) {
	for _, d := range g.Warnings {
		texts = append(texts, fmt.Sprintf("%s:%d:%d: %s", d.File, d.Line, d.Column, d.Message))
	}
	return texts
}

// Count returns the number of nodes of a kind.
func (g *Graph) Count(kind Kind) int {
	if kind != Resource {
		return g.others[kind].Len()
	}
	count := g.Nodes.Len()
	for _, nodes := range g.others {
		count -= nodes.Len()
	}
	return count
}

// OfKind yields the nodes of a kind, in order of address.
func (g *Graph) OfKind(kind Kind) iter.Seq[*Node] {
	nodes := g.Nodes
	if kind != Resource {
		nodes = g.others[kind]
	}
	return func(yield func(*Node) bool) {
		for _, node := range nodes.Under("") {
			if node.Kind == kind && !yield(node) {
				return
			}
		}
	}
}

// Since returns, sorted, the nodes that were added or removed since old, or whose Fingerprint,
// Deps, From or Lifecycle differ. It costs the change if old is recent; old may be any graph, or nil.
func (g *Graph) Since(old *Graph) []addr.Addr {
	if old == nil {
		old = &Graph{}
	}
	candidates, related := g.history.mayDiffer(old.history)
	if !related {
		for _, graph := range []*Graph{g, old} {
			for a := range graph.Nodes.Under("") {
				candidates = append(candidates, a)
			}
		}
	}
	differing := slices.DeleteFunc(addr.Sorted(candidates), func(a addr.Addr) bool {
		before, _ := old.Nodes.Get(a)
		after, _ := g.Nodes.Get(a)
		return alike(before, after)
	})
	g.history.noteDiffering(old.history, differing)
	return differing
}

// alike reports whether two versions of a node plan the same. A node that is not declared is nil.
func alike(a, b *Node) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil {
		return false
	}
	return a.Fingerprint == b.Fingerprint && a.From == b.From &&
		slices.Equal(a.Deps, b.Deps) && reflect.DeepEqual(a.Lifecycle, b.Lifecycle)
}

// Edit returns the graph with some nodes set and others removed.
func (g *Graph) Edit(set []*Node, removed []addr.Addr) *Graph {
	e := graphEdit{
		from:   g,
		nodes:  g.Nodes.Edit(),
		others: map[Kind]addr.Editor[*Node]{},
		edges:  addr.Relinks{},
	}
	touched := slices.Clone(removed)
	for _, a := range removed {
		e.replace(a, nil)
	}
	byAddr := func(a, b *Node) int { return cmp.Compare(a.Addr, b.Addr) }
	for _, node := range slices.SortedStableFunc(slices.Values(set), byAddr) {
		e.replace(node.Addr, node)
		touched = append(touched, node.Addr)
	}
	next := &Graph{Nodes: e.nodes.Done(), dependents: e.edges.Apply(g.dependents), others: map[Kind]addr.Tree[*Node]{}}
	next.history = g.history.then(touched)
	maps.Copy(next.others, g.others)
	for kind, editor := range e.others {
		next.others[kind] = editor.Done()
	}
	return next
}

type graphEdit struct {
	from   *Graph
	nodes  addr.Editor[*Node]
	others map[Kind]addr.Editor[*Node]
	edges  addr.Relinks
}

func (e *graphEdit) replace(a addr.Addr, node *Node) {
	old, _ := e.nodes.Get(a)
	e.edges.Change(a, depsOf(old), depsOf(node))
	if old != nil && old.Kind != Resource {
		e.ofKind(old.Kind).Delete(a)
	}
	if node == nil {
		e.nodes.Delete(a)
		return
	}
	e.nodes.Set(a, node)
	if node.Kind != Resource {
		e.ofKind(node.Kind).Set(a, node)
	}
}

func depsOf(node *Node) []addr.Addr {
	if node == nil {
		return nil
	}
	return node.Deps
}

func (e *graphEdit) ofKind(kind Kind) addr.Editor[*Node] {
	if _, ok := e.others[kind]; !ok {
		e.others[kind] = e.from.others[kind].Edit()
	}
	return e.others[kind]
}
