package handover

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
)

func thingType() *schema.Type {
	login := &schema.Block{Attributes: map[string]*schema.Attribute{
		"user":     {Type: cty.String, Optional: true},
		"password": {Type: cty.String, Optional: true, Sensitive: true},
	}}
	return &schema.Type{Block: &schema.Block{
		Attributes: map[string]*schema.Attribute{
			"id":    {Type: cty.String, Computed: true},
			"name":  {Type: cty.String, Optional: true},
			"token": {Type: cty.String, Optional: true, Sensitive: true},
		},
		Blocks: map[string]*schema.Nested{
			"list": {Nesting: schema.List, Block: login},
			"set":  {Nesting: schema.Set, Block: login},
		},
	}}
}

func thing(name, attributes string, dependencies ...addr.Addr) tfstate.Object {
	return tfstate.Object{
		Address:      tfstate.Address{Mode: report.Managed, Type: "x_thing", Name: name},
		Attributes:   json.RawMessage(attributes),
		Dependencies: dependencies,
	}
}

func TestWhatAnImportKeepsSecret(t *testing.T) {
	found := &echoes{byBlock: map[addr.Addr]*secrets.Index{}}
	for _, c := range []struct {
		name   string
		object tfstate.Object
		want   []values.Path
	}{
		{
			"what the schema calls sensitive, if it is set",
			thing("a", `{"token": null, "list": [{"user": "u"}, {"password": "p"}], "set": [{"user": "u"}]}`),
			[]values.Path{{"list", "1", "password"}},
		},
		{"a set as a whole", thing("b", `{"set": [{"password": "q"}]}`), []values.Path{{"set"}}},
		{
			"whole attributes of another version",
			thing("c", `{"lost": 1, "token": "t", "list": [{"password": "r"}]}`),
			[]values.Path{{"list"}, {"token"}},
		},
		{
			"an echo that the provider made",
			thing("source", `{"token": "long-secret", "id": "id-of-long-secret"}`),
			[]values.Path{{"id"}, {"token"}},
		},
		{
			"an echo of a dependency, and what is made of that",
			thing("reader", `{"name": "x-id-of-long-secret", "id": "arn:x-id-of-long-secret"}`, "x_thing.source"),
			[]values.Path{{"id"}, {"name"}},
		},
		{"not a likeness by chance", thing("stranger", `{"name": "long-secret"}`, "x_thing.a"), nil},
	} {
		if diff := cmp.Diff(c.want, importedSecrets(c.object, thingType(), found)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestTheSerialRisesByOneForEachExportWithOtherContent(t *testing.T) {
	key := secrets.Key("key")
	version := func(serial uint64, name string) *tfstate.File {
		return &tfstate.File{Lineage: "line", Serial: serial, Objects: []tfstate.Object{thing(name, "{}")}}
	}
	origin := OriginOf(version(7, "a"), key)
	var serials []uint64
	for _, name := range []string{"a", "a", "b", "b", "a"} {
		file := version(0, name)
		origin = Stamp(file, origin, key)
		serials = append(serials, file.Serial)
	}
	if diff := cmp.Diff([]uint64{8, 8, 9, 9, 10}, serials); diff != "" {
		t.Error(diff)
	}

	stranger := version(7, "a")
	stranger.Lineage = "other"
	for file, want := range map[*tfstate.File]Kinship{
		version(7, "a"): Known, version(6, "c"): Known, version(11, "b"): Known,
		version(7, "c"): MovedOn, version(8, "c"): MovedOn, stranger: Unrelated,
	} {
		if got := Compare(file, origin, key); got != want {
			t.Errorf("%+v is %d, want %d", file, got, want)
		}
	}
	first := version(0, "a")
	if origin := Stamp(first, (*state.Origin)(nil), key); first.Serial != 1 || first.Lineage != origin.Lineage {
		t.Errorf("the first export of an estate is %+v", first)
	}
}

func TestPrivateDataAndIdentitiesComeBackAsTheyWent(t *testing.T) {
	estate := fake.NewEstate(t)
	current := thing("a", `{"id":"1"}`, "x_thing.b")
	current.Provider = tfstate.Provider{Module: "module.m", Source: "registry.opentofu.org/acme/x", Alias: "west"}
	current.SchemaVersion = 2
	current.Private = []byte("private")
	current.Identity = json.RawMessage(`{"name":"a"}`)
	current.IdentityVersion = 1
	current.Tainted = true
	current.CreateBeforeDestroy = true
	old := current
	old.Deposed = "0a1b2c3d"
	other := thing("b", `{"id":"2"}`)
	other.Provider = tfstate.Provider{Source: "example.com/acme/x"}
	file := &tfstate.File{Objects: []tfstate.Object{current, old, other}}

	imported, err := Importer{Catalog: estate.Catalog, Dialect: lang.OpenTofu}.Import(file)
	if err == nil {
		err = estate.Store.Update(t.Context(), func(tx *state.Tx) error {
			_, err := tx.Import(&state.Txn{ID: state.NewTxnID()}, imported.Records, imported.Outputs)
			return err
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	exporter := Exporter{Catalog: estate.Catalog, Dialect: lang.OpenTofu, Sources: OriginOf(file, nil).Sources}
	exported, err := exporter.Export(estate.Snapshot())
	if err != nil {
		t.Fatal(err)
	}

	if diff := cmp.Diff(file, exported, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}
