package term

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// Conversion is what a variable or an output does to the value that it is given.
type Conversion struct {
	// Type may have optional attributes, which Defaults fills in.
	Type     cty.Type
	Defaults *typeexpr.Defaults
	// IfNull, unless it is cty.NilVal, takes the place of null. Otherwise NotNull refuses null.
	IfNull  cty.Value
	NotNull bool
	// Sensitive and Ephemeral mark the result. Stored refuses a value that is ephemeral already.
	Sensitive, Ephemeral, Stored bool
	// Subject names what is converted, such as `variable "port"`, and Range is where its value is written.
	Subject string
	Range   hcl.Range
}

// Convert returns the term of t after a conversion.
func Convert(t *Term, conversion Conversion) *Term {
	c := &converted{Conversion: conversion, from: t, whole: t.AsWhole()}
	static, mistakes := c.evaluate(nil)
	return computed(c, c.whole.Uses, static, mistakes)
}

// cast converts the part of something that was converted as a whole. It returns nil for nil.
func cast(t *Term, to cty.Type) *Term {
	if t == nil || t.Static.Type().Equals(to) {
		return t
	}
	return Convert(t, Conversion{Type: to, Subject: "an element"})
}

type converted struct {
	Conversion
	from, whole *Term
}

func (c *converted) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	v, mistakes := run.evaluate(c.whole)
	if mistakes.HasErrors() {
		return cty.DynamicVal, mistakes
	}
	return c.Apply(v)
}

// Apply converts a value.
func (c Conversion) Apply(given cty.Value) (cty.Value, hcl.Diagnostics) {
	refuse := func(detail string) (cty.Value, hcl.Diagnostics) {
		return cty.DynamicVal, Mistake(c.Range, "Invalid value for "+c.Subject, detail)
	}
	v := given
	switch {
	case v.IsNull() && c.IfNull != cty.NilVal:
		v = c.IfNull.WithMarks(v.Marks())
	case v.IsNull() && c.NotNull:
		return refuse("it is not nullable and has no default, so it may not be null")
	case c.Stored && values.Marked(v) && v.HasMarkDeep(values.Ephemeral):
		return refuse("the value is ephemeral; declare it with ephemeral = true")
	}
	if c.Defaults != nil {
		v = c.Defaults.Apply(v)
	}
	v, err := convert.Convert(v, c.Type)
	if err != nil && (c.Sensitive || c.Ephemeral || values.Marked(given)) {
		return refuse("a value of type " + typeexpr.TypeString(c.Type) + " is required") // The error names keys.
	}
	if err != nil {
		return refuse(Explain(err))
	}
	if c.Sensitive || c.Ephemeral {
		v = v.Mark(values.Sensitive)
	}
	if c.Ephemeral {
		v = v.Mark(values.Ephemeral)
	}
	return v, nil
}

func (c *converted) spell(text []byte) []byte {
	text = packed.Append(spell(text, "convert", c.whole), cty.TupleVal([]cty.Value{
		cty.BoolVal(c.NotNull), cty.BoolVal(c.Sensitive), cty.BoolVal(c.Ephemeral), cty.BoolVal(c.Stored),
	}))
	text = packed.AppendType(text, c.Type)
	if c.IfNull != cty.NilVal {
		text = packed.Append(text, c.IfNull)
	}
	return spellDefaults(text, c.Defaults)
}

func spellDefaults(text []byte, defaults *typeexpr.Defaults) []byte {
	if defaults == nil {
		return text
	}
	text = packed.Append(text, cty.ObjectVal(defaults.DefaultValues))
	for _, name := range slices.Sorted(maps.Keys(defaults.Children)) {
		text = spellDefaults(packed.AppendText(text, name), defaults.Children[name])
	}
	return append(text, 0)
}

func (c *converted) part(whole *Term, key string, static cty.Value) *Term {
	if !c.from.Static.IsKnown() {
		return nil
	}
	inner := Conversion{
		Sensitive: c.Sensitive, Ephemeral: c.Ephemeral, Stored: c.Stored, Subject: c.Subject, Range: c.Range,
	}
	defaultsKey := key
	switch t := c.Type; {
	case t == cty.DynamicPseudoType:
		inner.Type = t
	case t.IsObjectType() && t.HasAttribute(key):
		inner.Type = t.AttributeType(key)
	case (t.IsMapType() || t.IsListType()) && !t.HasDynamicTypes():
		inner.Type = t.ElementType()
		defaultsKey = ""
	case (t.IsMapType() || t.IsListType()) && c.Defaults == nil && whole.hasExactTypes():
		inner.Type = static.Type()
	default:
		return nil
	}
	if c.Defaults != nil {
		inner.Defaults = c.Defaults.Children[defaultsKey]
		inner.IfNull = c.Defaults.DefaultValues[defaultsKey]
	}
	element := c.from.element(key)
	if element == nil {
		return nil
	}
	if part := Convert(element, inner); part.Mistakes == nil && part.Static.RawEquals(static) {
		return part
	}
	return nil
}

// Explain words the error of a conversion, with the path to the part that is wrong.
func Explain(err error) string {
	within, ok := errors.AsType[cty.PathError](err)
	if !ok || len(within.Path) == 0 {
		return err.Error()
	}
	var path addr.Addr
	for _, step := range within.Path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			path = path.Name(step.Name)
		case cty.IndexStep:
			key, _ := fixedKey(cty.EmptyObject, Step{Key: Constant(step.Key)})
			if index, err := strconv.Atoi(key); err == nil && step.Key.Type() == cty.Number {
				path = path.Index(index)
			} else {
				path = path.Key(key)
			}
		}
	}
	return "at " + string(path) + ": " + err.Error()
}
