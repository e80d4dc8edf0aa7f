package fake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

const (
	// ProviderSource names the provider.
	ProviderSource = "plangate/fake"
	// Type is its one type, of resource and of data source.
	Type = "fake_thing"
)

var block = &schema.Block{Attributes: map[string]*schema.Attribute{
	"id":    {Type: cty.String, Computed: true},
	"name":  {Type: cty.String, Required: true},
	"value": {Type: cty.String, Optional: true},
}}

var absent = cty.NullVal(block.ImpliedType())

func object(id, name, value cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"id": id, "name": name, "value": value})
}

// WithValue returns an object of Type with another value.
func WithValue(of cty.Value, value string) cty.Value {
	return object(of.GetAttr("id"), of.GetAttr("name"), cty.StringVal(value))
}

// Provider keeps objects in memory. The first object named a has the id a-1, the second a-2.
//
// A call is written as a verb and an object's name: "plan a", "read a", "import a-1", "find a"
// for a data source, "create a", "update a" and "delete a". A name that is not known yet is "?".
type Provider struct {
	// Before, if set, runs before each call. An error is the call's answer, and nothing is done.
	Before func(call string) error
	// After, if set, runs after each call, and gives the answer in its place.
	After func(call string, answer cty.Value) (cty.Value, error)

	mu      sync.Mutex
	objects map[string]cty.Value // guarded by mu; by id
	made    map[string]int       // guarded by mu; by name
	calls   []string             // guarded by mu
	leases  int                  // guarded by mu
}

// NewProvider returns a provider without objects.
func NewProvider() *Provider {
	return &Provider{objects: map[string]cty.Value{}, made: map[string]int{}}
}

// Add makes an object by hand, and returns it.
func (p *Provider) Add(name, value string) cty.Value {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.add(name, cty.StringVal(value))
}

func (p *Provider) add(name string, value cty.Value) cty.Value {
	p.made[name]++
	id := fmt.Sprintf("%s-%d", name, p.made[name])
	p.objects[id] = object(cty.StringVal(id), cty.StringVal(name), value)
	return p.objects[id]
}

// Change sets an object's value by hand.
func (p *Provider) Change(id, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects[id] = WithValue(p.objects[id], value)
}

// Remove deletes an object by hand.
func (p *Provider) Remove(id string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.objects, id)
}

// Objects returns the value of each object, by id.
func (p *Provider) Objects() map[string]string {
	p.mu.Lock()
	defer p.mu.Unlock()
	values := map[string]string{}
	for id, object := range p.objects {
		values[id] = text(object, "value")
	}
	return values
}

// Calls returns the calls with one of the verbs, in the order they were made.
func (p *Provider) Calls(verbs ...string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var calls []string
	for _, call := range p.calls {
		if verb, _, _ := strings.Cut(call, " "); slices.Contains(verbs, verb) {
			calls = append(calls, call)
		}
	}
	return calls
}

// Changes returns the calls that create, update or delete, in the order they were made.
func (p *Provider) Changes() []string { return p.Calls("create", "update", "delete") }

// Leases counts the leases that have not been released.
func (p *Provider) Leases() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.leases
}

// Acquire makes the provider an eval.Pool.
func (p *Provider) Acquire(context.Context, provider.Launch, cty.Value) (eval.Provider, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.leases++
	return &lease{p}, nil
}

// AcquireToApply makes the provider an eval.Pool.
func (p *Provider) AcquireToApply(
	ctx context.Context, launch provider.Launch, config cty.Value,
) (eval.Provider, eval.Applier, error) {
	leased, err := p.Acquire(ctx, launch, config)
	return leased, applier{p}, err
}

// call logs a call, and does its work between the hooks and with mu held.
func (p *Provider) call(verb, name string, work func() cty.Value) (provider.Object, error) {
	call := verb + " " + name
	p.mu.Lock()
	p.calls = append(p.calls, call)
	p.mu.Unlock()
	if p.Before != nil {
		if err := p.Before(call); err != nil {
			return provider.Object{Value: absent}, err
		}
	}
	p.mu.Lock()
	answer := work()
	p.mu.Unlock()
	var err error
	if p.After != nil {
		answer, err = p.After(call, answer)
	}
	return provider.Object{Value: answer}, err
}

