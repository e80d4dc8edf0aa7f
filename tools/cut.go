package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// cutValues returns attributes with each value of more than most bytes replaced by a cutValue.
func cutValues(attributes engine.Attributes, most int) engine.Attributes {
	short := maps.Clone(attributes)
	for name, value := range attributes {
		if len(value) > most {
			whole := valueText(value)
			short[name] = mustEncode(cutValue{Cut: true, Bytes: len(whole), Start: whole[:boundary(whole, most/2)]})
		}
	}
	return short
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
			need += size(cutValues(attributes, most))
		}
		if need <= room {
			return most
		}
	}
	return briefValueBytes
}

// shrink shortens the texts and lists in value until its JSON fits in room, and says what it cut.
// It is the last resort, for what is not paged. path names value in the notes.
func shrink[T any](value T, room int, path string) (T, []string) {
	data, err := json.Marshal(value)
	if err != nil || len(data) <= room {
		return value, nil
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil {
		return value, nil
	}
	for most := room; ; most = most * 2 / 3 {
		s := shrinker{textBytes: max(most, 80), items: most / 64}
		short := s.shorten(tree, path)
		if size(short) <= room || s.items == 0 {
			var out T
			if json.Unmarshal(mustEncode(short), &out) != nil {
				return value, nil
			}
			return out, firstNotes(s.notes)
		}
	}
}

type shrinker struct {
	textBytes, items int
	notes            []string
}

// structMembers is more than any struct of a result has, so only maps lose members.
const structMembers = 32

func (s *shrinker) shorten(node any, path string) any {
	switch node := node.(type) {
	case string:
		if len(node) > s.textBytes {
			s.note(path, s.textBytes, len(node), "bytes")
		}
		return clip(node, s.textBytes)
	case []any:
		short := make([]any, min(len(node), s.items))
		s.note(path, len(short), len(node), "items")
		for i := range short {
			short[i] = s.shorten(node[i], fmt.Sprintf("%s[%d]", path, i))
		}
		return short
	case map[string]any:
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(node)), func(name string) bool { return len(name) > s.textBytes })
		names = names[:min(len(names), max(s.items, structMembers))]
		s.note(path, len(names), len(node), "members")
		short := map[string]any{}
		for _, name := range names {
			short[name] = s.shorten(node[name], strings.TrimPrefix(path+"."+name, "."))
		}
		return short
	default:
		return node
	}
}

func (s *shrinker) note(path string, shown, total int, unit string) {
	if shown < total {
		s.notes = append(s.notes, cutNote(path, shown, total, unit))
	}
}

func cutNote(path string, shown, total int, unit string) string {
	return fmt.Sprintf("%s: the first %d of %d %s", clip(path, nameBytes), shown, total, unit)
}

// firstNotes keeps notes on cuts from outgrowing a page themselves.
func firstNotes(notes []string) []string {
	const most = 6
	if len(notes) <= most {
		return notes
	}
	return append(notes[:most:most], "and more")
}
