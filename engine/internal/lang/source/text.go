package source

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// cleanText drops a byte-order mark and turns CRLF, or the CR of a file with no LF, into LF. It refuses what is not UTF-8 text.
func cleanText(name string, data []byte) ([]byte, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if problem, line := encodingProblem(data); problem != "" {
		return nil, invalidFile(name, line, "Save the file as UTF-8.", problem)
	}
	if bytes.Contains(data, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	} else if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, nil
}

func encodingProblem(data []byte) (problem string, line int) {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return "the file is encoded as UTF-32, not UTF-8", 1
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "the file is encoded as UTF-16, not UTF-8", 1
	case bytes.IndexByte(data, 0) >= 0:
		return "the file holds NUL bytes, so it is UTF-16 or not text", 1 + bytes.Count(data[:bytes.IndexByte(data, 0)], []byte("\n"))
	case utf8.Valid(data):
		return "", 0
	}
	for text := range bytes.Lines(data) {
		if line++; !utf8.Valid(text) {
			break
		}
	}
	return fmt.Sprintf("line %d is not valid UTF-8; the file may be in an older encoding such as Latin-1", line), line
}

// invalidFile reports a file, named relative to the root, that cannot be part of a specification.
func invalidFile(name string, line int, next, problem string) error {
	return fault.New(fault.InvalidSpec, next, "%s: %s", name, problem).
		With(fault.Details{Diagnostics: []fault.Diagnostic{{Message: problem, File: name, Line: line, Column: 1}}})
}
