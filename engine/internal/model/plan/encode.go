package plan

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// version is the format of stored plans and plan files.
const version = 1

// secondVersion is laid out as the first. Only the plans that an earlier program must refuse are given it.
const secondVersion = 2

// stored is a Plan with its values taken out, since JSON has no unknowns. They are
// msgpack, and share a table of types, so that reading a plan needs no provider schema.
type stored struct {
	Version int        `json:"version"`
	Plan    *Plan      `json:"plan"`
	Types   []cty.Type `json:"types"`
	// Objects holds the values that Plan.objects lists, in that order.
	Objects []*storedValue             `json:"objects"`
	Given   map[addr.Addr]*storedValue `json:"given,omitempty"`
	Inputs  map[addr.Addr]*storedValue `json:"inputs,omitempty"`
}

type storedValue struct {
	Type      int           `json:"type"`
	Data      []byte        `json:"data"`
	Sensitive []values.Path `json:"sensitive,omitempty"`
}

func (p *Plan) objects() []*cty.Value {
	var out []*cty.Value
	for _, c := range p.Changes {
		out = append(out, &c.Before, &c.After)
		for _, old := range c.Deposed {
			out = append(out, &old.Before)
		}
	}
	return out
}

// Digest identifies an encoded plan. Approvals sign it.
func Digest(key secrets.Key, body []byte) string {
	return "sha256:" + hex.EncodeToString(key.Sum("plan", body))
}

// Encode returns the stored form of the plan.
func (p *Plan) Encode() ([]byte, error) {
	s := stored{Version: version, Plan: p, Given: map[addr.Addr]*storedValue{}, Inputs: map[addr.Addr]*storedValue{}}
	if p.needsSecondFormat() {
		s.Version = secondVersion
	}
	var failed error
	pack := func(v cty.Value) *storedValue {
		if v == cty.NilVal {
			return nil
		}
		v, sensitive := values.Split(v)
		index := slices.IndexFunc(s.Types, v.Type().Equals)
		if index < 0 {
			index = len(s.Types)
			s.Types = append(s.Types, v.Type())
		}
		data, err := msgpack.Marshal(v, v.Type())
		failed = errors.Join(failed, err)
		return &storedValue{Type: index, Data: data, Sensitive: sensitive}
	}
	for _, object := range p.objects() {
		s.Objects = append(s.Objects, pack(*object))
	}
	for a, v := range p.Given {
		s.Given[a] = pack(v)
	}
	for a, v := range p.Inputs {
		s.Inputs[a] = pack(v)
	}
	if failed != nil {
		return nil, fmt.Errorf("encoding the plan: %w", failed)
	}
	return json.Marshal(s)
}

// Decode reads what Encode wrote.
func Decode(body []byte) (*Plan, error) {
	var s stored
	err := json.Unmarshal(body, &s)
	if s.Version > secondVersion {
		return nil, tooNew(s.Version, secondVersion)
	}
	if err == nil {
		err = s.restore()
	}
	if err != nil {
		return nil, fault.New(fault.StateError, "Make the plan again.", "the plan is damaged: %v", err)
	}
	return s.Plan, nil
}

func tooNew(found, newest int) error {
	return fault.New(fault.InvalidArgument, "Use the newer plangate that made it, or make the plan again.",
		"the plan has format version %d, and this build reads up to version %d", found, newest)
}

func (s *stored) restore() error {
	incomplete := func(c *Change) bool { return c == nil || slices.Contains(c.Deposed, nil) }
	if s.Plan == nil || slices.ContainsFunc(s.Plan.Changes, incomplete) {
		return errors.New("a part is missing")
	}
	objects := s.Plan.objects()
	if len(objects) != len(s.Objects) {
		return errors.New("its values do not match its changes")
	}
	var failed error
	unpack := func(v *storedValue) cty.Value {
		if v == nil {
			return cty.NilVal
		}
		if v.Type < 0 || v.Type >= len(s.Types) || !s.Types[v.Type].IsObjectType() {
			failed = errors.New("a value has no type")
			return cty.NilVal
		}
		out, err := msgpack.Unmarshal(v.Data, s.Types[v.Type])
		if err != nil {
			failed = errors.New("a value does not fit its type")
			return cty.NilVal
		}
		return values.MarkSensitive(out, v.Sensitive)
	}
	for i, object := range objects {
		*object = unpack(s.Objects[i])
	}
	s.Plan.Given = map[addr.Addr]cty.Value{}
	s.Plan.Inputs = map[addr.Addr]cty.Value{}
	for a, v := range s.Given {
		s.Plan.Given[a] = unpack(v)
	}
	for a, v := range s.Inputs {
		s.Plan.Inputs[a] = unpack(v)
	}
	return failed
}
