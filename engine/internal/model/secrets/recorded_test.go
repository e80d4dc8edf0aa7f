package secrets

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/values"
)

func indexOf(vs ...cty.Value) *Index {
	var index Index
	for _, v := range vs {
		index.Add(v)
	}
	return &index
}

func TestShortRecordedSecretIsFoundOnlyAlone(t *testing.T) {
	recorded := indexOf(secret("long enough"), secret("4711"), secret("cGlu"), secret(" "), cty.StringVal("public"))
	for text, want := range map[string]bool{
		"it is long enough here": true, "4711": true, "4711\n": true, "pin": true,
		"port 4711": false, "47110": false, "a pin": false, "": false, " ": false, "public": false,
	} {
		if got := recorded.FoundIn(text); got != want {
			t.Errorf("%q is found: %t, want %t", text, got, want)
		}
	}
	if len(recorded.Find(cty.NumberIntVal(4711), Strict)) > 0 {
		t.Error("a number was taken for a short secret")
	}
}

func TestRecordedSecretIsFoundAsItIsPasted(t *testing.T) {
	const password = `pass "word"&1`
	recorded := indexOf(secret(password))
	for _, text := range []string{
		"x=" + password, `{"x": "pass \"word\"\u00261"}`, "db://u:pass+%22word%22%261@host",
		base64.StdEncoding.EncodeToString([]byte(password + "\n")), fmt.Sprintf("%x", password),
	} {
		if !recorded.FoundIn(text) {
			t.Errorf("it is not found in %s", text)
		}
	}
}

func TestWhatIsNoSecretOutsideItsRecord(t *testing.T) {
	recorded := indexOf(
		cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal("/production/stage"), "value": secret("production")}),
		cty.MapVal(map[string]cty.Value{"user": cty.StringVal("admin")}).Mark(values.Sensitive),
	)
	if recorded.FoundIn("production") {
		t.Error("text that its own record shows was taken for a secret")
	}
	admin := cty.StringVal("admin")
	if len(recorded.Find(admin, Lenient)) != 0 || len(recorded.Find(admin, Strict)) != 1 {
		t.Error("only a strict search finds the short member of a secret map")
	}
}

func TestSecretStaysUntilItsLastHolderIsRemoved(t *testing.T) {
	shared := secret("held by two")
	recorded := indexOf(shared, shared)
	for _, want := range []bool{true, false} {
		recorded.Remove(shared)
		if got := recorded.FoundIn("held by two"); got != want {
			t.Errorf("it is found: %t, want %t", got, want)
		}
	}
	if len(recorded.counts)+len(recorded.lengths) != 0 {
		t.Errorf("the index keeps %+v", recorded)
	}
}

func TestSearchDoesNotGrowWithTheSecrets(t *testing.T) {
	// The secrets all begin alike, as keys in PEM do.
	pem := func(i int) string { return fmt.Sprintf("-----BEGIN KEY-----%06d", i) }
	lookups := func(secrets int) (count int) {
		recorded := indexOf()
		for i := range secrets {
			recorded.Add(secret(pem(i)))
		}
		for range recorded.candidates("key: " + pem(7)) {
			count++
		}
		return count
	}
	if few, many := lookups(50), lookups(5000); few != many {
		t.Errorf("a search makes %d lookups among 50 secrets, and %d among 5000", few, many)
	}
}