func (p *Provider) withID(id string) cty.Value {
	if found, ok := p.objects[id]; ok {
		return found
	}
	return absent
}

func text(object cty.Value, attribute string) string {
	if v := object.GetAttr(attribute); v.IsKnown() {
		return v.AsString()
	}
	return "?"
}

// lease is an eval.Provider.
type lease struct{ p *Provider }

func (*lease) Validate(context.Context, schema.Kind, string, cty.Value) ([]string, error) {
	return nil, nil
}

func (*lease) Upgrade(_ context.Context, _ string, stored provider.Stored) (provider.Object, error) {
	value, err := ctyjson.Unmarshal(stored.Attributes, block.ImpliedType())
	return provider.Object{Value: value}, err
}

func (l *lease) Read(_ context.Context, _ string, prior provider.Object) (provider.Object, error) {
	return l.p.call("read", text(prior.Value, "name"), func() cty.Value { return l.p.withID(text(prior.Value, "id")) })
}

func (l *lease) Plan(
	_ context.Context, _ string, prior provider.Object, _, config cty.Value,
) (provider.Planned, error) {
	var planned provider.Planned
	name := config.GetAttr("name")
	id := cty.UnknownVal(cty.String)
	if !prior.Value.IsNull() {
		id = prior.Value.GetAttr("id")
		if !name.RawEquals(prior.Value.GetAttr("name")) {
			planned.RequiresReplace = []cty.Path{cty.GetAttrPath("name")}
		}
	}
	var err error
	planned.Object, err = l.p.call("plan", text(config, "name"), func() cty.Value {
		return object(id, name, config.GetAttr("value"))
	})
	return planned, err
}

func (l *lease) Import(_ context.Context, _, id string) (provider.Object, error) {
	return l.p.call("import", id, func() cty.Value {
		return object(cty.StringVal(id), cty.StringVal(id), cty.StringVal(""))
	})
}

func (*lease) ImportIdentity(context.Context, string, json.RawMessage) (provider.Object, error) {
	return provider.Object{}, errors.New("the fake provider has no identities")
}

func (*lease) Move(context.Context, string, provider.Foreign) (provider.Object, error) {
	return provider.Object{}, errors.New("the fake provider has only one type")
}

// ReadData answers with the id of an object of that name.
func (l *lease) ReadData(_ context.Context, _ string, config cty.Value) (provider.Object, error) {
	name := text(config, "name")
	return l.p.call("find", name, func() cty.Value {
		for _, id := range slices.Sorted(maps.Keys(l.p.objects)) {
			if text(l.p.objects[id], "name") == name {
				return object(cty.StringVal(id), config.GetAttr("name"), config.GetAttr("value"))
			}
		}
		return absent
	})
}

func (*lease) Open(context.Context, string, cty.Value) (provider.Object, func() error, error) {
	return provider.Object{}, nil, errors.New("the fake provider has no ephemeral type")
}

func (*lease) Call(context.Context, string, []cty.Value) (cty.Value, error) {
	return cty.NilVal, errors.New("the fake provider has no function")
}

func (*lease) Warnings() []string { return nil }
func (*lease) NeedsRenewal() bool { return false }
func (*lease) Stop()              {}
func (*lease) Kill()              {}

func (l *lease) Release() {
	l.p.mu.Lock()
	defer l.p.mu.Unlock()
	l.p.leases--
}

// applier is an eval.Applier, and its eval.Write.
type applier struct{ p *Provider }

func (a applier) BeginWrite() (eval.Write, error) { return a, nil }
func (applier) Process() string                   { return "fake" }
func (applier) End()                              {}

func (a applier) Apply(_ string, prior cty.Value, planned provider.Object, _ cty.Value) (provider.Applied, error) {
	var answer provider.Object
	var err error
	switch after := planned.Value; {
	case after.IsNull():
		answer, err = a.p.call("delete", text(prior, "name"), func() cty.Value {
			delete(a.p.objects, text(prior, "id"))
			return absent
		})
	case prior.IsNull():
		answer, err = a.p.call("create", text(after, "name"), func() cty.Value {
			return a.p.add(text(after, "name"), after.GetAttr("value"))
		})
	default:
		answer, err = a.p.call("update", text(after, "name"), func() cty.Value {
			a.p.objects[text(after, "id")] = after
			return after
		})
	}
	return provider.Applied{Object: answer, Answered: true}, err
}
