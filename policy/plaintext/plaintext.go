package plaintext

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode drops the byte-order mark before UTF-8 text. Anything else is returned as it is, for the caller to judge.
func Decode[Text string | []byte](text Text) Text {
	data := []byte(text)
	if hasUTF16Mark(data) {
		return text
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return text
	}
	return Text(decoded)
}

// Clean returns the text of a file that people edit: UTF-8, with no byte-order mark, and with LF to end a line.
// Its error is an *EncodingError.
//
//	"a\r\nb" and "a\rb" become "a\nb"
//	"a\rb\n" stays, since a CR alone ends a line only in a file with no LF
func Clean(data []byte) ([]byte, error) {
	if err := checkEncoding(data); err != nil {
		return nil, err
	}
	ending := []byte("\r\n")
	if !bytes.Contains(data, []byte("\n")) {
		ending = []byte("\r")
	}
	return bytes.ReplaceAll(Decode(data), ending, []byte("\n")), nil
}

// EncodingError says why a file is not UTF-8 text.
type EncodingError struct {
	// Line is where the problem first shows, counted from 1.
	Line    int
	Problem string
}

func (e *EncodingError) Error() string { return e.Problem }

func checkEncoding(data []byte) error {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return &EncodingError{Line: 1, Problem: "the file is encoded as UTF-32, not UTF-8"}
	}
	if hasUTF16Mark(data) {
		return &EncodingError{Line: 1, Problem: "the file is encoded as UTF-16, not UTF-8"}
	}
	if before, _, found := bytes.Cut(data, []byte{0}); found {
		line := 1 + bytes.Count(before, []byte("\n"))
		return &EncodingError{Line: line, Problem: "the file holds NUL bytes, so it is UTF-16 or not text"}
	}
	line := 0
	for text := range bytes.Lines(data) {
		line++
		if !utf8.Valid(text) {
			const problem = "line %d is not valid UTF-8; the file may be in an older encoding such as Latin-1"
			return &EncodingError{Line: line, Problem: fmt.Sprintf(problem, line)}
		}
	}
	return nil
}

func hasUTF16Mark(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
