package plan

import (
	"bytes"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/model/values"
)

var (
	testKey    = secrets.Key("key")
	testObject = cty.ObjectVal(map[string]cty.Value{
		"id": cty.UnknownVal(cty.String), "size": cty.MustParseNumberVal("72277015606551035971"),
		"any": cty.NullVal(cty.DynamicPseudoType),
		"tags": cty.MapVal(map[string]cty.Value{"password": cty.StringVal("hunter2").Mark(values.Sensitive),
			"team": cty.StringVal("a")}),
	})
)

func testFile(t testing.TB) (body, file []byte) {
	t.Helper()
	p := &Plan{
		ID:     "plan-1",
		Inputs: map[addr.Addr]cty.Value{"data": testObject},
		Causes: map[addr.Addr]Cause{"web": {Upstream: "web"}},
		Changes: []*Change{{Addr: "web", Action: report.Create, After: testObject,
			Deposed: []*Deposed{{Key: "old", Before: testObject}}}},
	}
	body, err := p.Encode()
	if err == nil {
		file, err = NewFile(body, Digest(testKey, body), report.Verdict{}, snapshot.New(".", nil)).Encode("estate",
			testKey)
	}
	if err != nil {
		t.Fatal(err)
	}
	return body, file
}

func TestFileKeepsUnknownsMarksAndDigits(t *testing.T) {
	_, data := testFile(t)
	file, err := DecodeFile("f", data)
	if err != nil {
		t.Fatal(err)
	}
	if err := file.Verify("f", "estate", testKey); err != nil {
		t.Fatal(err)
	}
	p, err := Decode(file.Body)
	if err != nil {
		t.Fatal(err)
	}
	if c := p.Changes[0]; c.Before != cty.NilVal || !c.After.RawEquals(testObject) ||
		!p.Inputs["data"].RawEquals(testObject) {
		t.Errorf("the change came back as %#v", c)
	}
	if err := file.Verify("f", "another", testKey); !fault.Is(err, fault.StalePlan) {
		t.Errorf("for another estate: %v", err)
	}
	if err := file.Verify("f", "estate", secrets.Key("other")); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("under another key: %v", err)
	}
}

func FuzzDecodeFile(f *testing.F) {
	body, file := testFile(f)
	for _, seed := range [][]byte{body, file, file[:len(file)/2],
		bytes.Replace(body, []byte(`"types":[`), []byte(`"types":[null,`), 1)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if decoded, err := DecodeFile("f", data); err == nil && decoded.Verify("f", "estate", testKey) == nil &&
			!bytes.Equal(decoded.Body, body) {
			t.Fatal("another plan passed under the same seal")
		}
		// A checksum is easily made, so show reads bodies that nothing vouches for.
		if p, err := Decode(data); err == nil {
			if doc := p.Document(p.Changes, secrets.Projection{}); len(doc.Changes) < len(p.Changes) {
				t.Fatal("the document hides a change")
			}
		}
	})
}
