package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Inspect reads the objects that the work will update or replace, and returns those that changed since the plan.
func (r *Runner) Inspect(ctx context.Context, work gate.Work) ([]gate.ChangedObject, error) {
	world := eval.NewWorld(work.Terms.Bind(r.parts, work.Store))
	j := newJob(work, world, nil, nil)
	defer j.Close()
	ctx = j.onOccasion(ctx, true)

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
		differing := j.after.Compare(c.Addr, resource.Schema.Block, c.Before, now.Value).Settable
		if len(differing) == 0 {
			return gate.ChangedObject{}, nil
		}
		names := strings.Join(differing, ", ")
		if j.holdsAlready(c.Addr, resource, record, now) {
			reason = fmt.Sprintf("%s has changed since the plan was made (%s)", c.Addr, names)
			return gate.ChangedObject{Reason: reason}, nil
		}
		reason = fmt.Sprintf("%s was changed outside plangate since the plan was made (%s)", c.Addr, names)
	}
	if record == nil || c.Has(report.Converted) || !resource.AsRecorded(ctx, record) {
		return gate.ChangedObject{Reason: reason}, nil
	}
	record, err = resource.Drifted(record, now)
	return gate.ChangedObject{Reason: reason, Record: record}, err
}

// holdsAlready reports whether the record, which may be nil, says what a read has just found.
// It does when another apply changed the object by changing one that refers to it.
func (j *job) holdsAlready(a addr.Addr, resource *eval.Resource, record *state.Record, now eval.Object) bool {
	if record == nil || record.Object == nil {
		return false
	}
	recorded, ok := eval.Decode(record.Object, resource.Schema)
	return ok && len(j.after.Compare(a, resource.Schema.Block, recorded, now.Value).Settable) == 0
}
