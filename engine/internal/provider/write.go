package provider

import (
	"cmp"
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// ApplyLease is a lease that can also change objects.
type ApplyLease struct{ *Lease }

// Applied is the outcome of an apply. With an error, Value is the partial state, or null if none came.
type Applied struct {
	Object
	Legacy bool
	// Answered is false when the provider may have acted and did not say how, as when it crashed.
	// It is true for a request that was never sent.
	Answered bool
}

// Write is the chance to change one object, in a process that is already chosen.
type Write struct {
	lease    *Lease
	instance *instance
}

// BeginWrite chooses the process for a write. The caller must call End.
//
// Writes of one lease that overlap go to one process, even after the lease has moved on to another,
// since a provider keeps its writes to one parent apart only within a process.
func (l ApplyLease) BeginWrite() (*Write, error) {
	current, err := l.begin(context.Background())
	if err != nil {
		return nil, err
	}
	defer l.finish(current)
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if l.stopped {
		return nil, fault.New(fault.Interrupted, "Plan again to see what is left to do.", "the apply was stopped")
	}
	if l.writes == 0 || l.writer.holds == 0 || l.writer.broken() || l.writer.stopping {
		l.writer = current
	}
	l.writes++
	l.hold(l.writer)
	return &Write{lease: l.Lease, instance: l.writer}, nil
}

// NeedsRenewal reports whether running writes keep the lease to a process that it would leave.
func (l *Lease) NeedsRenewal() bool {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	return l.writes > 0 && l.writer != l.instance
}

// Process names the provider's process, among all on any machine.
func (w *Write) Process() string { return w.instance.id }

// End gives the process back.
func (w *Write) End() {
	w.lease.pool.mu.Lock()
	w.lease.writes--
	w.lease.pool.mu.Unlock()
	w.lease.finish(w.instance)
}

// Apply carries out a planned change. It takes no context, because a cancelled call would lose its answer.
func (w *Write) Apply(typ string, prior cty.Value, planned Object, config cty.Value) (Applied, error) {
	applied, err := w.apply(typ, prior, planned, config)
	if err != nil {
		w.lease.blame(w.instance)
	} else {
		w.lease.credit()
	}
	return applied, err
}

func (w *Write) apply(typ string, prior cty.Value, planned Object, config cty.Value) (Applied, error) {
	c := w.lease.codec(applyResource, schema.Resource, typ)
	request := &wire.ApplyResourceChange_Request{
		TypeName: typ, PriorState: c.encode(prior), PlannedState: c.encode(planned.Value), Config: c.encode(config),
		PlannedPrivate: planned.Private, PlannedIdentity: c.encodeIdentity(planned.Identity),
		ProviderMeta: w.lease.meta(),
	}
	if c.err != nil {
		return Applied{Object: Object{Value: cty.NullVal(cty.DynamicPseudoType)}, Answered: true}, c.err
	}
	w.lease.count(w.instance)
	var response wire.ApplyResourceChange_Response
	if err := w.instance.conn.invoke(context.Background(), c.call, request, &response); err != nil {
		_, unsent := errors.AsType[unsentError](err)
		return Applied{Object: Object{Value: c.decode(null)}, Answered: unsent}, err
	}
	warnings, err := diagnose(response.GetDiagnostics())
	value := c.decode(response.GetNewState())
	applied := Applied{Legacy: response.GetLegacyTypeSystem(), Answered: c.err == nil}
	applied.Object = Object{
		Value: value, Private: response.GetPrivate(),
		Identity: c.decodeIdentity(response.GetNewIdentity(), planned.Identity), Warnings: warnings,
	}
	return applied, cmp.Or(err, c.err)
}
