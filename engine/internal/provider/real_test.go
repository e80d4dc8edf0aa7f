package provider

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

func TestAFileLivesAndDiesInTheRoot(t *testing.T) {
	root := t.TempDir()
	local := acquire(t, newPool(t, Options{Root: root}), realProvider(t, "local"), nil, true)
	file := local.create("local_file", attrs{"filename": str("a.txt"), "content": str("one")})
	if text, _ := os.ReadFile(filepath.Join(root, "a.txt")); string(text) != "one" {
		t.Fatalf("the file holds %q", text)
	}
	upgraded, err := local.Upgrade(t.Context(), "local_file", local.stored("local_file", file))
	check(t, err)
	wantValue(t, local.read("local_file", upgraded).Value, file.Value)

	data, err := local.ReadData(t.Context(), "local_file", local.config(schema.Data, "local_file", attrs{"filename": str("a.txt")}))
	check(t, err)
	wantValue(t, data.Value.GetAttr("content"), str("one"))

	planned, err := local.plan("local_file", file, attrs{"filename": str("a.txt"), "content": cty.UnknownVal(cty.String).RefineNotNull()})
	check(t, err)
	if len(planned.RequiresReplace) != 1 || !planned.RequiresReplace[0].Equals(cty.GetAttrPath("content")) {
		t.Errorf("replacement is required by %#v", planned.RequiresReplace)
	}

	destroyed, err := local.destroy("local_file", file)
	check(t, err)
	if !destroyed.Answered || !destroyed.Value.IsNull() || !local.read("local_file", file).Value.IsNull() {
		t.Errorf("the file is not gone: %#v", destroyed)
	}
}

func TestLargeNumbersKeepEveryDigit(t *testing.T) {
	random := acquire(t, newPool(t, Options{}), realProvider(t, "random"), nil, false)
	const big = 7227701560655103597
	object := random.create("random_integer", attrs{"min": num(big), "max": num(big)})
	upgraded, err := random.Upgrade(t.Context(), "random_integer", random.stored("random_integer", object))
	check(t, err)
	wantValue(t, upgraded.Value.GetAttr("result"), num(big))
}

func TestImportAndEphemeralsOverProtocol5(t *testing.T) {
	random := acquire(t, newPool(t, Options{}), realProvider(t, "random"), nil, false)
	imported, err := random.Import(t.Context(), "random_integer", "15,1,50")
	check(t, err)
	wantValue(t, imported.Value.GetAttr("result"), num(15))

	config := random.config(schema.Ephemeral, "random_password", attrs{"length": num(12)})
	_, err = random.Validate(t.Context(), schema.Ephemeral, "random_password", config)
	check(t, err)
	opened, finish, err := random.Open(t.Context(), "random_password", config)
	check(t, err)
	check(t, finish())
	if password := opened.Value.GetAttr("result").AsString(); len(password) != 12 {
		t.Errorf("the password has %d characters", len(password))
	}
}

func TestDiagnosticsNameTheirAttribute(t *testing.T) {
	random := acquire(t, newPool(t, Options{}), realProvider(t, "random"), nil, false)
	_, err := random.plan("random_password", Object{}, attrs{"length": num(0)})
	wantFailure(t, err, "length: Invalid Attribute Value: ", "at least 1")

	_, err = random.Read(t.Context(), "random_nothing", Object{})
	wantFailure(t, err, "hashicorp/random 1.0.0 has no resource type random_nothing")
}

func TestFunctionsNeedNoConfiguration(t *testing.T) {
	lease, err := newPool(t, Options{}).Acquire(t.Context(), realProvider(t, "time"), cty.NilVal)
	check(t, err)
	defer lease.Release()
	parsed, err := lease.Call(t.Context(), "rfc3339_parse", []cty.Value{str("2024-02-29T10:00:00Z")})
	check(t, err)
	wantValue(t, parsed.GetAttr("day"), num(29))

	_, err = lease.Call(t.Context(), "rfc3339_parse", []cty.Value{str("yesterday")})
	wantFailure(t, err, "function rfc3339_parse: argument timestamp: ")
	_, err = lease.Call(t.Context(), "rfc3339_parse", nil)
	wantFailure(t, err, "1 parameters and was given 0")
	_, err = lease.Call(t.Context(), "rfc3339_parse", []cty.Value{cty.NullVal(cty.String)})
	wantFailure(t, err, "must not be null")
}

func TestProtocol5SchemasKeepWriteOnly(t *testing.T) {
	role := realProvider(t, "postgresql").Schema.Type(schema.Resource, "postgresql_role").Block
	if !role.Attributes["password_wo"].WriteOnly || role.Attributes["password"].WriteOnly || !role.Attributes["password"].Sensitive {
		t.Errorf("password_wo is %+v and password is %+v", role.Attributes["password_wo"], role.Attributes["password"])
	}
}

func TestMessagesMayExceedTheDefaultLimitOfGRPC(t *testing.T) {
	root := t.TempDir()
	check(t, os.WriteFile(filepath.Join(root, "big"), bytes.Repeat([]byte("x"), 5<<20), 0o600))
	local := acquire(t, newPool(t, Options{Root: root}), realProvider(t, "local"), nil, false)
	data, err := local.ReadData(t.Context(), "local_file", local.config(schema.Data, "local_file", attrs{"filename": str("big")}))
	check(t, err)
	if size := len(data.Value.GetAttr("content").AsString()); size != 5<<20 {
		t.Errorf("read %d bytes", size)
	}
}

// BenchmarkUpgradeAndRead is what finding drift asks of a provider for each resource.
func BenchmarkUpgradeAndRead(b *testing.B) {
	random := acquire(b, newPool(b, Options{}), realProvider(b, "random"), nil, false)
	stored := random.stored("random_integer", random.create("random_integer", attrs{"min": num(1), "max": num(9)}))
	b.SetParallelism(5)
	b.ResetTimer()
	b.RunParallel(func(each *testing.PB) {
		for each.Next() {
			object, err := random.Upgrade(b.Context(), "random_integer", stored)
			if err == nil {
				_, err = random.Read(b.Context(), "random_integer", object)
			}
			if err != nil {
				b.Error(err)
			}
		}
	})
}
