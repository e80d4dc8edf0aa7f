package addr

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]Addr{
		"web": "web", "conf.api\n": "conf.api", "pool[007].a": "pool[7].a", "$random": "$random",
		`svc."a-b"`: `svc."a-b"`, `svc["a-b"]`: `svc."a-b"`, `"web"`: "web", `"_x"."a.b"`: `"_x"."a.b"`, "café": "café",
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "name is missing", "a.": "name is missing", "[0]": "name is missing", "svc.a-b": "needs its quotes",
		"a[-1]": "whole number", "a[1": "whole number", `a."b`: "closing quote", "_a": "hidden", "*": "needs its quotes",
		`"a"b`: "expected . or [", `a["b"`: "closing ]", `"\(x)"`: "quoted name",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v; want an error with %q", text, err, want)
		}
	}
}

func TestTreeWalksWholeStepsAndKeepsOldVersions(t *testing.T) {
	edit := Tree[int]{}.Edit()
	for i, a := range []Addr{"web", "web.a", "web2", "web[0]"} {
		edit.Set(a, i)
	}
	old := edit.Done()
	edit = old.Edit()
	edit.Delete("web.a")
	if n := edit.Done().Len(); n != 3 {
		t.Errorf("the new version has %d entries, want 3", n)
	}
	var got []Addr
	for a := range old.Under("web") {
		got = append(got, a)
	}
	if want := []Addr{"web", "web.a", "web[0]"}; !slices.Equal(got, want) {
		t.Errorf("Under(web) = %v, want %v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"web", `svc."a-b"[3].x`, `a["\u00e9\n"]`, `""`, "a[0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		a, err := Parse(text)
		if err != nil || len(a) > maxLength {
			return
		}
		if again, err := Parse(string(a)); again != a || a == "" {
			t.Fatalf("%q parsed to %q, and that to %q, %v", text, a, again, err)
		}
	})
}
