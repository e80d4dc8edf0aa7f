package outline

import (
	"bytes"
	"encoding/json"
	"fmt"
)

var byteOrderMark = []byte("\ufeff")

// Names returns the names that a variable file sets.
func Names(text []byte) []string {
	var names []string
	text = bytes.TrimPrefix(text, byteOrderMark)
	if isJSON(text) {
		for _, top := range members(text) {
			names = append(names, top.name)
		}
		return names
	}
	for _, argument := range Of(text) {
		names = append(names, argument.Name)
	}
	return names
}

// Keep returns a variable file that sets only the wanted names. The comments between them are gone.
func Keep(text []byte, wanted func(name string) bool) []byte {
	text = bytes.TrimPrefix(text, byteOrderMark)
	if isJSON(text) {
		return keepInJSON(text, wanted)
	}
	var kept []byte
	for _, argument := range Of(text) {
		if wanted(argument.Name) {
			first, last := argument.tokens[0], argument.tokens[len(argument.tokens)-1]
			kept = append(kept, text[first.Range.Start.Byte:last.Range.End.Byte]...)
			kept = append(kept, '\n')
		}
	}
	return kept
}

func keepInJSON(text []byte, wanted func(name string) bool) []byte {
	var kept [][]byte
	for _, top := range members(text) {
		if wanted(top.name) {
			name, _ := json.Marshal(top.name) // A string always marshals.
			kept = append(kept, fmt.Appendf(nil, "%s: %s", name, top.value))
		}
	}
	return fmt.Appendf(nil, "{%s}\n", bytes.Join(kept, []byte(",\n")))
}
