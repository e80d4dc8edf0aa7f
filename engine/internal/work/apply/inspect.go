package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Inspect reads the objects that the work will update or replace, and returns those that changed since the plan.
func (r *Runner) Inspect(ctx context.Context, work gate.Work) ([]gate.ChangedObject, error) {
	world := eval.NewWorld(work.Terms.Bind(r.parts, work.Store))
	j := newJob(work, world, nil, nil)
	defer j.Close()

	changes := slices.DeleteFunc(slices.Clone(j.Part), func(c *plan.Change) bool { return !c.Overwrites() })
	found := make([]gate.ChangedObject, len(changes))
	err := j.after.Each(ctx, len(changes), func(i int) (err error) {
		found[i], err = j.inspect(ctx, changes[i])
		return err
	})
	return slices.DeleteFunc(found, func(object gate.ChangedObject) bool { return object.Reason == "" }), err
}

// inspect reads one object. The reason is empty if it is as the plan found it.
func (j *job) inspect(ctx context.Context, c *plan.Change) (gate.ChangedObject, error) {
	record := j.record(c.RecordAddr())
	node := j.after.Node(c.Addr)
	var resource *eval.Resource
	var err error
	switch {
	case j.changesUpstream(node.Instance):
		return gate.ChangedObject{}, nil // Its provider cannot be set up until the apply has begun.
	case c.ImportID != "":
		record = nil
		resource, err = j.after.Resource(ctx, node)
	case eval.Holds(record, node):
		resource, err = j.after.Resource(ctx, node)
	default:
		resource, err = j.recorded(ctx, record)
	}
	if err != nil {
		return gate.ChangedObject{}, err
	}
	now, err := resource.Read(ctx, eval.Object{Value: c.Before, Private: c.Private, Identity: c.Identity})
	if err != nil {
		return gate.ChangedObject{}, err
	}
	reason := fmt.Sprintf("%s is gone, or was changed outside plangate, since the plan was made", c.Addr)
	if !now.Value.IsNull() {
		differing := configurableDifferences(resource.Schema.Block, c.Before, now.Value)
		if len(differing) == 0 {
			return gate.ChangedObject{}, nil
		}
		reason = fmt.Sprintf("%s was changed outside plangate since the plan was made (%s)", c.Addr, strings.Join(differing, ", "))
	}
	if record == nil {
		return gate.ChangedObject{Reason: reason}, nil
	}
	record, err = resource.Drifted(record, now)
	return gate.ChangedObject{Reason: reason, Record: record}, err
}

func configurableDifferences(block *schema.Block, a, b cty.Value) []string {
	a, b = configurable(block, values.Plain(a)), configurable(block, values.Plain(b))
	return slices.DeleteFunc(plan.Differing(a, b), func(name string) bool { return objchange.Equivalent(a.GetAttr(name), b.GetAttr(name)) })
}

// configurable sets to null what only the provider can set.
func configurable(block *schema.Block, object cty.Value) cty.Value {
	if object.IsNull() {
		return object
	}
	return values.MapElements(object, func(name string, v cty.Value) cty.Value {
		nested := block.Blocks[name]
		if attribute := block.Attributes[name]; attribute != nil {
			if !attribute.Optional && !attribute.Required {
				return cty.NullVal(v.Type())
			}
			nested = attribute.Nested
		}
		switch {
		case nested == nil || v.IsNull():
			return v
		case nested.Nesting == schema.Single || nested.Nesting == schema.Group:
			return configurable(nested.Block, v)
		default:
			return values.MapElements(v, func(_ string, element cty.Value) cty.Value { return configurable(nested.Block, element) })
		}
	})
}
