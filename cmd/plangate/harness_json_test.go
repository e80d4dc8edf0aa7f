//go:build linux

package main_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// object is a JSON object whose numbers keep their spelling.
type object map[string]any

func parseObject(t *testing.T, text []byte) object {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var o object
	if err := decoder.Decode(&o); err != nil {
		t.Fatalf("%v in: %.500s", err, text)
	}
	return o
}

// at follows a path such as "changes.0.addr", and returns nil where there is nothing.
func (o object) at(path string) any {
	var node any = map[string]any(o)
	for step := range strings.SplitSeq(path, ".") {
		switch parent := node.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			var index int
			if _, err := fmt.Sscan(step, &index); err != nil || index >= len(parent) {
				return nil
			}
			node = parent[index]
		default:
			return nil
		}
	}
	return node
}

func (o object) text(path string) string { return fmt.Sprint(o.at(path)) }

func (o object) list(path string) []object {
	items, _ := o.at(path).([]any)
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

// want checks pairs of a path and the text of its value.
func (o object) want(t *testing.T, pairs ...string) object {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := o.text(pairs[i]); got != pairs[i+1] {
			t.Fatalf("%s is %.200s, want %s, in: %.3000s", pairs[i], got, pairs[i+1], o)
		}
	}
	return o
}

func (o object) String() string {
	text, _ := json.Marshal(o)
	return string(text)
}
