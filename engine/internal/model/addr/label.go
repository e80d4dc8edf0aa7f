package addr

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Addresses are the keys of every stored state, so the spelling of a label may never change.

// isBare reports whether a label needs no quotes: web_1, café and $x do not, but a-b, 1a and _x do.
func isBare(label string) bool {
	for i, r := range label {
		starts := unicode.IsLetter(r) || r == '$'
		continues := unicode.IsDigit(r) || r == '_'
		if !starts && (i == 0 || !continues) {
			return false
		}
	}
	return label != ""
}

// quote is strconv.Quote without \x escapes: a control character is written as \u0001,
// and a byte that is not UTF-8 as the replacement character.
func quote(label string) string {
	if quoted := strconv.Quote(label); !strings.Contains(quoted, `\x`) {
		return quoted
	}
	var b strings.Builder
	for _, r := range label {
		quoted := strconv.Quote(string(r))
		b.WriteString(strings.Replace(quoted[1:len(quoted)-1], `\x`, `\u00`, 1))
	}
	return `"` + b.String() + `"`
}

// unquote reads what stands between a label's quotes. Beside what quote writes, it takes JSON's \/ and surrogate pairs.
func unquote(text string) (string, bool) {
	if !strings.ContainsAny(text, "\\\n\x00") {
		return text, true
	}
	var label strings.Builder
	for text != "" {
		r, rest, ok := readCharacter(text)
		if ok && utf16.IsSurrogate(r) {
			var low rune
			low, rest, _ = readCharacter(rest)
			r = utf16.DecodeRune(r, low)
			ok = r != unicode.ReplacementChar
		}
		if !ok {
			return "", false
		}
		label.WriteRune(r)
		text = rest
	}
	return label.String(), true
}

// escapes maps what may follow a backslash to the character meant.
var escapes = map[byte]rune{
	'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v', '/': '/', '\\': '\\', '"': '"',
}

// readCharacter reads one character or escape.
func readCharacter(text string) (r rune, rest string, ok bool) {
	escape, escaped := strings.CutPrefix(text, `\`)
	switch {
	case escape == "":
		return 0, "", false
	case !escaped:
		r, size := utf8.DecodeRuneInString(text)
		return r, text[size:], r != 0 && r != '\n'
	case escape[0] == 'u':
		return readCodePoint(escape[1:], 4)
	case escape[0] == 'U':
		return readCodePoint(escape[1:], 8)
	}
	r, ok = escapes[escape[0]]
	return r, escape[1:], ok
}

func readCodePoint(text string, digits int) (r rune, rest string, ok bool) {
	if len(text) < digits {
		return 0, "", false
	}
	code, err := strconv.ParseUint(text[:digits], 16, 32)
	if err != nil || code > unicode.MaxRune {
		return 0, "", false
	}
	return rune(code), text[digits:], true
}
