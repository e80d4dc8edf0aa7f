package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// Foreign is a stored object of another type, and perhaps of another provider.
type Foreign struct {
	Stored
	Source, Type string
}

// Move asks the provider to take an object over as one of its type typ. No real object changes.
func (l *Lease) Move(ctx context.Context, typ string, from Foreign) (Object, error) {
	c := l.codec(moveResource, schema.Resource, typ)
	request := &wire.MoveResourceState_Request{
		SourceProviderAddress: withHost(from.Source), SourceTypeName: from.Type, TargetTypeName: typ,
		SourceSchemaVersion: from.SchemaVersion, SourceState: &wire.RawState{Json: from.Attributes},
		SourcePrivate: from.Private,
	}
	if len(from.Identity) > 0 {
		request.SourceIdentity = &wire.RawState{Json: from.Identity}
		request.SourceIdentitySchemaVersion = from.IdentityVersion
	}
	var response wire.MoveResourceState_Response
	warnings, err := l.exchange(ctx, c, request, &response)
	if errors.As(err, new(unimplementedError)) {
		err = failure("Forget the old resource with a removed block, and import its object under the new type.",
			"provider %s cannot take over objects of other types", l.launch.Source)
	}
	if err != nil {
		return Object{Warnings: warnings}, err
	}
	object := Object{
		Value: c.present(c.known(c.decode(response.GetTargetState()))), Private: response.GetTargetPrivate(),
		Identity: c.decodeIdentity(response.GetTargetIdentity(), nil), Warnings: warnings,
	}
	return object, c.err
}

// withHost spells a source in full. Providers recognise each other by Terraform's registry.
func withHost(source string) string {
	key := addr.ProviderKey(source)
	if strings.Count(key, "/") > 1 {
		return key
	}
	return "registry.terraform.io/" + key
}
