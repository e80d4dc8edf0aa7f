package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

var thingType = &schema.Type{
	Block: &schema.Block{Attributes: attributes{
		"name": requiredString, "key": optionalString, "value": optionalString, "size": defaultsNumber,
		"secret": optionalSecret, "password": writeOnly, "delay_ms": optionalNumber, "faults": faultList,
		"id": computedString, "serial": {Type: cty.Number, Computed: true}, "upper": computedString,
		"token": computedSecret, "label": computedString, "parent": optionalString,
	}},
	Identity: &schema.Identity{Type: cty.Object(map[string]cty.Type{"id": cty.String})},
}

func (p *provider) thing() *serve.Resource {
	return &serve.Resource{
		Schema:   thingType,
		Validate: validateThing, Read: p.readThing, Plan: p.planThing, Apply: p.applyThing, Import: p.importThing,
	}
}

// answer wraps a thing with its identity, and with private bytes that name the step they came from.
func answer(step string, thing cty.Value) serve.Object {
	out := serve.Object{Value: thing, Private: []byte(step + ":" + text(thing, "id"))}
	if id, ok := attribute(thing, "id"); ok {
		out.Identity = cty.ObjectVal(values{"id": id})
	}
	return out
}

// checkKept fails unless the private bytes are those of the thing with that id.
// An identity is only written to the ledger, because OpenTofu sends none.
func checkKept(got serve.Object, id string) error {
	if !strings.HasSuffix(string(got.Private), ":"+id) {
		return fmt.Errorf("%s came back with the private bytes %q", id, got.Private)
	}
	return nil
}

func entryOf(id string, sent serve.Object) world.Entry {
	return world.Entry{ID: id, Private: string(sent.Private), Identity: text(sent.Identity, "id")}
}

// validateThing uses no configuration, because OpenTofu validates without one.
func validateThing(c *serve.Call, config cty.Value) error {
	if config.GetAttr("name").IsNull() {
		return cty.GetAttrPath("name").NewErrorf("must not be null")
	}
	if err := new(provider).operation(c, "validate", text(config, "name"), config).misbehave(); err != nil {
		return cty.GetAttrPath("value").NewError(err)
	}
	return nil
}

func (p *provider) readThing(c *serve.Call, current serve.Object) (serve.Object, error) {
	id := text(current.Value, "id")
	if err := checkKept(current, id); err != nil {
		return current, err
	}
	op := p.operation(c, "read", text(current.Value, "name"), current.Value)
	if err := op.begin(entryOf(id, current)); err != nil {
		return current, err
	}
	stored, err := p.world.Get(id)
	if err != nil || stored == nil {
		return serve.Object{}, err
	}
	return answer("read", serve.With(current.Value, values{
		"key":    stringOrNull(stored.Key),
		"value":  stringOrNull(stored.Value),
		"secret": stringOrNull(stored.Secret),
		"size":   cty.NumberIntVal(stored.Size),
		"serial": cty.NumberIntVal(stored.Serial),
		"upper":  upper(stringOrNull(stored.Value)),
	})), nil
}

func upper(value cty.Value) cty.Value {
	if !value.IsKnown() {
		return unknownString
	}
	if value.IsNull() {
		return value
	}
	return cty.StringVal(strings.ToUpper(value.AsString()))
}

func (p *provider) importThing(c *serve.Call, id string) (serve.Object, error) {
	stored, err := p.world.Get(id)
	if err != nil || stored == nil {
		return serve.Object{}, fmt.Errorf("there is no thing with the id %q", id)
	}
	thing := serve.With(thingType.Block.EmptyValue(), values{
		"id":    cty.StringVal(id),
		"name":  cty.StringVal(stored.Name),
		"token": cty.StringVal("token-" + randomDigits()),
		"label": cty.StringVal(p.label),
	})
	return answer("imported", thing), p.operation(c, "import", stored.Name, thing).begin(world.Entry{ID: id})
}

