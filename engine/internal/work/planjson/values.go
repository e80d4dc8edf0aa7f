package planjson

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// The format gives each value three times, in the same shape:
//
//	known       {"name": "a", "password": "(sensitive)", "zones": ["x", null]}
//	unknown     {"id": true, "zones": [false, true]}
//	sensitive   {"password": true, "zones": [false, false]}

// known returns what is known of a value. A secret string is a placeholder, and any other secret is null.
func known(v cty.Value, projection secrets.Projection) any {
	if v == cty.NilVal {
		return nil
	}
	hidden := isHidden(v, projection)
	v, _ = v.Unmark()
	switch t := v.Type(); {
	case !v.IsKnown() || v.IsNull():
		return nil
	case hidden && t == cty.String:
		return secrets.Placeholder
	case hidden:
		return nil
	case t == cty.String:
		return v.AsString()
	case t == cty.Bool:
		return v.True()
	case t == cty.Number && v.AsBigFloat().IsInf():
		return v.AsBigFloat().String()
	case t == cty.Number:
		return json.Number(v.AsBigFloat().Text('f', -1))
	}
	return eachElement(v, func(element cty.Value) (any, bool) { return known(element, projection), element.IsKnown() })
}

func isHidden(v cty.Value, projection secrets.Projection) bool {
	return v.IsMarked() && (!projection.ShowSensitive || v.HasMark(values.Ephemeral))
}

// unknown flags the parts of a value that are not known yet.
func unknown(v cty.Value, projection secrets.Projection) any {
	hidden := isHidden(v, projection)
	v, _ = v.Unmark()
	switch {
	case !v.IsKnown():
		return true
	case v.IsNull() || !v.CanIterateElements():
		return false
	case hidden:
		return !v.IsWhollyKnown() // The keys of a secret map are secret too.
	}
	return eachElement(v, flagsOf(func(element cty.Value) any { return unknown(element, projection) }))
}

// sensitive flags the parts of a value that are secret.
func sensitive(v cty.Value) any {
	switch {
	case v == cty.NilVal:
		return false
	case v.IsMarked():
		return true
	case v.IsNull() || v.Type().IsPrimitiveType() || v.Type() == cty.DynamicPseudoType:
		return false
	case !v.IsKnown() && lang.IsKeyed(v.Type()):
		return map[string]any{}
	case !v.IsKnown():
		return []any{}
	}
	return eachElement(v, flagsOf(sensitive))
}

// flagsOf leaves the members that are false out of an object of flags.
func flagsOf(flags func(cty.Value) any) func(cty.Value) (any, bool) {
	return func(element cty.Value) (any, bool) {
		found := flags(element)
		flag, isFlag := found.(bool)
		return found, flag || !isFlag
	}
}

// eachElement converts a collection. An object lacks the members that are not wanted; a list keeps every place.
func eachElement(v cty.Value, convert func(cty.Value) (converted any, wanted bool)) any {
	members := map[string]any{}
	list := []any{}
	for key, element := range v.Elements() {
		converted, wanted := convert(element)
		if !lang.IsKeyed(v.Type()) {
			list = append(list, converted)
		} else if wanted {
			members[key.AsString()] = converted
		}
	}
	if lang.IsKeyed(v.Type()) {
		return members
	}
	return list
}
