package cue

import (
	"testing"
	"unicode"
	"unicode/utf8"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// States hold addresses that were spelt by CUE, so package addr must spell every label as CUE does.
func TestLabelsAreSpeltAsInCUE(t *testing.T) {
	check := func(label string) {
		want := label
		if ast.StringLabelNeedsQuoting(label) {
			want = literal.String.Quote(label)
		}
		got := addr.Addr("").Field(label)
		if string(got) != want {
			t.Fatalf("%q is spelt %s, but CUE has %s", label, got, want)
		}
		if steps := got.Steps(); utf8.ValidString(label) && (len(steps) != 1 || steps[0].Label != label) {
			t.Fatalf("%s is read back as %+v", got, steps)
		}
	}
	for _, label := range []string{"", "_", "_#a", "#a", "if", "null", `a\x01`, "\\\x01", "a\xff\xfe", `"""`} {
		check(label)
	}
	for r := range rune(0x20000) {
		check(string(r))
		check("a" + string(r))
	}
	check(string(rune(unicode.MaxRune)))
}

func TestQuotedLabelsAreReadAsInCUE(t *testing.T) {
	pieces := []string{
		"", "a", "é", "'", "\t", "\n", "\x00", `\\`, `\"`, `\'`, `\/`, `\a`, `\n`, `\q`, `\(`, `\x41`, `\101`,
		`\u00E9`, `\u00`, `\u+0e9`, `\u0000`, `\ufffd`, `\ud83d`, `\ude00`, `\U0001f600`, `\U00110000`,
	}
	for _, first := range pieces {
		for _, second := range pieces {
			text := `"` + first + second + `"`
			label, refusal := literal.Unquote(text)
			got, err := addr.Parse(text)
			if (err == nil) != (refusal == nil) || err == nil && got != addr.Addr("").Field(label) {
				t.Errorf("%q is read as %s, %v; CUE has %q, %v", text, got, err, label, refusal)
			}
		}
	}
}
