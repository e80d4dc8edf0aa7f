package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// hidden reports whether r could move the cursor, reorder a line or pass unseen.
func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point)
}

// Escape makes text safe as part of one line: control, bidirectional and invisible characters are spelt out.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hidden) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case !hidden(r):
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// EscapeLines is Escape for text that keeps its line breaks and tabs.
func EscapeLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = escapeKeepingTabs(line)
	}
	return strings.Join(lines, "\n")
}

func escapeKeepingTabs(line string) string {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cells[i] = Escape(cell)
	}
	return strings.Join(cells, "\t")
}

// EscapeJSON spells out the hidden characters that a JSON encoder lets through. The value stays the same.
func EscapeJSON(text string) string {
	unescaped := func(r rune) bool { return r >= 0x7f && hidden(r) }
	if !strings.ContainsFunc(text, unescaped) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if !unescaped(r) {
			out.WriteRune(r)
			continue
		}
		for _, half := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, half)
		}
	}
	return out.String()
}
