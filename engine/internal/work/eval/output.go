package eval

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
)

// OutputValue returns an output's value, which is secret as a whole if it is declared so or any part is.
func OutputValue(config cty.Value) cty.Value {
	value := config.GetAttr("value")
	declared := values.Plain(config.GetAttr("sensitive"))
	if value.ContainsMarked() || !declared.IsKnown() || (!declared.IsNull() && declared.True()) {
		return values.Plain(value).Mark(values.Sensitive)
	}
	return value
}

// StoreOutput returns a wholly known output as the state keeps it.
func StoreOutput(config cty.Value) (state.Output, error) {
	value, marks := OutputValue(config).Unmark()
	output := state.Output{Sensitive: len(marks) > 0}
	if description := config.GetAttr("description"); !description.IsMarked() && !description.IsNull() {
		output.Description = description.AsString()
	}
	var err error
	if output.Value, err = ctyjson.Marshal(value, value.Type()); err == nil {
		output.Type, err = ctyjson.MarshalType(value.Type())
	}
	if err != nil {
		return output, fmt.Errorf("storing an output: %w", err)
	}
	return output, nil
}

// LoadOutput returns the value of a recorded output.
func LoadOutput(output state.Output) cty.Value {
	t, err := ctyjson.UnmarshalType(output.Type)
	value := cty.NilVal
	if err == nil {
		value, err = ctyjson.Unmarshal(output.Value, t)
	}
	if err != nil {
		var simple ctyjson.SimpleJSONValue
		value = cty.DynamicVal
		if simple.UnmarshalJSON(output.Value) == nil {
			value = simple.Value
		}
	}
	if output.Sensitive {
		return value.Mark(values.Sensitive)
	}
	return value
}
