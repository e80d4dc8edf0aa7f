package functions

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func toBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

// fromBase64 decodes a function's first argument.
func fromBase64(text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, function.NewArgError(0, err)
	}
	return data, nil
}

func base64Decode(text string) (string, error) {
	data, err := fromBase64(text)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", errors.New("the decoded bytes are not UTF-8, so they cannot be a string")
	}
	return string(data), nil
}

func base64Gzip(text string) (string, error) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write([]byte(text)); err != nil {
		return "", err
	}
	// The flush adds an empty block. OpenTofu's result has one, and without it every user_data would change.
	if err := writer.Flush(); err != nil {
		return "", err
	}
	if err := writer.Close(); err != nil {
		return "", err
	}
	return toBase64(packed.Bytes()), nil
}

func base64Gunzip(text string) (string, error) {
	packed, err := fromBase64(text)
	if err != nil {
		return "", err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", function.NewArgErrorf(0, "the decoded bytes are not in the gzip format")
	}
	data, err := io.ReadAll(reader)
	return string(data), err
}

func urlEncode(data []byte) string { return url.QueryEscape(string(data)) }

func urlDecode(text string) (string, error) {
	decoded, err := url.QueryUnescape(text)
	if err != nil {
		return "", function.NewArgErrorf(0, "each %% must be followed by two hexadecimal digits")
	}
	return decoded, nil
}

// encodingNamed looks up a function's second argument.
func encodingNamed(name string) (encoding.Encoding, error) {
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		return nil, function.NewArgErrorf(1, "this is not the IANA name of a supported encoding, such as UTF-16LE")
	}
	return found, nil
}

func textEncodeBase64(text, name string) (string, error) {
	target, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	data, err := target.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return "", function.NewArgErrorf(0, "the string has characters that this encoding lacks")
	}
	return toBase64(data), nil
}

func textDecodeBase64(text, name string) (string, error) {
	source, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	data, err := fromBase64(text)
	if err != nil {
		return "", err
	}
	decoded, err := source.NewDecoder().String(string(data))
	if err != nil || strings.ContainsRune(decoded, utf8.RuneError) {
		return "", function.NewArgErrorf(0, "the decoded bytes are not valid in this encoding")
	}
	return decoded, nil
}
