package plaintext

import (
	"errors"
	"strings"
	"testing"
)

func TestDecodeDropsOnlyTheMarkOfUTF8(t *testing.T) {
	for text, want := range map[string]string{
		"":               "",
		"a":              "a",
		"\ufeff":         "",
		"\ufeffa\r\n":    "a\r\n",
		"a\ufeff":        "a\ufeff",
		"\ufeffcaf\xc3":  "caf\xc3",
		"\xff\xfea\x00b": "\xff\xfea\x00b",
	} {
		if got := Decode(text); got != want {
			t.Errorf("Decode(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCleanEndsLinesWithLF(t *testing.T) {
	for text, want := range map[string]string{"\ufeffa\r\nb": "a\nb", "a\rb": "a\nb", "a\rb\n": "a\rb\n"} {
		if got, err := Clean([]byte(text)); err != nil || string(got) != want {
			t.Errorf("Clean(%q) = %q, %v, want %q", text, got, err, want)
		}
	}
}

func TestCleanNamesTheEncodingAndTheLine(t *testing.T) {
	for text, want := range map[string]EncodingError{
		"\xff\xfe\x00\x00": {Line: 1, Problem: "UTF-32"},
		"\xfe\xff\x00a":    {Line: 1, Problem: "UTF-16"},
		"a\nb\x00":         {Line: 2, Problem: "NUL"},
		"a\nb\ncaf\xe9\n":  {Line: 3, Problem: "Latin-1"},
	} {
		_, err := Clean([]byte(text))
		got, ok := errors.AsType[*EncodingError](err)
		if !ok || got.Line != want.Line || !strings.Contains(got.Problem, want.Problem) {
			t.Errorf("Clean(%q) failed with %#v, want %+v", text, err, want)
		}
	}
}
