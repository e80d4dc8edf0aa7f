package tfstate

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/values"
)

// Path leads to a sensitive part of an object.
type Path []Step

// Step is the name of an attribute, a key of a map, or an index of a list.
type Step struct {
	Kind StepKind
	Text string
}

// StepKind says what a Step's text is.
type StepKind int

// The kinds of steps. An element of a set has no name, and no text.
const (
	Attribute StepKind = iota
	Key
	Index
	Element
)

// Plain returns the path as records keep it. One that enters a set ends there.
func (p Path) Plain() values.Path {
	plain := values.Path{}
	for _, step := range p {
		if step.Kind == Element {
			break
		}
		plain = append(plain, step.Text)
	}
	return plain
}

// PathIn spells a record's path for the value that it leads into, which has no marks.
// It is false if the value has no such part.
func PathIn(v cty.Value, plain values.Path) (Path, bool) {
	path := Path{}
	for _, text := range plain {
		if v.IsNull() {
			return nil, false
		}
		t := v.Type()
		index, err := strconv.Atoi(text)
		switch {
		case t.IsSetType():
			return path, true
		case t.IsObjectType() && t.HasAttribute(text):
			path = append(path, Step{Attribute, text})
			v = v.GetAttr(text)
		case t.IsMapType() && v.HasIndex(cty.StringVal(text)).True():
			path = append(path, Step{Key, text})
			v = v.Index(cty.StringVal(text))
		case (t.IsListType() || t.IsTupleType()) && err == nil && index >= 0 && index < v.LengthInt():
			path = append(path, Step{Index, text})
			v = v.Index(cty.NumberIntVal(int64(index)))
		default:
			return nil, false
		}
	}
	return path, true
}

// storedStep is {"type":"get_attr","value":"tags"}, or {"type":"index","value":{"value":0,"type":"number"}}.
type storedStep struct {
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
}

type storedKey struct {
	Value json.RawMessage `json:"value"`
	Type  json.RawMessage `json:"type"`
}

var errStep = errors.New("a path in sensitive_attributes cannot be read")

func (s *Step) UnmarshalJSON(data []byte) error {
	var stored storedStep
	if json.Unmarshal(data, &stored) != nil {
		return errStep
	}
	if stored.Type == "get_attr" && json.Unmarshal(stored.Value, &s.Text) == nil {
		s.Kind = Attribute
		return nil
	}
	var key storedKey
	if stored.Type != "index" || json.Unmarshal(stored.Value, &key) != nil {
		return errStep
	}
	switch {
	case string(key.Type) == `"string"` && json.Unmarshal(key.Value, &s.Text) == nil:
		s.Kind = Key
	case string(key.Type) == `"number"`:
		s.Kind = Index
		s.Text = string(key.Value)
	default:
		s.Kind = Element
	}
	return nil
}

func (s Step) MarshalJSON() ([]byte, error) {
	quoted, err := json.Marshal(s.Text)
	if err != nil {
		return nil, err
	}
	if s.Kind == Attribute {
		return json.Marshal(storedStep{Type: "get_attr", Value: quoted})
	}
	key := storedKey{Value: quoted, Type: json.RawMessage(`"string"`)}
	if s.Kind == Index {
		key = storedKey{Value: json.RawMessage(s.Text), Type: json.RawMessage(`"number"`)}
	}
	value, err := json.Marshal(key)
	if err != nil {
		return nil, err
	}
	return json.Marshal(storedStep{Type: "index", Value: value})
}
