package main

import (
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

func (p *provider) versioned(release string) *serve.Resource {
	block := &schema.Block{Attributes: attributes{"name": requiredString, "id": computedString}}
	version, identityName := int64(0), "id"
	switch release {
	case "1":
		version, identityName = 1, "uid"
		block.Attributes["bytes"] = optionalNumber
	case "trimmed":
		block.Attributes["size"] = optionalString
	default:
		block.Attributes["size"], block.Attributes["obsolete"] = optionalString, optionalString
	}
	identity := &schema.Identity{Version: version, Type: cty.Object(map[string]cty.Type{identityName: cty.String})}
	return &serve.Resource{
		Schema: &schema.Type{Version: version, Block: block, Identity: identity},
		Read: func(_ *serve.Call, current serve.Object) (serve.Object, error) {
			return current, p.record(world.Entry{
				Op:       "read",
				Name:     text(current.Value, "name"),
				ID:       text(current.Value, "id"),
				Identity: text(current.Identity, identityName),
			})
		},
		Plan: func(_ *serve.Call, change serve.Change) (serve.Object, error) {
			if change.Prior.IsNull() {
				return serve.Object{Value: serve.With(change.Next.Value, values{"id": unknownString})}, nil
			}
			return change.Next, nil
		},
		Apply: func(_ *serve.Call, change serve.Change) (serve.Object, error) {
			if !change.Prior.IsNull() {
				return change.Next, nil
			}
			id := cty.StringVal(randomDigits())
			return serve.Object{
				Value:    serve.With(change.Next.Value, values{"id": id}),
				Identity: cty.ObjectVal(values{identityName: id}),
			}, nil
		},
		ImportIdentity: func(_ *serve.Call, identity cty.Value) (serve.Object, error) {
			found := values{"id": identity.GetAttr(identityName), "name": cty.StringVal("found")}
			return serve.Object{Value: serve.With(block.EmptyValue(), found), Identity: identity}, nil
		},
		Upgrade: p.upgradeVersioned,
		UpgradeIdentity: func(_ *serve.Call, _ int64, stored []byte) ([]byte, error) {
			return bytes.Replace(stored, []byte(`"id"`), []byte(`"uid"`), 1), nil
		},
	}
}

func (p *provider) upgradeVersioned(_ *serve.Call, from int64, stored []byte) ([]byte, error) {
	var old struct {
		Name string       `json:"name"`
		ID   string       `json:"id"`
		Size *json.Number `json:"size"`
	}
	if err := json.Unmarshal(stored, &old); err != nil {
		return nil, err
	}
	entry := world.Entry{Op: "upgrade", Name: old.Name, ID: old.ID, Value: strconv.FormatInt(from, 10)}
	if err := p.record(entry); err != nil {
		return nil, err
	}
	return json.Marshal(map[string]any{"name": old.Name, "id": old.ID, "bytes": old.Size})
}
