package secrets

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/values"
)

func secret(text string) cty.Value { return cty.StringVal(text).Mark(values.Sensitive) }

func TestScrubFindsEachFormOfASecret(t *testing.T) {
	set := Set{}.With(cty.TupleVal([]cty.Value{secret("hunter two"), secret("ab"), cty.StringVal("public")}))
	for text, want := range map[string]string{
		"bad hunter two, HUNTER TWO":       "bad (sensitive), (sensitive)",
		"?p=hunter+two":                    "?p=(sensitive)",
		"aHVudGVyIHR3bw==":                 "(sensitive)==",
		"68756e7465722074776f":             "(sensitive)",
		"ab-cat is a public table":         "(sensitive)-cat is a public table",
		"187ef4436122d1cc2f40dc2b92f0eba0": "(sensitive)", // The MD5 of ab.
	} {
		if got := set.Scrub(text); got != want {
			t.Errorf("Scrub(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestProjectionMasksMarksAndEchoes(t *testing.T) {
	object := Set{}.With(secret("hunter2")).MarkEchoes(cty.ObjectVal(map[string]cty.Value{
		"id":    cty.StringVal("hunter2-cat"),
		"keyed": cty.MapVal(map[string]cty.Value{"hunter2": cty.True}),
		"list":  cty.ListVal([]cty.Value{cty.StringVal("a"), secret("b"), cty.UnknownVal(cty.String)}),
		"lease": cty.StringVal("c").Mark(values.Ephemeral),
	}))
	masked := Projection{}.Attributes(object)
	shown := Projection{ShowSensitive: true}.Attributes(object)
	for name, want := range map[string][2]string{
		"id":    {sensitiveJSON, `"hunter2-cat"`},
		"keyed": {sensitiveJSON, `{"hunter2":true}`},
		"list":  {`["a",` + sensitiveJSON + "," + unknownJSON + "]", `["a","b",` + unknownJSON + "]"},
		"lease": {sensitiveJSON, sensitiveJSON},
	} {
		if got := [2]string{string(masked[name]), string(shown[name])}; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
