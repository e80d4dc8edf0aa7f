package planner

import (
	"context"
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

// DeclaredSecrets evaluates the source on the recorded objects, to learn what OpenTofu would keep secret of them.
// It answers for the records and outputs that have secrets here, and reads no object.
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
		for a, node := range graph.Nodes.Under("") {
			if !w.holdsSecret(node) {
				continue
			}
			found[a], err = w.declaredSecrets(ctx, node)
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

func (w *pass) holdsSecret(node *lang.Node) bool {
	if node.Kind == lang.Output {
		return w.State.Outputs[node.Addr].Sensitive
	}
	record := w.stored(node.Addr)
	isObject := node.Kind == lang.Resource || node.Kind == lang.Data
	return isObject && eval.Holds(record, node) && len(record.Object.Sensitive) > 0
}

// declaredSecrets gives the zero value for a node that does not evaluate on what is recorded.
func (w *pass) declaredSecrets(ctx context.Context, node *lang.Node) (declared eval.DeclaredSecrets, err error) {
	config, err := w.run.ConfigWithoutEchoes(ctx, node.Addr)
	if err != nil || len(config.Diagnostics) > 0 {
		return declared, err
	}
	if node.Kind == lang.Output {
		_, declared.Paths = values.Split(eval.OutputValue(config.Value))
		output, err := eval.StoreOutput(config.Value)
		declared.AsApplied = err == nil && slices.Equal(output.Value, w.State.Outputs[node.Addr].Value)
		return declared, nil
	}
	t, err := w.World.Schema(node.Source, schema.Kind(node.Kind), node.Type)
	if err != nil {
		return declared, err
	}
	record := w.stored(node.Addr)
	_, declared.AsApplied = w.run.ConfigAsRecorded(ctx, node.Addr, record)
	_, declared.Paths = values.Split(objchange.NullWriteOnly(t.Block, config.Value))
	if value, ok := eval.Decode(record.Object, t); ok {
		differing := plan.Differing(config.Value, value)
		for name := range value.Type().AttributeTypes() {
			if !slices.Contains(differing, name) {
				declared.Same = append(declared.Same, name)
			}
		}
	}
	return declared, nil
}
