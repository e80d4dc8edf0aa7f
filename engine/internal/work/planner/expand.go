package planner

import (
	"context"
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// expand loads the graph. Where the set of nodes depends on other nodes, it finds their values
// (planned ones, or else recorded ones) and loads again until nothing more changes.
func (p *planner) expand(ctx context.Context, planned bool) (*lang.Graph, error) {
	const deepest = 100
	if p.Baseline != nil {
		p.Input.Given = p.Baseline.given
	}
	for round := range deepest {
		graph, err := p.World.Evaluator.Load(ctx, p.Input)
		if err != nil && round == 0 && len(p.Input.Given) > 0 {
			p.Input.Given = nil // The values of an earlier plan were only a guess.
			continue
		}
		if err != nil {
			return nil, err
		}
		p.Baseline = p.Baseline.advance(graph, p.State)
		if planned {
			p.moves, err = p.resolveMoves(ctx, graph)
			if err != nil {
				return nil, err
			}
		}
		given, err := p.shapeInputs(ctx, graph, planned)
		if err != nil || maps.EqualFunc(given, p.Input.Given, cty.Value.RawEquals) {
			return graph, err
		}
		p.Input.Given = given
	}
	return nil, fault.New(fault.InvalidSpec, "Make the set of resources depend on fewer computed values.",
		"the set of resources still changes after %d rounds of evaluation", deepest)
}

// shapeInputs finds the values of the nodes that decide which other nodes exist.
func (p *planner) shapeInputs(ctx context.Context, graph *lang.Graph, planned bool) (map[addr.Addr]cty.Value, error) {
	if len(graph.Shapes) == 0 {
		return nil, nil //nolint:nilnil // No shape, no input.
	}
	given := map[addr.Addr]cty.Value{}
	covered := scope{}
	for _, shape := range graph.Shapes {
		for _, read := range shape.Reads {
			if nodeAt(graph, read.Addr) != nil {
				given[read.Addr] = cty.NilVal
				covered.add(graph, read.Addr)
			}
		}
	}
	if err := p.Checker.CheckPass(ctx, graph, covered.has); err != nil {
		return nil, err
	}
	var w *pass
	var err error
	if planned {
		w, err = p.walk(ctx, graph, covered, false)
	} else {
		w = p.newPass(graph, covered)
	}
	defer w.close()
	if err != nil {
		return nil, err
	}
	for a := range given {
		if given[a], err = w.run.Value(ctx, a, eval.Stored); err != nil {
			return nil, err
		}
	}
	return given, nil
}
