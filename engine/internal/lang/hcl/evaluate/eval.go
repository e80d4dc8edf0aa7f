package evaluate

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/expand"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Eval implements [lang.Evaluator]. A node that does not evaluate on these inputs has Diagnostics;
// an error means that nothing was evaluated.
func (e *Evaluator) Eval(
	ctx context.Context, graph *lang.Graph, addrs []addr.Addr, valueOf func(addr.Addr) cty.Value,
) ([]lang.Config, error) {
	configs := make([]lang.Config, len(addrs))
	// asked holds the nodes that the worker must evaluate, and places their indexes in addrs.
	var asked []*lang.Node
	var places []int
	for i, a := range addrs {
		node, declared := graph.Nodes.Get(a)
		if !declared {
			return nil, fault.New(fault.NotFound, "Plan again.", "the specification does not declare %s", a)
		}
		if constant := recipeOf(node).constant; len(constant) > 0 {
			configs[i] = configOf(node, expand.Result{Value: constant})
		} else {
			asked = append(asked, node)
			places = append(places, i)
		}
	}
	if len(asked) == 0 {
		return configs, nil
	}
	results, err := e.ask(ctx, graph, asked, newEvalRequest(ctx, asked, valueOf))
	if err != nil {
		return nil, err
	}
	for i, result := range results {
		configs[places[i]] = configOf(asked[i], result)
	}
	return configs, nil
}

func recipeOf(node *lang.Node) *recipe { return node.Recipe.(*recipe) }

// newEvalRequest sends only the attributes that are read, and each once.
func newEvalRequest(ctx context.Context, nodes []*lang.Node, valueOf func(addr.Addr) cty.Value) *expand.EvalRequest {
	request := &expand.EvalRequest{Occasion: occasionOf(ctx)}
	sent := map[lang.Reference]bool{}
	for _, node := range nodes {
		request.Nodes = append(request.Nodes, node.Addr)
		for _, reference := range recipeOf(node).inputs {
			if sent[reference] {
				continue
			}
			sent[reference] = true
			if v, isGiven := expand.Part(valueOf(reference.Addr), reference); isGiven {
				input := expand.Input{Reference: reference, Value: packed.Append(nil, v)}
				request.Inputs = append(request.Inputs, input)
			}
		}
	}
	return request
}

func (e *Evaluator) ask(
	ctx context.Context, graph *lang.Graph, nodes []*lang.Node, request *expand.EvalRequest,
) ([]expand.Result, error) {
	if err := e.turns.Take(ctx); err != nil {
		return nil, err
	}
	defer e.turns.End()
	for {
		if err := e.prepare(ctx, graph, nodes); err != nil {
			return nil, err
		}
		reply, err := call[expand.EvalReply](ctx, e.process, methodEval, request)
		switch {
		case err != nil:
			e.mirror = mirror{}
			return nil, err
		case reply.Wants.Lost:
			e.mirror = mirror{}
		case len(reply.Wants.Files) > 0:
			return nil, &lang.NeedsFiles{Lookups: reply.Wants.Files}
		case len(reply.Wants.Calls) > 0:
			if err := answer(ctx, &request.Occasion, reply.Wants.Calls); err != nil {
				return nil, err
			}
		default:
			return reply.Results, nil
		}
	}
}

// largestPart is how many nodes of one version a worker is asked for, before it loads the whole root.
const largestPart = 100

// prepare has the worker hold some nodes of a graph. One that has never needed the whole root loads only a part,
// so that an apply of two changes does not make a second copy of a large estate.
func (e *Evaluator) prepare(ctx context.Context, graph *lang.Graph, nodes []*lang.Node) error {
	m := &e.mirror
	if m.holds(graph, nodes) {
		return nil
	}
	request := e.newRequest(graph.Input)
	if m.source == graph.Input.Source {
		request.Only = slices.Clone(m.part)
	}
	if !m.isWhole && len(request.Only)+len(nodes) <= largestPart {
		for _, node := range nodes {
			request.Only = append(request.Only, node.Addr)
		}
		if !m.parsedAll && e.loadsFromFewFiles(ctx, graph, nodes, *request) {
			return nil
		}
		if _, _, err := e.load(ctx, graph.Input, request); err != nil || m.holds(graph, nodes) {
			return err
		}
	}
	_, _, err := e.load(ctx, graph.Input, e.newRequest(graph.Input))
	return err
}

// loadsFromFewFiles tries a part on only the files that it and its dependencies are written in. It reports whether
// that gave the nodes that the whole root has. A mistake may be owed to a missing file, so it only says no.
func (e *Evaluator) loadsFromFewFiles(
	ctx context.Context, graph *lang.Graph, nodes []*lang.Node, request expand.LoadRequest,
) bool {
	files := map[string]bool{}
	for _, a := range request.Only {
		written := []addr.Addr{a}
		if node, declared := graph.Nodes.Get(a); declared {
			written = append(written, node.Deps...)
		}
		for _, a := range written {
			if node, declared := graph.Nodes.Get(a); declared {
				for _, name := range node.Files {
					files[name] = true
				}
			}
		}
	}
	request.OnlyFiles = slices.Sorted(maps.Keys(files))
	_, _, err := e.load(ctx, graph.Input, &request)
	return err == nil && e.mirror.holds(graph, nodes)
}

func configOf(node *lang.Node, result expand.Result) lang.Config {
	if len(result.Diagnostics) > 0 {
		return lang.Config{Diagnostics: result.Diagnostics}
	}
	config := lang.Config{Value: packed.Value(result.Value), Import: result.Import, ImportUnknown: result.ImportUnknown}
	if len(result.ImportIdentity) > 0 {
		config.ImportIdentity = packed.Value(result.ImportIdentity)
	}
	if unset := recipeOf(node).unset; unset != nil {
		attributes := maps.Clone(unset)
		maps.Copy(attributes, config.Value.AsValueMap())
		config.Value = cty.ObjectVal(attributes)
	}
	return config
}
