package tools

import (
	"bytes"
	"encoding/json"
	"maps"

	"github.com/plangate/plangate/engine"
)

// briefValueBytes is the longest attribute value that a listing shows whole.
const briefValueBytes = 400

// cutValue stands for an attribute value that is too long to show.
type cutValue struct {
	Cut bool `json:"$cut"`
	// Bytes is the length of the whole string, or of the whole JSON for any other value.
	Bytes int    `json:"bytes"`
	Start string `json:"start"`
}

// cutStart is how the JSON of a cutValue begins.
var cutStart = []byte(`{"$cut":true,`)

// cutValues returns attributes with each value of more than most bytes replaced by a cutValue.
func cutValues(attributes engine.Attributes, most int) engine.Attributes {
	short := maps.Clone(attributes)
	for name, value := range attributes {
		short[name] = cut(value, most)
	}
	return short
}

// cut returns a value of at most that many bytes as it is, and a cutValue for a longer one.
func cut(value json.RawMessage, most int) json.RawMessage {
	if len(value) <= most {
		return value
	}
	// A page that is still too long is cut again, and a cutValue must then keep the length of the original.
	var short cutValue
	if !bytes.HasPrefix(value, cutStart) || json.Unmarshal(value, &short) != nil {
		whole := valueText(value)
		short = cutValue{Cut: true, Bytes: len(whole), Start: whole}
	}
	short.Start = leading(short.Start, most/2)
	return mustEncode(short)
}

// valueText returns the characters of a string, and the JSON of any other value.
func valueText(value json.RawMessage) string {
	if s, ok := asString(value); ok {
		return s
	}
	return string(value)
}

// valueLimit returns the greatest limit for cutValues under which all the attributes fit in room together.
func valueLimit(room int, all ...engine.Attributes) int {
	for most := room; most > briefValueBytes; most /= 2 {
		need := 0
		for _, attributes := range all {
			for name, value := range attributes {
				need += size(name) + len(":,")
				if len(value) > most {
					need += size(cutValue{Bytes: len(value)}) + most/2
				} else {
					need += size(value)
				}
			}
		}
		if need <= room {
			return most
		}
	}
	return briefValueBytes
}
