package planner

import (
	"context"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// DeclaredSecrets evaluates the source as OpenTofu would on the recorded objects, to learn what that keeps secret.
// It answers for the records and outputs that have secrets here, and reads no object.
//
// A pet with a secret prefix has a secret id here, and so has whatever is named after it. There, neither is secret.
func DeclaredSecrets(ctx context.Context, request Request) (map[addr.Addr]eval.DeclaredSecrets, error) {
	request.Refresh = RefreshNone
	p := newPlanner(request)
	found := map[addr.Addr]eval.DeclaredSecrets{}
	err := fault.Contain(func() error {
		graph, err := p.expand(ctx, false)
		if err != nil {
			return err
		}
		w := p.newPass(graph, nil)
		defer w.close()
		levels := w.levelsWithSecrets()
		for _, level := range slices.Sorted(maps.Keys(levels)) {
			if err := w.findDeclaredSecrets(ctx, levels[level], found); err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// levelsWithSecrets groups the nodes whose records or outputs hold a secret, so that readers come after what they read.
func (w *pass) levelsWithSecrets() map[int][]*lang.Node {
	levels := map[int][]*lang.Node{}
	for a, node := range w.graph.Nodes.Under("") {
		record := w.stored(a)
		isObject := (node.Kind == lang.Resource || node.Kind == lang.Data) && eval.Holds(record, node)
		if (isObject && len(record.Object.Sensitive) > 0) || (node.Kind == lang.Output && w.State.Outputs[a].Sensitive) {
			levels[w.level(node)] = append(levels[w.level(node)], node)
		}
	}
	return levels
}

// findDeclaredSecrets evaluates one level. The pass's run then has its values with the declared marks alone.
func (w *pass) findDeclaredSecrets(
	ctx context.Context, nodes []*lang.Node, found map[addr.Addr]eval.DeclaredSecrets,
) error {
	configs, err := w.run.Configs(ctx, addrsOf(nodes), eval.Stored)
	if err != nil {
		return err
	}
	asRecorded, err := w.applied.Configs(ctx, addrsOf(nodes), eval.Stored)
	if err != nil {
		return err
	}
	for i, node := range nodes {
		if len(configs[i].Diagnostics)+len(asRecorded[i].Diagnostics) > 0 {
			continue
		}
		var declared eval.DeclaredSecrets
		if node.Kind == lang.Output {
			_, declared.Paths = values.Split(eval.OutputValue(configs[i].Value))
			output, err := eval.StoreOutput(asRecorded[i].Value)
			declared.AsApplied = err == nil && sameOutput(output, w.State.Outputs[node.Addr])
			found[node.Addr] = declared
			continue
		}
		t, err := w.World.Schema(node.Source, schema.Kind(node.Kind), node.Type)
		if err != nil {
			return err
		}
		record := w.stored(node.Addr)
		hash := w.run.HashResource(node, t.Block, asRecorded[i].Value).Whole
		declared.AsApplied = hash != "" && hash == record.ConfigHash
		_, declared.Paths = values.Split(objchange.NullWriteOnly(t.Block, configs[i].Value))
		if value, ok := eval.Decode(record.Object, t); ok {
			differing := plan.Differing(configs[i].Value, value)
			for name := range value.Type().AttributeTypes() {
				if !slices.Contains(differing, name) {
					declared.Same = append(declared.Same, name)
				}
			}
			value = values.MarkSensitive(values.Plain(value), declared.Paths)
			w.run.Set(node.Addr, objchange.MarkSensitive(t.Block, value))
		}
		found[node.Addr] = declared
	}
	return nil
}
