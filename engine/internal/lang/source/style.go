package source

import (
	"bytes"
	"strings"
)

// style is how an editor saved a file. Texts are compared without it, and an edited file keeps it.
type style struct{ hasMark, hasCRLF bool }

const byteOrderMark = "\ufeff"

func styleOf(data []byte) style {
	lineEnds := bytes.Count(data, []byte("\n"))
	return style{
		hasMark: bytes.HasPrefix(data, []byte(byteOrderMark)),
		hasCRLF: lineEnds > 0 && bytes.Count(data, []byte("\r\n")) == lineEnds,
	}
}

func (s style) remove(text string) string {
	text = strings.TrimPrefix(text, byteOrderMark)
	if s.hasCRLF {
		return strings.ReplaceAll(text, "\r\n", "\n")
	}
	return text
}

func (s style) restore(text string) string {
	if s.hasCRLF {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if s.hasMark {
		return byteOrderMark + text
	}
	return text
}

// plain returns a text without its own style.
func plain(text string) string { return styleOf([]byte(text)).remove(text) }

// text returns the entry's content without its style.
func (e *Entry) text() string { return e.style.remove(string(e.Data)) }
