package tools

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// shrink shortens the texts, lists and maps in value until its JSON fits in room, and says what
// it cut. It is the last resort, for what is not paged. path names value in the notes.
func shrink[T any](value T, room int, path string) (T, []string) {
	if size(value) <= room {
		return value, nil
	}
	for most := room; ; most = most * 2 / 3 {
		s := shrinker{textBytes: max(most, nameBytes), items: most / 16}
		short := value
		s.shorten(reflect.ValueOf(&short).Elem(), path)
		if size(short) <= room || s.items <= 0 {
			return short, firstNotes(s.notes)
		}
	}
}

type shrinker struct {
	textBytes, items int
	notes            []string
}

// shorten changes v itself, and replaces whatever v refers to by a copy.
func (s *shrinker) shorten(v reflect.Value, path string) {
	switch {
	case v.IsZero():
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes(cut(v.Bytes(), s.textBytes))
	case v.Kind() == reflect.String:
		s.note(path, s.textBytes, v.Len(), "bytes")
		v.SetString(clip(v.String(), s.textBytes))
	case v.Kind() == reflect.Pointer:
		v.Set(s.shortened(v.Elem(), path).Addr())
	case v.Kind() == reflect.Slice:
		s.note(path, s.items, v.Len(), "items")
		short := reflect.MakeSlice(v.Type(), 0, 0)
		for i := range min(v.Len(), s.items) {
			short = reflect.Append(short, s.shortened(v.Index(i), fmt.Sprintf("%s[%d]", path, i)))
		}
		v.Set(short)
	case v.Kind() == reflect.Map:
		s.note(path, s.items, v.Len(), "members")
		keys := v.MapKeys()
		short := reflect.MakeMap(v.Type())
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys[:max(min(len(keys), s.items), 0)] {
			short.SetMapIndex(key, s.shortened(v.MapIndex(key), path+"."+key.String()))
		}
		v.Set(short)
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() {
				s.shorten(value, strings.Trim(path+"."+name, "."))
			}
		}
	}
}

func (s *shrinker) shortened(v reflect.Value, path string) reflect.Value {
	short := reflect.New(v.Type()).Elem()
	short.Set(v)
	s.shorten(short, path)
	return short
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
