package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plangate/plangate/engine"
)

// nameBytes bounds a caller's name for a tool or an argument, where a message repeats it.
const nameBytes = 80

// argument is the type of a field of a tool's input.
type argument interface {
	// decode reads a JSON value. Its error completes the sentence "the argument X …".
	decode(value json.RawMessage) error
}

// parameter is a field of a tool's input. It is required unless its tag has an option.
type parameter struct {
	name     string
	required bool
	index    []int
}

func parameters(input reflect.Type) []parameter {
	var all []parameter
	for _, field := range reflect.VisibleFields(input) {
		if !field.Anonymous {
			name, _, optional := strings.Cut(field.Tag.Get("json"), ",")
			all = append(all, parameter{name, !optional, field.Index})
		}
	}
	return all
}

// decodeArguments fills the struct that input points to.
func decodeArguments(tool string, arguments json.RawMessage, input any) error {
	members, err := objectMembers(arguments)
	if err != nil {
		return engine.NewError(engine.InvalidArgument, "Send the arguments as one JSON object, by name.",
			fmt.Sprintf("the arguments of %s %v", tool, err))
	}
	target := reflect.ValueOf(input).Elem()
	known := parameters(target.Type())
	given := map[string]bool{}
	for _, member := range members {
		at := slices.IndexFunc(known, func(p parameter) bool { return p.name == member.name })
		if at < 0 {
			return unknownArgument(tool, member.name, known)
		}
		field, _ := reflect.TypeAssert[argument](target.FieldByIndex(known[at].index).Addr())
		if isNull(member.value) {
			continue // Many clients send null for an argument that they leave out.
		}
		if err := field.decode(member.value); err != nil {
			return badArgument(tool, member.name, err)
		}
		given[member.name] = true
	}
	for _, p := range known {
		if p.required && (!given[p.name] || target.FieldByIndex(p.index).IsZero()) {
			return badArgument(tool, p.name, errors.New("is required"))
		}
	}
	return nil
}

func badArgument(tool, name string, problem error) error {
	return engine.NewError(engine.InvalidArgument, fmt.Sprintf("Correct %q and call %s again.", name, tool),
		fmt.Sprintf("the argument %q %v", name, problem))
}

func unknownArgument(tool, name string, known []parameter) error {
	names := make([]string, len(known))
	for i, p := range known {
		names[i] = p.name
	}
	message := fmt.Sprintf("%s has no argument %q", tool, clip(name, nameBytes))
	if len(names) == 0 {
		return engine.NewError(engine.InvalidArgument, "Call it with no arguments.", message)
	}
	if near := nearest(name, names); near != "" {
		message += fmt.Sprintf("; did you mean %q?", near)
	}
	return engine.NewError(engine.InvalidArgument, suggestion(name, names, "Its arguments are"), message)
}

// suggestion tells the caller which name to use in place of an unknown one.
func suggestion(name string, known []string, listedAs string) string {
	list := fmt.Sprintf("%s: %s.", listedAs, strings.Join(known, ", "))
	if near := nearest(name, known); near != "" {
		return fmt.Sprintf("Use %q. %s", near, list)
	}
	return list
}

func nearest(name string, known []string) string {
	return engine.Nearest(strings.ToLower(clip(name, nameBytes)), known)
}

type member struct {
	name  string
	value json.RawMessage
}

// objectMembers splits a JSON object, in order. Null, nothing and an empty list have no members.
func objectMembers(object json.RawMessage) ([]member, error) {
	object = unquoted(object)
	if len(object) == 0 || isNull(object) || string(object) == "[]" {
		return nil, nil
	}
	if !utf8.Valid(object) {
		return nil, errors.New("must be UTF-8")
	}
	if object[0] != '{' || !json.Valid(object) {
		return nil, errors.New("must be a JSON object")
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var members []member
	seen := map[string]bool{}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var next member
		next.name, _ = key.(string)
		if seen[next.name] {
			return nil, fmt.Errorf("must not name %q twice", clip(next.name, nameBytes))
		}
		seen[next.name] = true
		if err := decoder.Decode(&next.value); err != nil {
			return nil, err
		}
		members = append(members, next)
	}
	return members, nil
}

// unquoted returns the text inside a JSON string, and any other value as it is.
// Models often send a list, a number or a boolean in quotes.
func unquoted(value json.RawMessage) json.RawMessage {
	if inner, ok := asString(value); ok {
		value = json.RawMessage(inner)
	}
	return bytes.TrimSpace(value)
}

func asString(value json.RawMessage) (string, bool) {
	var s string
	ok := len(value) > 0 && value[0] == '"' && json.Unmarshal(value, &s) == nil
	return s, ok
}

func isNull(value json.RawMessage) bool { return string(value) == "null" }
