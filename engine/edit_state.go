package engine

import (
	"context"
	"time"

	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// RemoveRequest asks to forget the resources at or beneath some addresses.
type RemoveRequest struct {
	Addrs  []string `json:"addrs"`
	Reason string   `json:"reason,omitempty"`
}

// RenameRequest asks to put one address, or one provider's source, in the place of another.
type RenameRequest struct {
	Old    string `json:"old"`
	New    string `json:"new"`
	Reason string `json:"reason,omitempty"`
}

// PlanRemove stores a plan that drops records and leaves their objects.
//
// Like [Engine.PlanMove] and [Engine.PlanReplaceProvider], it needs neither the specification nor a provider,
// and only a direct caller may use it. [Engine.Apply] carries the plan out.
func (e *Engine) PlanRemove(ctx context.Context, caller Caller, request RemoveRequest) (*Document, error) {
	return e.editState(ctx, caller, "state-rm", request, func(r planner.Request) (made *plan.Plan, err error) {
		r.Reason = request.Reason
		r.Forget, err = e.parseAddrList("addrs", request.Addrs)
		if err != nil {
			return nil, err
		}
		return planner.Remove(r)
	})
}

// PlanMove stores a plan that gives a resource, or a group of them, a new address.
func (e *Engine) PlanMove(ctx context.Context, caller Caller, request RenameRequest) (*Document, error) {
	return e.editState(ctx, caller, "state-mv", request, func(r planner.Request) (*plan.Plan, error) {
		r.Reason = request.Reason
		addrs, err := e.parseAddrList("address", []string{request.Old, request.New})
		if err != nil {
			return nil, err
		}
		return planner.Move(r, addrs[0], addrs[1])
	})
}

// PlanReplaceProvider stores a plan that hands the resources of one provider to another, such as a fork.
func (e *Engine) PlanReplaceProvider(ctx context.Context, caller Caller, request RenameRequest) (*Document, error) {
	return e.editState(ctx, caller, "state-replace-provider", request, func(r planner.Request) (*plan.Plan, error) {
		r.Reason = request.Reason
		for _, source := range []string{request.Old, request.New} {
			if err := install.CheckSource(source); err != nil {
				return nil, fault.New(fault.InvalidArgument, "Give a source such as hashicorp/random.", "%w", err)
			}
		}
		return planner.ReplaceProvider(r, request.Old, request.New)
	})
}

// editState has the gate judge and store a plan that is made from the state alone.
func (e *Engine) editState(
	ctx context.Context, caller Caller, act string, arguments any, makePlan func(planner.Request) (*plan.Plan, error),
) (*Document, error) {
	var doc *Document
	err := e.call(ctx, caller, act, arguments, func(c *state.Call) error {
		if err := caller.atGate().RequireOperator("editing the state"); err != nil {
			return err
		}
		terms, err := e.gate.Terms(ctx, c.Store, caller.atGate())
		if err != nil {
			return err
		}
		records, err := c.Store.Snapshot(ctx)
		if err != nil {
			return err
		}
		noSource := snapshot.New(".", nil)
		made, err := makePlan(planner.Request{
			World:   eval.NewWorld(terms.Bind(e.parts, c.Store)),
			Input:   lang.Input{Source: noSource},
			State:   records,
			Estate:  c.Store.Estate(),
			Actor:   caller.Actor,
			Command: caller.Command,
			Now:     time.Now().UTC(),
		})
		if err != nil {
			return err
		}
		made.Language = e.languageUnlessCUE()
		saved, err := e.gate.Plans.Save(ctx, c, plans.Draft{
			Plan:     made,
			Source:   noSource,
			Policies: terms.Policies,
			Trusted:  caller.atGate().Trusted,
			Lifetime: e.options.Limits.PlanLifetime,
		})
		if err != nil {
			return err
		}
		doc = saved.Document
		return nil
	})
	return doc, err
}
