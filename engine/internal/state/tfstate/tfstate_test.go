package tfstate_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/state/tfstate"
)

// everything has each member that an object can have, and is in the order that Encode gives.
const everything = `{
  "version": 4, "terraform_version": "1.11.5", "serial": 7, "lineage": "line",
  "outputs": {"word": {"value": "hunter22", "type": "string", "sensitive": true}},
  "resources": [
    {"mode": "managed", "type": "x_y", "name": "my-name", "provider": "provider[\"example.com/a/x\"].west",
     "instances": [
      {"index_key": 2, "status": "tainted", "schema_version": 3, "attributes": {"word": "hunter22"},
       "sensitive_attributes": [[{"type": "get_attr", "value": "rule"},
         {"type": "index", "value": {"value": 0, "type": "number"}},
         {"type": "index", "value": {"value": "k", "type": "string"}}]],
       "identity_schema_version": 1, "identity": {"id": "a"}, "private": "cHJpdmF0ZQ==",
       "dependencies": ["module.m.x_y.b"], "create_before_destroy": true, "skip_destroy": true},
      {"index_key": 2, "deposed": "00aa11bb", "schema_version": 3, "attributes": {}, "sensitive_attributes": []},
      {"index_key": 10, "schema_version": 3, "attributes": {"big": 12345678901234567890}, "sensitive_attributes": []}]},
    {"module": "module.m[\"a.b\\\"c\"].module.n[0]", "mode": "data", "type": "x_y", "name": "data",
     "instances": [
      {"index_key": "0", "provider": "module.m.provider[\"example.com/a/x\"].each[\"eu\"]",
       "schema_version": 0, "attributes": {}, "sensitive_attributes": []}]}]
}`

func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	file, err := tfstate.Decode("x", []byte("\uFEFF"+strings.ReplaceAll(everything, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	var addrs []addr.Addr
	for _, object := range file.Objects {
		addrs = append(addrs, object.Address.Addr())
	}
	want := []addr.Addr{
		"x_y.my-name[2]", "x_y.my-name[2]", "x_y.my-name[10]", `module.m["a.b\"c"].module.n[0].data.x_y.data["0"]`,
	}
	if diff := cmp.Diff(want, addrs); diff != "" {
		t.Error(diff)
	}
	written, err := file.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(parse(t, everything), parse(t, string(written))); diff != "" {
		t.Error(diff)
	}
}

func parse(t *testing.T, text string) (parsed any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestWhatIsNoWholeStateIsRefused(t *testing.T) {
	edited := func(old, with string) string {
		if !strings.Contains(everything, old) {
			t.Fatalf("the file has no %s", old)
		}
		return strings.Replace(everything, old, with, 1)
	}
	const provider = `provider[\"example.com/a/x\"].west`
	for _, c := range []struct{ text, want string }{
		{" \n", "is empty"},
		{"\xff\xfe{\x00", "UTF-16"},
		{"No state.\n", "not JSON at line 1, column 1"},
		{edited(`"hunter22"`, "hunter22"), "not JSON at line 3, column 33"},
		{"[]", "not a JSON object"},
		{"null", "no format version"},
		{`{"format_version": "1.0", "values": {}}`, "no format version"},
		{`{"version": 4}`, "no lineage"},
		{everything + everything, "more text follows"},
		{`{"serial": 1, "lineage": "a", "encrypted_data": "AAAA", "encryption_version": "v0"}`, "encrypted"},
		{`{"version": 3, "serial": 1, "lineage": "a", "modules": []}`, "older format 3"},
		{`{"version": 3, "backend": {"type": "s3"}}`, "settings of a backend"},
		{`{"version": 5, "resources": "anything"}`, "newer format 5"},
		{edited(provider, "provider.x"), "older state"},
		{edited(provider, `provider[\"registry.terraform.io/-/x\"]`), "older state"},
		{edited(`"attributes": {"word"`, `"attributes_flat": {"word"`), "Terraform 0.11"},
		{edited(provider, "x"), "not the address of one"},
		{edited(`{"word": "hunter22"}`, `"hunter22"`), "has no attributes"},
		{edited(`"serial": 7`, `"serial": "hunter22"`), "serial has a value of the wrong kind at line 2"},
		{edited(`"index_key": 10`, `"index_key": 2`), "x_y.my-name[2] is in it twice"},
		{edited(`"index_key": 10`, `"index_key": -1`), "index_key"},
		{edited(`"index_key": 10`, `"index_key": 1.5`), "index_key"},
		{edited(`"my-name"`, `"a.b"`), "not the address of a resource"},
		{edited(`"managed"`, `"other"`), "not the address of a resource"},
		{edited(`"tainted"`, `"other"`), "unknown status"},
		{edited(`"get_attr"`, `"other"`), "sensitive_attributes"},
		{edited("cHJpdmF0ZQ==", "hunter22!"), "not base64"},
		{edited("module.m.x_y.b", "a b"), "not an address"},
		{edited(`"type": "string", "sensitive"`, `"type": "number", "sensitive"`), "does not fit its type"},
	} {
		_, err := tfstate.Decode("x", []byte(c.text))
		if !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		} else if strings.Contains(err.Error(), "hunter22") {
			t.Errorf("the error quotes a secret: %v", err)
		}
	}
}

func TestAFileThatIsCutAnywhereSaysSo(t *testing.T) {
	for length := 1; length < len(everything); length++ {
		_, err := tfstate.Decode("x", []byte(everything[:length]))
		if err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Fatalf("after %d bytes: %v", length, err)
		}
	}
}
