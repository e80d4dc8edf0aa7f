package lang

import (
	"errors"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Operand is a known value that an expression names.
type Operand struct {
	Name string
	// Text is the value as JSON. It is empty for one that is large, or that may be secret.
	Text string
	// Digest tells it from other values. Like a Fingerprint, it is neither stored nor shown without being keyed.
	Digest   string
	IsSecret bool
}

var errNotSpelt = errors.New("the value is not spelt")

// SpellOperand returns a value as JSON. It returns nothing for one that is large, or of which a part may be secret.
func SpellOperand(v cty.Value) (text string, isSecret bool) {
	const mostParts, longestText = 40, 1000
	parts := 0
	err := cty.Walk(v, func(at cty.Path, part cty.Value) (bool, error) {
		parts++
		isSecret = part.IsMarked() || (len(at) > 0 && NamesSecret(keyAt(at[len(at)-1])))
		if isSecret || !part.IsKnown() || parts > mostParts {
			return false, errNotSpelt
		}
		return true, nil
	})
	if err != nil {
		return "", isSecret
	}
	spelt, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if err != nil || len(spelt) > longestText {
		return "", false
	}
	return string(spelt), false
}

func keyAt(step cty.PathStep) string {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return step.Name
	case cty.IndexStep:
		if key := step.Key; !key.IsMarked() && key.IsKnown() && !key.IsNull() && key.Type() == cty.String {
			return key.AsString()
		}
	}
	return ""
}
