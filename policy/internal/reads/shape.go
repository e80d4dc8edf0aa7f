package reads

import (
	"encoding/json"
	"maps"
	"slices"
)

// Shape says what one place in a document can hold. The nil Shape holds anything.
type Shape struct {
	// Fields is set for an object with fixed names.
	Fields map[string]*Shape
	// Element is the shape of the members, where List or Map is set.
	Element   *Shape
	List, Map bool
	// Zero is the value that a scalar has when the document leaves it out.
	Zero any
	// Values lists all that a string can be, if there is such a list.
	Values []string
	// OnlyIfNamed keeps a member from a policy that does not name it.
	OnlyIfNamed bool
}

// The shapes of scalars.
var (
	String = &Shape{Zero: ""}
	Bool   = &Shape{Zero: false}
	Number = &Shape{Zero: json.Number("0")}
)

// Names returns the fixed names of an object, sorted.
func (s *Shape) Names() []string { return slices.Sorted(maps.Keys(s.Fields)) }

// Member returns the shape of the member with that name, or of any member of a list or map.
func (s *Shape) Member(name string) *Shape {
	switch {
	case s == nil:
		return nil
	case s.Fields != nil:
		return s.Fields[name]
	default:
		return s.Element
	}
}

// zero returns what stands for the value when it is left out. An object has no such value.
func (s *Shape) zero() (any, bool) {
	switch {
	case s == nil:
		return nil, false
	case s.List:
		return []any{}, true
	case s.Map:
		return map[string]any{}, true
	default:
		return s.Zero, s.Zero != nil
	}
}

// The members of the objects that stand for values a document does not show.
const (
	unknownMarker   = "$unknown"
	sensitiveMarker = "$sensitive"
)

// marker returns which marker data is, or "".
func marker(data any) string {
	if object, ok := data.(map[string]any); ok {
		for _, name := range []string{unknownMarker, sensitiveMarker} {
			if object[name] == true {
				return name
			}
		}
	}
	return ""
}

// isMarker reports whether data stands for an unknown or secret value.
func isMarker(data any) bool { return marker(data) != "" }
