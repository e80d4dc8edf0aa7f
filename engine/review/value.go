package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/report"
)

type kind byte

const (
	null kind = iota
	unknown
	secret
	scalar
	text
	list
	object
)

// value is an attribute's value, or a part of a document that a string holds. The zero value is null.
type value struct {
	kind kind
	// literal is the string itself, or the spelling of a number or boolean.
	literal string
	// spelling is how a document writes a string, which has several spellings there.
	spelling string
	items    []value
	fields   map[string]value
	// order lists the fields as a document has them. It is nil outside documents.
	order []string
	// isSet marks a list whose order means nothing.
	isSet bool
	// renewed marks a secret that differs from the one before it, and every value around that.
	renewed bool
	// digest is equal for values that are the same, apart from the order of their fields.
	digest uint64
}

var seed = maphash.MakeSeed()

// sealed returns v with its digest, which its parts have already.
func (v value) sealed() value {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, struct {
		kind              kind
		literal, spelling string
		renewed           bool
	}{v.kind, v.literal, v.spelling, v.renewed})
	for _, item := range v.items {
		maphash.WriteComparable(&h, item.digest)
		v.renewed = v.renewed || item.renewed
	}
	v.digest = h.Sum64()
	for name, field := range v.fields {
		v.digest += memberDigest(name, field)
		v.renewed = v.renewed || field.renewed
	}
	return v
}

func memberDigest(name string, v value) uint64 {
	return maphash.Comparable(seed, struct {
		name   string
		digest uint64
	}{name, v.digest})
}

// reader turns the JSON of one side of a change into values.
type reader struct {
	// sets and renewed hold the paths of report.Detail.
	sets, renewed map[string]bool
	// dropEmpty leaves out the fields that are empty, which a provider does not tell from those that are not set.
	dropEmpty bool
}

func (r reader) attributes(attributes map[string]json.RawMessage) map[string]value {
	fields := make(map[string]value, len(attributes))
	for name, raw := range attributes {
		fields[name] = r.parse(fieldPath("", name), raw)
	}
	return fields
}

func (r reader) parse(path string, raw json.RawMessage) value {
	if len(raw) == 0 || string(raw) == "null" {
		return value{}
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var decoded any
	if decoder.Decode(&decoded) != nil {
		return value{kind: scalar, literal: string(raw)}.sealed()
	}
	return r.valueOf(path, decoded)
}

func (r reader) valueOf(path string, decoded any) value {
	switch decoded := decoded.(type) {
	case nil:
		return value{}
	case string:
		return value{kind: text, literal: decoded}.sealed()
	case []any:
		items := make([]value, len(decoded))
		for i, item := range decoded {
			items[i] = r.valueOf(indexPath(path, i), item)
		}
		return value{kind: list, items: items, isSet: r.sets[path]}.sealed()
	case map[string]any:
		return r.objectOf(path, decoded)
	default:
		return value{kind: scalar, literal: fmt.Sprint(decoded)}.sealed()
	}
}

func (r reader) objectOf(path string, members map[string]any) value {
	switch {
	case len(members) == 1 && members["$unknown"] == true:
		return value{kind: unknown}.sealed()
	case len(members) == 1 && members["$sensitive"] == true:
		return value{kind: secret, renewed: r.renewed[path]}.sealed()
	}
	fields := make(map[string]value, len(members))
	for name, member := range members {
		field := r.valueOf(fieldPath(path, name), member)
		if !r.dropEmpty || !field.empty() {
			fields[name] = field
		}
	}
	return value{kind: object, fields: fields}.sealed()
}

func (v value) empty() bool {
	hidden := v.kind == unknown || v.kind == secret
	return !hidden && v.literal == "" && len(v.items) == 0 && len(v.fields) == 0
}

const (
	unknownText = "(known after apply)"
	secretText  = "(sensitive value)"
)

// String writes the value on one line, as CUE would. Null fields are left out.
func (v value) String() string {
	var parts []string
	switch v.kind {
	case null:
		return "null"
	case unknown:
		return unknownText
	case secret:
		return secretText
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
		for _, name := range v.names() {
			parts = append(parts, label(name)+": "+v.fields[name].String())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
}

// spelt is String as a Text.
func (v value) spelt() Text {
	switch v.kind {
	case unknown:
		return Text{{unknownText, Unknown}}
	case secret:
		return Text{{secretText, Secret}}
	default:
		return foldRepeats(v.String())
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

// names lists, in order, the fields that are not null.
func (v value) names() []string {
	if v.order != nil {
		return v.order
	}
	return setNames(v.fields, nil)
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
	return slices.Sorted(maps.Keys(set))
}

var addressStep = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|[^."])+`)

// NestedPath spells an address as nested fields: conf.api is conf: api.
func NestedPath(addr string) string {
	return strings.Join(addressStep.FindAllString(addr, -1), ": ")
}

// Label spells an address before its value: as nested fields in CUE, and as it is in HCL, which has none.
func Label(addr, language string) string {
	if language == report.HCL {
		return addr
	}
	return NestedPath(addr)
}

// Spell writes a value of a plan or a record on one line, as CUE would.
func Spell(raw json.RawMessage) string { return reader{}.parse("", raw).String() }
