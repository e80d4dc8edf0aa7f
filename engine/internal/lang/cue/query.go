package cue

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// query gathers the nodes that CUE is to evaluate, and the attributes that they read.
type query struct {
	outline.EvalRequest
	*evaluation
	graph *lang.Graph
	// attributes holds what is read of each node, and whole the nodes that are read as one value.
	attributes map[addr.Addr]map[string]cty.Value
	whole      map[addr.Addr]bool
	// asked holds the targets, and taken the long lists whose reads are among the attributes.
	asked map[addr.Addr]bool
	taken map[*readList]bool
}

func newQuery(ev *evaluation, graph *lang.Graph) *query {
	return &query{
		EvalRequest: outline.EvalRequest{Groups: map[addr.Addr][]addr.Addr{}},
		evaluation:  ev, graph: graph, attributes: map[addr.Addr]map[string]cty.Value{},
		whole: map[addr.Addr]bool{}, asked: map[addr.Addr]bool{}, taken: map[*readList]bool{},
	}
}

func (q *query) add(n *lang.Node) {
	if q.asked[n.Addr] {
		return
	}
	r := recipeOf(n)
	for _, formula := range formulasOf(r.values()...) {
		q.takeAll(formula.Reads)
		for _, i := range formula.Shared {
			if !q.taken[r.lists[i]] {
				q.taken[r.lists[i]] = true
				q.takeAll(r.lists[i].reads)
			}
		}
	}
	reads := n.Reads
	for _, read := range r.given {
		// The node is there, and is what it is, for the values that the graph was loaded with.
		q.take(read, q.graph.Given[read.Node.Addr], true)
		reads = append(slices.Clip(reads), read.Node.Addr)
	}
	for _, a := range reads {
		if lang.IsGroup(a) {
			group, _ := q.graph.Nodes.Get(a)
			q.Groups[a] = group.Reads
		}
	}
	q.asked[n.Addr] = true
	q.Targets = append(q.Targets, outline.Target{Identity: identityOf(n), Path: r.path, Reads: reads})
}

func identityOf(n *lang.Node) outline.Identity {
	return outline.Identity{Addr: n.Addr, Kind: n.Kind, Source: n.Source, Type: n.Type}
}

func (q *query) takeAll(reads []outline.Read) {
	for _, read := range reads {
		q.take(read, q.input(read.Node.Addr), false)
	}
}

// take notes the attributes that a read touches.
func (q *query) take(read outline.Read, node cty.Value, replace bool) {
	a := read.Node.Addr
	if q.attributes[a] == nil {
		q.attributes[a] = map[string]cty.Value{}
	}
	var names []string
	if len(read.Path) > 0 {
		names = []string{read.Path[0].Label}
	} else if node.Type().IsObjectType() {
		q.whole[a] = true
		names = slices.Collect(maps.Keys(node.Type().AttributeTypes()))
	}
	for _, name := range names {
		if _, ok := q.attributes[a][name]; ok && !replace {
			continue
		}
		if value, found := follow(node, []addr.Step{{Label: name}}); found {
			q.attributes[a][name] = value
		}
	}
}

func (q *query) describeInputs() {
	q.Inputs = make(map[addr.Addr]outline.Input, len(q.attributes))
	for a, attributes := range q.attributes {
		node, ok := q.graph.Nodes.Get(a)
		if !ok {
			continue
		}
		value, marks := cty.ObjectVal(attributes).UnmarkDeep()
		q.secret = q.secret || len(marks) > 0
		input := outline.Input{Identity: identityOf(node), Whole: q.whole[a]}
		input.Value = outline.RespellNode(input.Identity, toOutline(value), &recipeOf(node).body)
		for _, attribute := range node.Attributes {
			input.Written = append(input.Written, attribute.Name)
		}
		q.Inputs[a] = input
	}
}

// ask has the worker evaluate the targets of a query.
func (e *Evaluator) ask(ctx context.Context, q *query) error {
	if len(q.Targets) == 0 {
		return nil
	}
	q.describeInputs()
	if err := e.turns.Take(ctx); err != nil {
		return err
	}
	defer e.turns.End()
	answer, err := exchange[outline.Results](ctx, e, q.graph.Input, outline.MethodEval, &q.EvalRequest, &q.Source)
	if err != nil {
		return err
	}
	q.results = *answer
	e.count(Work{Expressions: len(q.results)})
	if len(q.results) != len(q.Targets) {
		return fmt.Errorf("the evaluator gave %d values for %d nodes", len(q.results), len(q.Targets))
	}
	return nil
}
