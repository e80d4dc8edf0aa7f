package provider

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

const nextNewerProvider = `Raise the provider's $version to the one that wrote the record, ` +
	`then run "plangate init -upgrade".`

// Stored is an object as a record holds it, under the schema of its time.
type Stored struct {
	Attributes      json.RawMessage
	SchemaVersion   int64
	Private         []byte
	Identity        json.RawMessage
	IdentityVersion int64
}

// Upgrade brings a stored object and its identity to the provider's current schemas.
func (l *Lease) Upgrade(ctx context.Context, typ string, stored Stored) (Object, error) {
	c := l.codec(upgradeState, schema.Resource, typ)
	if c.err != nil {
		return Object{}, c.err
	}
	attributes := stored.Attributes
	switch {
	case stored.SchemaVersion > c.schema.Version:
		return Object{}, l.tooNew(typ, "schema", stored.SchemaVersion, c.schema.Version)
	case stored.SchemaVersion == c.schema.Version:
		// Providers drop attributes without raising the version. An older version's are the upgrade's input.
		attributes = withoutLost(attributes, c.schema.Block.ImpliedType())
	}
	var response wire.UpgradeResourceState_Response
	warnings, err := l.exchange(ctx, c, &wire.UpgradeResourceState_Request{
		TypeName: typ, Version: stored.SchemaVersion, RawState: &wire.RawState{Json: attributes},
	}, &response)
	if err != nil {
		return Object{Warnings: warnings}, err
	}
	value := c.present(c.known(c.decode(response.GetUpgradedState())))
	object := Object{Value: value, Private: stored.Private, Warnings: warnings}
	if c.err != nil {
		return object, c.err
	}
	object.Identity, warnings, err = l.upgradeIdentity(ctx, typ, stored)
	object.Warnings = append(object.Warnings, warnings...)
	return object, err
}

func (l *Lease) upgradeIdentity(ctx context.Context, typ string, stored Stored) (json.RawMessage, []string, error) {
	c := l.codec(upgradeIdentity, schema.Resource, typ)
	current := c.schema.Identity
	switch {
	case current == nil || len(stored.Identity) == 0 || string(stored.Identity) == "null":
		return nil, nil, nil
	case stored.IdentityVersion == current.Version:
		return withoutLost(stored.Identity, current.Type), nil, nil
	case stored.IdentityVersion > current.Version:
		return nil, nil, l.tooNew(typ, "identity", stored.IdentityVersion, current.Version)
	}
	var response wire.UpgradeResourceIdentity_Response
	warnings, err := l.exchange(ctx, c, &wire.UpgradeResourceIdentity_Request{
		TypeName: typ, Version: stored.IdentityVersion, RawIdentity: &wire.RawState{Json: stored.Identity},
	}, &response)
	if err != nil {
		return nil, warnings, err
	}
	identity := c.decodeIdentity(response.GetUpgradedIdentity(), nil)
	return identity, warnings, c.err
}

func (l *Lease) tooNew(typ, what string, stored, current int64) error {
	return failure(nextNewerProvider,
		"the record was written by a newer provider: it has %s version %d of %s, "+
			"and %s %s knows only version %d",
		what, stored, typ, l.launch.Source, l.launch.Version, current)
}

// withoutLost removes the attributes that t lacks, at any depth.
// What does not have the shape of t is left for the provider to judge.
func withoutLost(data json.RawMessage, t cty.Type) json.RawMessage {
	switch {
	case !holdsObjects(t):
		return data
	case t.IsListType() || t.IsSetType():
		return elementsWithoutLost(data, t.ElementType())
	default:
		return membersWithoutLost(data, t)
	}
}

func holdsObjects(t cty.Type) bool {
	return t.IsObjectType() || t.IsCollectionType() && holdsObjects(t.ElementType())
}

func elementsWithoutLost(data json.RawMessage, element cty.Type) json.RawMessage {
	var elements []json.RawMessage
	if json.Unmarshal(data, &elements) != nil {
		return data
	}
	changed := false
	for i, before := range elements {
		elements[i] = withoutLost(before, element)
		changed = changed || !bytes.Equal(before, elements[i])
	}
	if !changed {
		return data
	}
	out, _ := json.Marshal(elements) // they were just read as JSON
	return out
}

func membersWithoutLost(data json.RawMessage, t cty.Type) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return data
	}
	changed := false
	for name, before := range members {
		switch {
		case t.IsMapType():
			members[name] = withoutLost(before, t.ElementType())
		case t.HasAttribute(name):
			members[name] = withoutLost(before, t.AttributeType(name))
		default:
			delete(members, name)
		}
		changed = changed || !bytes.Equal(before, members[name])
	}
	if !changed {
		return data
	}
	out, _ := json.Marshal(members) // they were just read as JSON
	return out
}
