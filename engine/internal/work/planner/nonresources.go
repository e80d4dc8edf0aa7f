package planner

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// resolved is what visiting a node that is not a resource found.
type resolved struct {
	value cty.Value
	// recorded is the value that the node's record gives, for a data source or call that has one.
	recorded cty.Value
	deferred *plan.Change
	reasons  reasons
	read     bool
}

// visitOthers visits one level's nodes of every kind but resources and assertions.
func (w *pass) visitOthers(ctx context.Context, nodes []*lang.Node) error {
	configs, err := w.configs(ctx, nodes, eval.Stored)
	if err != nil {
		return err
	}
	results := make([]resolved, len(nodes))
	err = w.run.Each(ctx, len(nodes), func(i int) (err error) {
		results[i], err = w.resolve(ctx, nodes[i], configs[i].Value)
		return err
	})
	if err != nil {
		return err
	}
	for i, node := range nodes {
		if err := w.noteResolved(ctx, node, results[i]); err != nil {
			return err
		}
	}
	return nil
}

func (w *pass) resolve(ctx context.Context, node *lang.Node, config cty.Value) (resolved, error) {
	if node.Kind == lang.Data {
		return w.resolveData(ctx, node, config)
	}
	value, err := w.run.Resolve(ctx, node, config, eval.Stored)
	result := resolved{value: value}
	if err != nil || node.Kind != lang.Call {
		return result, err
	}
	result.recorded, _ = w.run.KeptResult(node, config)
	return result, nil
}

func (w *pass) noteResolved(ctx context.Context, node *lang.Node, result resolved) error {
	w.run.Set(node.Addr, result.value)
	if node.Kind != lang.Data && node.Kind != lang.Call {
		return w.noteAmbient(ctx, node, result.value)
	}
	if result.reasons != nil {
		w.reached[node.Addr] = result.reasons
	}
	if result.read {
		w.dataReads++
	}
	if result.deferred != nil {
		w.changes[node.Addr] = result.deferred
	}
	if result.recorded != cty.NilVal && result.recorded.RawEquals(result.value) {
		w.settle(node)
		return nil
	}
	w.causes[node.Addr] = w.cause(node, nil)
	w.spread(node.Addr, result.value)
	return nil
}

// noteAmbient compares the value of a node without a record to the one that the baseline assumes.
func (w *pass) noteAmbient(ctx context.Context, node *lang.Node, value cty.Value) error {
	var hash string
	switch node.Kind {
	case lang.Ephemeral, lang.SecretEnv:
		hash = "never stored"
	case lang.Provider:
		setup, err := w.run.Setup(ctx, node.Addr)
		if err != nil {
			return err
		}
		// Its attributes can be read like any node's, so the secret ones count too.
		if installed, ok := w.World.Catalog.Get(node.Source); ok && setup.Hash != "" {
			hash = installed.Version + installed.SchemaHash + fmt.Sprint(w.run.Hash(value))
		}
	default:
		hash = w.run.Hash(value).Whole
	}
	if assumed, _ := w.ambient.Get(node.Addr); hash == "" || hash != assumed {
		w.ambientChanged(node, value, hash)
	}
	if node.Kind == lang.Output {
		if same, err := w.planOutput(node, value); !same {
			return err
		}
	}
	if hash != "" {
		w.settle(node)
	}
	return nil
}

func (w *pass) ambientChanged(node *lang.Node, value cty.Value, hash string) {
	if hash == "" || w.inputsDiffer(node) {
		w.causes[node.Addr] = w.cause(node, nil)
		w.spread(node.Addr, value)
		return
	}
	w.ambient.Set(node.Addr, hash)
	w.graph.EachDependent(node.Addr, w.doubtedThrough, func(dependent addr.Addr) {
		if _, already := w.suspects.Get(dependent); !already {
			w.suspects.Set(dependent, struct{}{})
		}
		w.push(dependent, true)
	})
}
