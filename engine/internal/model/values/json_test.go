package values

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

func TestFromJSONAgreesWithCty(t *testing.T) {
	object := cty.Object(map[string]cty.Type{
		"s": cty.String, "n": cty.Number, "l": cty.List(cty.String), "d": cty.DynamicPseudoType,
	})
	texts := []string{
		`{"s":"a","n":1.5,"l":["x"],"d":{"type":"bool","value":true}}`, `{ "s" : "" , "n" : null , "d" : null }`,
		`{"s":"a\n\"\u00e9"}`, "{\"s\":\"e\u0301\"}", "{\"s\":\"\xff\"}", `{"s":7,"n":"7"}`, `{"s":"a","s":"b"}`,
		`{}`, `null`, `{"other":null}`, `{"S":"a"}`, `{"n":"x"}`, `{"l":"x"}`, `{"s":"a"} x`, `{"s":"a"`, `[]`, ``,
	}
	for _, text := range texts {
		want, wantErr := ctyjson.Unmarshal([]byte(text), object)
		got, err := FromJSON([]byte(text), object)
		if (err == nil) != (wantErr == nil) || (err == nil && !got.RawEquals(want)) {
			t.Errorf("%s gives %#v, %v, and not %#v, %v", text, got, err, want, wantErr)
		}
	}
}
