package provider

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"go.uber.org/goleak"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/builtin"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
)

func TestMain(m *testing.M) {
	builtin.Serve()
	// A race-enabled child would otherwise sleep for a second as it exits.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	goleak.VerifyTestMain(m)
}

type attrs = map[string]cty.Value

var (
	str = cty.StringVal
	num = cty.NumberIntVal
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFailure checks that err is a provider_error that says all of the texts.
func wantFailure(t *testing.T, err error, texts ...string) {
	t.Helper()
	if !fault.Is(err, fault.ProviderError) {
		t.Fatalf("got %v, want a provider_error", err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error lacks %q:\n%v", text, err)
		}
	}
}

func wantValue(t *testing.T, got, want cty.Value) {
	t.Helper()
	if !got.RawEquals(want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func describe(t testing.TB, options Options, source, binary string) Launch {
	t.Helper()
	definition, err := Describe(t.Context(), options, source, "1.0.0", binary)
	check(t, err)
	encoded, err := definition.Encode()
	check(t, err)
	decoded, err := schema.Decode(encoded)
	check(t, err)
	return Launch{Source: source, Version: "1.0.0", Binary: func() (string, error) { return binary, nil }, Schema: decoded}
}

var launches sync.Map

// launchOf describes each provider once.
func launchOf(t testing.TB, source, binary string) Launch {
	t.Helper()
	if known, ok := launches.Load(source); ok {
		return known.(Launch)
	}
	launch := describe(t, Options{}, source, binary)
	launches.Store(source, launch)
	return launch
}

func realProvider(t testing.TB, name string) Launch {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(enginetest.PluginDir(t), "*", "*", name, "*", "*", "terraform-provider-*"))
	if len(found) == 0 {
		enginetest.Skip(t, "needs the provider "+name)
	}
	return launchOf(t, "hashicorp/"+name, found[0])
}

func newPool(t testing.TB, options Options) *Pool {
	if options.Root == "" {
		options.Root = t.TempDir()
	}
	pool := NewPool(options)
	t.Cleanup(func() { check(t, pool.Close()) })
	return pool
}

func fill(block *schema.Block, set attrs) cty.Value {
	all := attrs{}
	maps.Copy(all, block.EmptyValue().AsValueMap())
	maps.Copy(all, set)
	return cty.ObjectVal(all)
}

// client drives a lease as the engine does.
type client struct {
	ApplyLease
	t testing.TB
}

func acquire(t testing.TB, pool *Pool, launch Launch, config attrs, applying bool) client {
	t.Helper()
	lease, err := pool.acquire(t.Context(), launch, fill(launch.Schema.Config, config), applying)
	check(t, err)
	t.Cleanup(lease.Release)
	return client{ApplyLease{lease}, t}
}

func (c client) config(kind schema.Kind, typ string, set attrs) cty.Value {
	return fill(c.launch.Schema.Type(kind, typ).Block, set)
}

func (c client) plan(typ string, prior Object, set attrs) (Planned, error) {
	block, config := c.launch.Schema.Type(schema.Resource, typ).Block, c.config(schema.Resource, typ, set)
	if prior.Value == cty.NilVal {
		prior.Value = cty.NullVal(block.ImpliedType())
	}
	if _, err := c.Validate(c.t.Context(), schema.Resource, typ, config); err != nil {
		return Planned{}, err
	}
	return c.Plan(c.t.Context(), typ, prior, objchange.ProposedNew(block, prior.Value, config), config)
}

func (c client) change(typ string, prior Object, set attrs) (Applied, error) {
	planned, err := c.plan(typ, prior, set)
	if err != nil {
		return Applied{}, err
	}
	return c.Apply(typ, prior.Value, planned.Object, c.config(schema.Resource, typ, set))
}

func (c client) Apply(typ string, prior cty.Value, planned Object, config cty.Value) (Applied, error) {
	write, err := c.BeginWrite()
	if err != nil {
		return Applied{}, err
	}
	defer write.End()
	return write.Apply(typ, prior, planned, config)
}

// current returns the instance that the lease uses now.
func (c client) current() *instance {
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	return c.instance
}

func (c client) create(typ string, set attrs) Object {
	c.t.Helper()
	applied, err := c.change(typ, Object{}, set)
	check(c.t, err)
	return applied.Object
}

func (c client) read(typ string, object Object) Object {
	c.t.Helper()
	read, err := c.Read(c.t.Context(), typ, object)
	check(c.t, err)
	return read
}

func (c client) destroy(typ string, object Object) (Applied, error) {
	return c.Apply(typ, object.Value, Object{Private: object.Private, Identity: object.Identity}, cty.NilVal)
}

func (c client) stored(typ string, object Object) Stored {
	c.t.Helper()
	of := c.launch.Schema.Type(schema.Resource, typ)
	attributes, err := ctyjson.Marshal(object.Value, of.Block.ImpliedType())
	check(c.t, err)
	stored := Stored{Attributes: attributes, SchemaVersion: of.Version, Private: object.Private, Identity: object.Identity}
	if of.Identity != nil {
		stored.IdentityVersion = of.Identity.Version
	}
	return stored
}
