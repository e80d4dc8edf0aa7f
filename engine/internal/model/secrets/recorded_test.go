package secrets

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestShortRecordedSecretIsFoundOnlyAlone(t *testing.T) {
	recorded := Verbatim(secret("long enough"), secret("4711"), secret("cGlu"), secret(" "), cty.StringVal("public"))
	for text, want := range map[string]bool{
		"it is long enough here": true, "4711": true, "4711\n": true, "pin": true,
		"port 4711": false, "47110": false, "a pin": false, "": false, " ": false, "public": false,
	} {
		if got := recorded.MarkEchoes(cty.StringVal(text)).IsMarked(); got != want {
			t.Errorf("%q is marked: %t, want %t", text, got, want)
		}
	}
	if recorded.MarkEchoes(cty.NumberIntVal(4711)).IsMarked() {
		t.Error("a number was taken for a short secret")
	}
}
