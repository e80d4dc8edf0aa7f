package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine"
)

type kind int

const (
	null kind = iota
	unknown
	secret
	scalar
	text
	list
	object
)

// value is an attribute's value. The zero value is null.
type value struct {
	kind kind
	// literal is the string itself, or the spelling of a number or boolean.
	literal string
	items   []value
	fields  map[string]value
}

func parseValue(raw json.RawMessage) value {
	if len(raw) == 0 {
		return value{}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return value{kind: scalar, literal: string(raw)}
	}
	return valueOf(decoded)
}

func valueOf(decoded any) value {
	switch decoded := decoded.(type) {
	case nil:
		return value{}
	case string:
		return value{kind: text, literal: decoded}
	case []any:
		items := make([]value, len(decoded))
		for i, item := range decoded {
			items[i] = valueOf(item)
		}
		return value{kind: list, items: items}
	case map[string]any:
		return objectOf(decoded)
	default:
		return value{kind: scalar, literal: fmt.Sprint(decoded)}
	}
}

func objectOf(members map[string]any) value {
	switch {
	case len(members) == 1 && members["$unknown"] == true:
		return value{kind: unknown}
	case len(members) == 1 && members["$sensitive"] == true:
		return value{kind: secret}
	}
	fields := make(map[string]value, len(members))
	for name, member := range members {
		fields[name] = valueOf(member)
	}
	return value{kind: object, fields: fields}
}

func parseAttributes(attributes engine.Attributes) map[string]value {
	fields := make(map[string]value, len(attributes))
	for name, raw := range attributes {
		fields[name] = parseValue(raw)
	}
	return fields
}

// String writes the value on one line, as CUE would. Null fields are left out.
func (v value) String() string {
	var parts []string
	switch v.kind {
	case null:
		return "null"
	case unknown:
		return "(known after apply)"
	case secret:
		return "(sensitive value)"
	case scalar:
		return v.literal
	case text:
		return strconv.Quote(v.literal)
	case list:
		for _, item := range v.items {
			parts = append(parts, item.String())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		for _, name := range setNames(v.fields, nil) {
			parts = append(parts, label(name)+": "+v.fields[name].String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
}

// lineWidth is the longest that a value may be and still share its name's line.
const lineWidth = 72

// tall reports whether the value reads better over several lines.
func (v value) tall() bool {
	switch v.kind {
	case text:
		breaks := strings.Count(strings.TrimSuffix(v.literal, "\n"), "\n")
		return breaks > 1 || breaks == 1 && len(v.literal) > lineWidth
	case list, object:
		return v.roomLeft(lineWidth) < 0 || len(v.String()) > lineWidth
	default:
		return false
	}
}

// roomLeft takes one column off room for each value within v that is written, and stops once there is none.
// So a large value is found to be tall without being written out again at each of its depths.
func (v value) roomLeft(room int) int {
	for _, item := range v.items {
		if room < 0 {
			break
		}
		room = item.roomLeft(room - 1)
	}
	for _, field := range v.fields {
		if room >= 0 && field.kind != null {
			room = field.roomLeft(room - 1)
		}
	}
	return room
}

// setNames lists, in order, the fields that are not null on one side or the other.
func setNames(before, after map[string]value) []string {
	set := map[string]bool{}
	for _, fields := range []map[string]value{before, after} {
		for name, field := range fields {
			if field.kind != null {
				set[name] = true
			}
		}
	}
	return sortedKeys(set)
}

var identifier = regexp.MustCompile(`^[A-Za-z$][A-Za-z0-9_$]*$`)

func label(name string) string {
	if identifier.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

var addressStep = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|[^."])+`)

// cuePath spells an address as nested fields: conf.api is conf: api.
func cuePath(addr string) string {
	return strings.Join(addressStep.FindAllString(addr, -1), ": ")
}

// Outputs writes each output on a line, as CUE.
func (s Style) Outputs(outputs engine.Attributes) string {
	p := s.page()
	for _, name := range sortedKeys(outputs) {
		p.linef(plain, "%s: %s", cuePath(name), parseValue(outputs[name]))
	}
	return p.String()
}

// Value writes one value on a line, as CUE.
func Value(raw json.RawMessage) string { return Lines([]string{parseValue(raw).String()}) }
