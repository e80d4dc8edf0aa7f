package policy

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// cleanText drops a byte-order mark and turns CRLF into LF, in a policy or a key.
func cleanText(data []byte) ([]byte, error) {
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("the file is UTF-16, or is not text; save it as UTF-8")
	case !utf8.Valid(data):
		return nil, errors.New("the file is not valid UTF-8; save it as UTF-8")
	}
	if !bytes.Contains(data, []byte("\n")) {
		// Where CR alone ends the lines, an opening comment would swallow the whole policy.
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), []byte("\r\n"), []byte("\n")), nil
}