func (p *provider) planThing(c *serve.Call, change serve.Change) (serve.Object, error) {
	prior, id := change.Prior, text(change.Prior, "id")
	if !prior.IsNull() {
		if err := checkKept(change.Next, id); err != nil {
			return serve.Object{}, err
		}
	}
	entry := entryOf(id, change.Next)
	if change.Next.Value.IsNull() {
		destroy := serve.Object{Private: []byte("planned:" + id), Identity: change.Next.Identity}
		return destroy, p.operation(c, "plan_destroy", text(prior, "name"), prior).begin(entry)
	}
	op := p.operation(c, "plan", text(change.Config, "name"), change.Config)
	if err := op.begin(entry); err != nil || op.suffers("null") {
		return serve.Object{}, err
	}
	next := serve.With(
		change.Next.Value,
		values{"password": cty.NullVal(cty.String), "upper": upper(change.Config.GetAttr("value"))},
	)
	if op.suffers("fills") && next.GetAttr("delay_ms").IsNull() {
		next = serve.With(next, values{"delay_ms": cty.Zero})
	}
	computed := values{}
	if prior.IsNull() {
		computed = values{"id": unknownString, "token": unknownString, "label": cty.StringVal(p.label)}
	} else {
		c.RequiresReplace = op.replacing(prior, next)
	}
	if next.GetAttr("size").IsNull() {
		computed["size"] = cty.NumberIntVal(1)
	}
	if !next.RawEquals(prior) || op.suffers("restless") {
		computed["serial"] = cty.UnknownVal(cty.Number)
	}
	if op.suffers("differs") {
		computed["value"] = cty.StringVal(text(next, "value") + " as planned")
	}
	if op.suffers("unstable") {
		computed["upper"] = cty.StringVal(randomDigits())
	}
	return answer("planned", serve.With(next, computed)), nil
}

func (o operation) replacing(prior, next cty.Value) (names []string) {
	changed := func(name string) bool { return !prior.GetAttr(name).RawEquals(next.GetAttr(name)) }
	if changed("name") {
		names = append(names, "name")
	}
	if changed("key") || o.suffers("noisy") {
		names = append(names, "key")
	}
	if changed("value") && o.suffers("replace") {
		names = append(names, "value")
	}
	return names
}

func (p *provider) applyThing(c *serve.Call, change serve.Change) (serve.Object, error) {
	name := text(change.Config, "name")
	switch {
	case change.Next.Value.IsNull():
		return p.operation(c, "delete", text(change.Prior, "name"), change.Prior).deleteThing(change)
	case !change.Config.IsWhollyKnown():
		return serve.Object{}, fmt.Errorf("%s was applied with an unknown configuration", name)
	case !strings.HasPrefix(string(change.Next.Private), "planned:"):
		return serve.Object{}, fmt.Errorf("%s was applied with the private bytes %q", name, change.Next.Private)
	case change.Prior.IsNull():
		return p.operation(c, "create", name, change.Config).writeThing(change)
	}
	if err := checkKept(change.Next, text(change.Prior, "id")); err != nil {
		return serve.Object{}, err
	}
	return p.operation(c, "update", name, change.Config).writeThing(change)
}

func (o operation) delay() {
	select {
	case <-time.After(time.Duration(number(o.object, "delay_ms")) * time.Millisecond):
	case <-o.call.Done():
	}
}

func (o operation) deleteThing(change serve.Change) (serve.Object, error) {
	if o.suffers("partial") {
		return answer("applied", change.Prior), o.partialFailure()
	}
	id := text(change.Prior, "id")
	o.delay()
	if err := o.begin(entryOf(id, change.Next)); err != nil {
		return serve.Object{}, err
	}
	err := errors.Join(o.world.Remove(id), o.world.RemoveChildren(o.name))
	o.crashIf("crash_after")
	return serve.Object{}, err
}

func (o operation) writeThing(change serve.Change) (serve.Object, error) {
	thing := o.completed(change)
	o.delay()
	entry := entryOf(text(thing, "id"), change.Next)
	entry.Value = text(thing, "value")
	if err := o.begin(entry); err != nil {
		return serve.Object{}, err
	}
	err := o.world.Put(world.Object{
		ID: text(thing, "id"), Name: o.name, Key: optionalText(thing, "key"), Value: optionalText(thing, "value"),
		Secret: optionalText(thing, "secret"), Password: optionalText(change.Config, "password"),
		Size: number(thing, "size"), Serial: number(thing, "serial"), Parent: text(thing, "parent"),
	})
	o.crashIf("crash_after")
	switch {
	case err != nil || o.has("apply:null"):
		return serve.Object{}, err
	case o.suffers("partial"):
		err = o.partialFailure()
	case o.has("apply:unknown"):
		thing = serve.With(thing, values{"serial": cty.UnknownVal(cty.Number)})
	case o.has("apply:leak"):
		thing = serve.With(thing, values{"password": change.Config.GetAttr("password")})
	}
	return answer("applied", thing), err
}

// completed fills in what the plan left unknown.
func (o operation) completed(change serve.Change) cty.Value {
	planned := change.Next.Value
	computed := values{"serial": cty.NumberIntVal(number(change.Prior, "serial") + 1)}
	if change.Prior.IsNull() {
		prefix := o.name
		if o.has("id:echo") {
			prefix += "-" + text(planned, "value") + text(planned, "secret")
		}
		computed["id"] = cty.StringVal(prefix + "-" + randomDigits())
		computed["token"] = cty.StringVal("token-" + randomDigits())
	}
	if o.has("apply:differs") {
		computed["value"] = cty.StringVal(text(planned, "value") + " as applied")
	}
	return serve.With(planned, computed)
}
