package provider

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

func TestProtocol6SchemasKeepTheirNesting(t *testing.T) {
	described := newBench(t, Options{}).launch.Schema
	block := described.Type(schema.Resource, "test_nested").Block
	for _, nesting := range []schema.Nesting{schema.Single, schema.Group, schema.List, schema.Set, schema.Map} {
		if got := block.Blocks["block_"+string(nesting)].Nesting; got != nesting {
			t.Errorf("a %s block became %s", nesting, got)
		}
		if attribute := block.Attributes["attr_"+string(nesting)]; nesting != schema.Group && attribute.Nested.Nesting != nesting {
			t.Errorf("a %s attribute became %s", nesting, attribute.Nested.Nesting)
		}
	}
	if !block.Attributes["attr_list"].Nested.Block.Attributes["password"].WriteOnly || !described.Capabilities.PlanDestroy {
		t.Error("a flag was lost")
	}
}

func TestPrivateBytesAndIdentityTravel(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", true)
	created := p.create(thing, attrs{"name": str("x")})
	id := created.Value.GetAttr("id").AsString()
	upgraded, err := p.Upgrade(t.Context(), thing, p.stored(thing, created))
	check(t, err)
	_, err = p.change(thing, p.read(thing, upgraded), attrs{"name": str("x"), "value": str("new")})
	check(t, err)

	var got []string
	for _, entry := range b.entries("read", "plan", "update")[1:] {
		got = append(got, entry.Op+" "+entry.Private+" "+entry.Identity)
	}
	both := id + " " + id
	if want := []string{"read applied:" + both, "plan read:" + both, "update planned:" + both}; !slices.Equal(got, want) {
		t.Errorf("the provider was sent %q, want %q", got, want)
	}
}

func TestAnErrorMayComeWithAState(t *testing.T) {
	p := newBench(t, Options{}).acquire("a", true)
	applied, err := p.change(thing, Object{}, attrs{"name": str("x"), "faults": faults("create:partial", "create:warn", "legacy")})
	wantFailure(t, err, "failed halfway")
	if !applied.Answered || !applied.Legacy || applied.Value.IsNull() || len(applied.Warnings) != 1 {
		t.Errorf("the outcome is %#v", applied)
	}
}

func TestStoredObjectsFollowTheSchema(t *testing.T) {
	const versioned = "test_versioned"
	release := func(name string) client {
		t.Setenv("TESTPROVIDER_SCHEMA", name)
		return acquire(t, newPool(t, Options{}), describe(t, Options{}, "plangate/test", enginetest.TestProvider(t)), nil, false)
	}
	first, trimmed, second := release(""), release("trimmed"), release("1")
	stored := first.stored(versioned, first.create(versioned, attrs{"name": str("x"), "size": str("3"), "obsolete": str("old")}))

	object, err := trimmed.Upgrade(t.Context(), versioned, stored)
	check(t, err)
	wantValue(t, object.Value.GetAttr("size"), str("3"))

	object, err = second.Upgrade(t.Context(), versioned, stored)
	check(t, err)
	wantValue(t, object.Value.GetAttr("bytes"), num(3))
	if want := `{"uid":"` + object.Value.GetAttr("id").AsString() + `"}`; string(object.Identity) != want {
		t.Errorf("the identity is %s, want %s", object.Identity, want)
	}

	_, err = first.Upgrade(t.Context(), versioned, second.stored(versioned, object))
	wantFailure(t, err, "written by a newer provider", "schema version 1 of test_versioned")
	stored.IdentityVersion = 1
	_, err = first.Upgrade(t.Context(), versioned, stored)
	wantFailure(t, err, "identity version 1")
}

func TestLostAttributesAreDroppedAtAnyDepth(t *testing.T) {
	member := cty.Object(map[string]cty.Type{"n": cty.Number})
	typ := cty.Object(map[string]cty.Type{"set": cty.Set(member), "map": cty.Map(cty.List(member)), "any": cty.DynamicPseudoType})
	for stored, want := range map[string]string{
		`{"set": null, "any": {"value": {"x": 1}}}`:       `{"set": null, "any": {"value": {"x": 1}}}`,
		`{"old":null,"set":[{"n":7227701560655103597}]}`:  `{"set":[{"n":7227701560655103597}]}`,
		`{"map":{"k":[null,{"n":1,"old":2}]},"set":"no"}`: `{"map":{"k":[null,{"n":1}]},"set":"no"}`,
	} {
		if got := withoutLost(json.RawMessage(stored), typ); string(got) != want {
			t.Errorf("%s became %s, want %s", stored, got, want)
		}
	}
}

func TestEphemeralsAreRenewedUntilClosed(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	_, finish, err := p.Open(t.Context(), "test_lease", p.config(schema.Ephemeral, "test_lease", attrs{"name": str("x"), "renew_ms": num(1)}))
	check(t, err)
	eventually(t, "the lease is renewed twice", func() bool { return len(b.entries("renew")) >= 2 })
	check(t, finish())
	check(t, finish())
	if closes := b.entries("close"); len(closes) != 1 || closes[0].Value != strconv.Itoa(len(b.entries("renew"))) {
		t.Errorf("it was closed by %+v, which should hold the private bytes of the last renewal", closes)
	}
}

func TestAFailedRenewalIsReportedAndTheEphemeralStillClosed(t *testing.T) {
	b := newBench(t, Options{})
	p := b.acquire("a", false)
	check(t, b.OpenGate("x"))
	config := p.config(schema.Ephemeral, "test_lease", attrs{"name": str("x"), "renew_ms": num(1), "faults": faults("renew:wait", "renew:error")})
	_, finish, err := p.Open(t.Context(), "test_lease", config)
	check(t, err)
	check(t, b.Await(t.Context(), "wait", "x"))
	wantFailure(t, finish(), "renewing test_lease: renew of x failed on purpose")
	if len(b.entries("close")) != 1 {
		t.Error("it was not closed")
	}
}

func TestFunctionsTakeVariadicArguments(t *testing.T) {
	p := newBench(t, Options{}).acquire("a", false)
	joined, err := p.Call(t.Context(), "join", []cty.Value{str("-"), str("a"), str("b")})
	check(t, err)
	wantValue(t, joined, str("a-b"))
	_, err = p.Call(t.Context(), "join", []cty.Value{str("-"), cty.EmptyObjectVal})
	wantFailure(t, err, "does not fit the schema")
}
