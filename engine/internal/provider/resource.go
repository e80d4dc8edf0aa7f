package provider

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// Planned is the provider's plan for an object.
type Planned struct {
	Object
	RequiresReplace []cty.Path
	// Legacy is set by providers whose SDK cannot keep the promises of a plan exactly.
	Legacy bool
}

// Read returns the object as it is now. Its Value is null when it is gone.
func (l *Lease) Read(ctx context.Context, typ string, current Object) (Object, error) {
	c := l.codec(readResource, schema.Resource, typ)
	var response wire.ReadResource_Response
	warnings, err := l.exchange(ctx, c, &wire.ReadResource_Request{
		TypeName: typ, CurrentState: c.encode(current.Value), Private: current.Private,
		CurrentIdentity: c.encodeIdentity(current.Identity), ProviderMeta: l.meta(), ClientCapabilities: capabilities,
	}, &response)
	if err != nil {
		return Object{Warnings: warnings}, err
	}
	object := Object{
		Value: c.known(c.decode(response.GetNewState())), Private: response.GetPrivate(),
		Identity: c.decodeIdentity(response.GetNewIdentity(), current.Identity), Warnings: warnings,
	}
	return object, c.err
}

// Plan asks what the object will become. The prior value is null for a create; proposed and config are for a destroy.
func (l *Lease) Plan(ctx context.Context, typ string, prior Object, proposed, config cty.Value) (Planned, error) {
	c := l.codec(planResource, schema.Resource, typ)
	var response wire.PlanResourceChange_Response
	warnings, err := l.exchange(ctx, c, &wire.PlanResourceChange_Request{
		TypeName:           typ,
		PriorState:         c.encode(prior.Value),
		ProposedNewState:   c.encode(proposed),
		Config:             c.encode(config),
		PriorPrivate:       prior.Private,
		PriorIdentity:      c.encodeIdentity(prior.Identity),
		ProviderMeta:       l.meta(),
		ClientCapabilities: capabilities,
	}, &response)
	if err != nil {
		return Planned{Object: Object{Warnings: warnings}}, err
	}
	planned := Planned{Legacy: response.GetLegacyTypeSystem(), Object: Object{
		Value: c.decode(response.GetPlannedState()), Private: response.GetPlannedPrivate(),
		Identity: c.decodeIdentity(response.GetPlannedIdentity(), prior.Identity), Warnings: warnings,
	}}
	for _, path := range response.GetRequiresReplace() {
		planned.RequiresReplace = append(planned.RequiresReplace, valuePath(path))
	}
	return planned, c.err
}

// Import returns what the provider makes of an id. The object is complete only after a Read.
func (l *Lease) Import(ctx context.Context, typ, id string) (Object, error) {
	return l.importObject(ctx, typ, id, nil)
}

// ImportIdentity is Import for an object that is named by its identity.
func (l *Lease) ImportIdentity(ctx context.Context, typ string, identity json.RawMessage) (Object, error) {
	return l.importObject(ctx, typ, "", identity)
}

func (l *Lease) importObject(ctx context.Context, typ, id string, identity json.RawMessage) (Object, error) {
	c := l.codec(importResource, schema.Resource, typ)
	var response wire.ImportResourceState_Response
	request := &wire.ImportResourceState_Request{
		TypeName: typ, Id: id, Identity: c.encodeIdentity(identity), ClientCapabilities: capabilities,
	}
	warnings, err := l.exchange(ctx, c, request, &response)
	if err != nil {
		return Object{Warnings: warnings}, err
	}
	// Old providers add related objects of other types, which have their own declarations here.
	imported := response.GetImportedResources()
	found := slices.DeleteFunc(imported, func(r *wire.ImportResourceState_ImportedResource) bool {
		return r.GetTypeName() != typ
	})
	if len(found) != 1 {
		return Object{Warnings: warnings}, failure("Import the id of exactly one existing object.",
			"the provider found %d objects of type %s for the id %q", len(found), typ, id+string(identity))
	}
	object := Object{
		Value: c.present(cty.UnknownAsNull(c.decode(found[0].GetState()))), Private: found[0].GetPrivate(),
		Identity: c.decodeIdentity(found[0].GetIdentity(), nil), Warnings: warnings,
	}
	return object, c.err
}
