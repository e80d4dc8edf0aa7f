package expand

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// catalog is what the worker has been told of the providers. A change to those makes a Fresh request.
type catalog struct {
	providers   map[string]Provider
	types       map[TypeID]*providedType
	wantedTypes map[TypeID]bool

	occasion Occasion
	// calling is set while the providers' functions give results.
	calling     bool
	answers     map[Call]Answer
	wantedCalls map[Call]bool
}

// providedType is a Schema, decoded. If the provider has no such type, it has only a hint.
type providedType struct {
	schema.Type
	// standIn is what is known of an object before it is planned.
	standIn  cty.Value
	function *function.Function
	hint     string
}

func (c *catalog) update(request *LoadRequest) error {
	if c.providers == nil {
		c.providers = map[string]Provider{}
		c.types = map[TypeID]*providedType{}
		c.wantedTypes = map[TypeID]bool{}
		for _, p := range request.Providers {
			c.providers[p.Source] = p
		}
	}
	for _, described := range request.Schemas {
		t, err := c.decode(described)
		if err != nil {
			return fmt.Errorf("reading the schema of %s: %w", described.Name, err)
		}
		c.types[described.TypeID] = t
	}
	return nil
}

func (c *catalog) decode(described Schema) (*providedType, error) {
	t := &providedType{hint: described.Hint}
	if len(described.JSON) == 0 {
		return t, nil
	}
	if described.Kind == lang.Call {
		var signature schema.Function
		err := json.Unmarshal(described.JSON, &signature)
		t.function = new(c.newFunction(described.TypeID, &signature))
		return t, err
	}
	if err := json.Unmarshal(described.JSON, &t.Type); err != nil {
		return nil, err
	}
	attributes := map[string]cty.Value{}
	for name, attributeType := range t.Block.ImpliedType().AttributeTypes() {
		attributes[name] = cty.UnknownVal(attributeType)
		if attribute := t.Block.Attributes[name]; attribute != nil && attribute.Sensitive {
			attributes[name] = attributes[name].Mark(values.Sensitive)
		}
	}
	t.standIn = cty.ObjectVal(attributes)
	if described.Kind == lang.Ephemeral {
		t.standIn = t.standIn.WithMarks(cty.NewValueMarks(values.Ephemeral, values.Sensitive))
	}
	return t, nil
}

// typeOf returns a type, or nil if it cannot be used. It then says why, if it is given a place.
func (s *Session) typeOf(id TypeID, at *hcl.Range, a addr.Addr) *providedType {
	c := &s.catalog
	if _, installed := c.providers[id.Source]; !installed {
		if at != nil {
			s.fail(*at, "", "the provider %s is not installed; run %s", id.Source, lang.InstallCommand(id.Source))
		}
		return nil
	}
	t := c.types[id]
	switch {
	case t == nil:
		c.wantedTypes[id] = true
		s.distrust()
		return nil
	case t.Block != nil || t.function != nil:
		return t
	case at == nil:
		return nil
	}
	what := string(id.Kind) + " type"
	if id.Kind == lang.Call {
		what = "function"
	}
	s.fail(*at, a, "provider %s has no %s %s%s", id.Source, what, id.Name, t.hint)
	return nil
}

func (c *catalog) takeWantedTypes() []TypeID {
	defer clear(c.wantedTypes)
	return slices.Collect(maps.Keys(c.wantedTypes))
}

func (c *catalog) takeWantedCalls() []Call {
	defer clear(c.wantedCalls)
	return slices.Collect(maps.Keys(c.wantedCalls))
}

// begin starts a request.
func (c *catalog) begin(occasion Occasion) {
	c.occasion = occasion
	c.answers = map[Call]Answer{}
	c.wantedCalls = map[Call]bool{}
	for _, answer := range occasion.Answers {
		c.answers[answer.Call] = answer
	}
}

func (c *catalog) whileCalling(evaluate func()) {
	c.calling = c.occasion.CanCall
	evaluate()
	c.calling = false
}

// newFunction returns a provider's function. Its result is unknown until the parent has made the call.
func (c *catalog) newFunction(id TypeID, signature *schema.Function) function.Function {
	parameter := func(p schema.Parameter) function.Parameter {
		return function.Parameter{Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowDynamicType: true}
	}
	spec := &function.Spec{Type: function.StaticReturnType(signature.Result)}
	for _, p := range signature.Parameters {
		spec.Params = append(spec.Params, parameter(p))
	}
	if signature.Variadic != nil {
		spec.VarParam = new(parameter(*signature.Variadic))
	}
	spec.Impl = func(args []cty.Value, result cty.Type) (cty.Value, error) {
		all := cty.TupleVal(args)
		if !c.calling || !all.IsWhollyKnown() {
			return cty.UnknownVal(result), nil
		}
		call := Call{Source: id.Source, Name: id.Name, Args: string(packed.Append(nil, all))}
		answer, answered := c.answers[call]
		switch {
		case !answered:
			c.wantedCalls[call] = true
			return cty.UnknownVal(result), nil
		case answer.Error != "":
			return cty.NilVal, errors.New(answer.Error)
		}
		return packed.Value(answer.Result), nil
	}
	return function.New(spec)
}

// unavailable stands for a function whose absence has been reported, or whose signature is on its way.
var unavailable = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})
