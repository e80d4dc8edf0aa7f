package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
)

func (s server) ValidateResourceConfig(
	ctx context.Context, in *tfprotov6.ValidateResourceConfigRequest,
) (*tfprotov6.ValidateResourceConfigResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	if config := c.decode(in.Config, r.valueType()); !c.failed && r.Validate != nil {
		c.check(r.Validate(c, config))
	}
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: c.diagnostics}, nil
}

func (r *Resource) valueType() cty.Type { return r.Schema.Block.ImpliedType() }

func (s server) UpgradeResourceState(
	ctx context.Context, in *tfprotov6.UpgradeResourceStateRequest,
) (*tfprotov6.UpgradeResourceStateResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	state := c.upgrade(in.RawState, in.Version, r.Schema.Version, r.Upgrade, r.valueType())
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: state, Diagnostics: c.diagnostics}, nil
}

func (s server) UpgradeResourceIdentity(
	ctx context.Context, in *tfprotov6.UpgradeResourceIdentityRequest,
) (*tfprotov6.UpgradeResourceIdentityResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil || r.Schema.Identity == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	declared := r.Schema.Identity
	identity := c.upgrade(in.RawIdentity, in.Version, declared.Version, r.UpgradeIdentity, declared.Type)
	return &tfprotov6.UpgradeResourceIdentityResponse{
		UpgradedIdentity: &tfprotov6.ResourceIdentityData{IdentityData: identity}, Diagnostics: c.diagnostics,
	}, nil
}

func (c *Call) upgrade(
	raw *tfprotov6.RawState,
	from,
	to int64,
	rewrite func(*Call, int64, []byte) ([]byte, error),
	t cty.Type,
) *tfprotov6.DynamicValue {
	stored := raw.JSON
	var err error
	switch {
	case from < to && rewrite != nil:
		stored, err = rewrite(c, from, stored)
	case from != to:
		err = fmt.Errorf("cannot upgrade version %d to version %d", from, to)
	}
	c.check(err)
	if c.failed {
		return nil
	}
	return c.encode(c.decode(&tfprotov6.DynamicValue{JSON: stored}, t), t)
}

func (s server) ReadResource(
	ctx context.Context, in *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.ReadResourceResponse{}
	current := Object{
		Value:    c.decode(in.CurrentState, r.valueType()),
		Private:  in.Private,
		Identity: c.decodeIdentity(in.CurrentIdentity, r.Schema),
	}
	if !c.failed {
		read, err := r.Read(c, current)
		c.check(err)
		out.NewState, out.Private, out.NewIdentity = c.encodeObject(read, r)
	}
	out.Diagnostics = c.diagnostics
	return out, nil
}

func (c *Call) encodeObject(o Object, r *Resource) (*tfprotov6.DynamicValue, []byte, *tfprotov6.ResourceIdentityData) {
	return c.encode(o.Value, r.valueType()), o.Private, c.encodeIdentity(o.Identity, r.Schema)
}

func (s server) PlanResourceChange(
	ctx context.Context, in *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.PlanResourceChangeResponse{}
	t := r.valueType()
	change := Change{
		Prior: c.decode(in.PriorState, t), Config: c.decode(in.Config, t),
		Next: Object{c.decode(in.ProposedNewState, t), in.PriorPrivate, c.decodeIdentity(in.PriorIdentity, r.Schema)},
	}
	if !c.failed {
		planned, err := r.Plan(c, change)
		c.check(err)
		out.PlannedState, out.PlannedPrivate, out.PlannedIdentity = c.encodeObject(planned, r)
	}
	for _, name := range c.RequiresReplace {
		out.RequiresReplace = append(out.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	out.Diagnostics = c.diagnostics
	out.UnsafeToUseLegacyTypeSystem = c.Legacy //nolint:staticcheck // the old SDK's claim is the point
	return out, nil
}

func (s server) ApplyResourceChange(
	ctx context.Context, in *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.ApplyResourceChangeResponse{}
	t := r.valueType()
	change := Change{
		Prior: c.decode(in.PriorState, t), Config: c.decode(in.Config, t),
		Next: Object{c.decode(in.PlannedState, t), in.PlannedPrivate, c.decodeIdentity(in.PlannedIdentity, r.Schema)},
	}
	if !c.failed {
		applied, err := r.Apply(c, change)
		c.check(err)
		out.NewState, out.Private, out.NewIdentity = c.encodeObject(applied, r)
	}
	out.Diagnostics = c.diagnostics
	out.UnsafeToUseLegacyTypeSystem = c.Legacy //nolint:staticcheck // the old SDK's claim is the point
	return out, nil
}

func (s server) ImportResourceState(
	ctx context.Context, in *tfprotov6.ImportResourceStateRequest,
) (*tfprotov6.ImportResourceStateResponse, error) {
	r := s.Resources[in.TypeName]
	if r == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.ImportResourceStateResponse{}
	var object Object
	err := fmt.Errorf("%s cannot be imported", in.TypeName)
	switch {
	case in.Identity != nil && r.ImportIdentity != nil:
		object, err = r.ImportIdentity(c, c.decodeIdentity(in.Identity, r.Schema))
	case r.Import != nil:
		object, err = r.Import(c, in.ID)
	}
	c.check(err)
	if !c.failed {
		imported := &tfprotov6.ImportedResource{TypeName: in.TypeName}
		imported.State, imported.Private, imported.Identity = c.encodeObject(object, r)
		out.ImportedResources = append(out.ImportedResources, imported)
	}
	out.Diagnostics = c.diagnostics
	return out, nil
}

func (s server) MoveResourceState(
	ctx context.Context, in *tfprotov6.MoveResourceStateRequest,
) (*tfprotov6.MoveResourceStateResponse, error) {
	r := s.Resources[in.TargetTypeName]
	if r == nil {
		return nil, unknownType(in.TargetTypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.MoveResourceStateResponse{}
	var object Object
	err := fmt.Errorf("%s cannot take over objects of other types", in.TargetTypeName)
	if r.Move != nil {
		object, err = r.Move(in.SourceTypeName, in.SourceState.JSON)
	}
	c.check(err)
	if !c.failed {
		out.TargetState, out.TargetPrivate, out.TargetIdentity = c.encodeObject(object, r)
	}
	out.Diagnostics = c.diagnostics
	return out, nil
}

func (server) GenerateResourceConfig(
	context.Context, *tfprotov6.GenerateResourceConfigRequest,
) (*tfprotov6.GenerateResourceConfigResponse, error) {
	return nil, errors.ErrUnsupported
}
