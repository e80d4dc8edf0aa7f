package trace

import (
	"math/big"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

const orderingInData = `$depends_on belongs on a resource or a group; as data, write it in quotes: "$depends_on"`

// plainly returns a mistake whose words quote no value.
func plainly(text string) outline.Value {
	return outline.Value{Kind: outline.Invalid, Text: text, Plain: true}
}

func isNotAllowed(err error) bool {
	return strings.Contains(slicing.Message(errors.Errors(err)[0]), "field not allowed")
}

// written returns where a value stands in the source.
func written(v cue.Value) fault.Position {
	switch source := v.Source().(type) {
	case nil:
		return fault.Position{}
	case *ast.Field:
		return slicing.Position(source.Value.Pos())
	default:
		return slicing.Position(source.Pos())
	}
}

func exportPlace(p *place) outline.Value {
	v, ok := p.value()
	if !ok {
		return outline.Value{Kind: outline.Absent}
	}
	return export(v, v.Validate(cue.Concrete(true), cue.Final()) == nil)
}

var kinds = map[cue.Kind]outline.Kind{
	cue.NullKind: outline.Null, cue.BoolKind: outline.Bool, cue.IntKind: outline.Number, cue.FloatKind: outline.Number,
	cue.StringKind: outline.String, cue.BytesKind: outline.Bytes,
}

// export converts a value. Unless it is sound, each part that is no data becomes an Invalid value.
func export(v cue.Value, sound bool) outline.Value {
	v, _ = v.Default()
	var err error
	if !sound {
		err = v.Validate(cue.Concrete(true), cue.Final())
	}
	out := outline.Value{Pos: written(v)}
	kind := v.Kind()
	if err != nil || kind == cue.StructKind || kind == cue.ListKind {
		return exportItems(v, out, err)
	}
	out.Kind = kinds[kind]
	switch out.Kind {
	case outline.String:
		out.Text, err = v.String()
	case outline.Bool, outline.Number:
		var text []byte
		text, err = v.MarshalJSON()
		out.Text = string(text)
	default:
	}
	if err != nil {
		return slicing.Describe(err)
	}
	if out.Kind == outline.Number {
		if _, _, failed := big.ParseFloat(out.Text, 10, 8, big.ToZero); failed != nil {
			return plainly("is not a finite number")
		}
	}
	if kind == cue.FloatKind && !strings.ContainsAny(out.Text, ".eE") {
		out.Text += "e0" // It must stay a float if it is read back.
	}
	return out
}

func exportItems(v cue.Value, out outline.Value, err error) outline.Value {
	out.Kind = outline.Struct
	if v.IncompleteKind() == cue.ListKind {
		out.Kind = outline.List
	}
	anyInvalid := false
	for _, f := range fieldsOf(v) {
		switch l := f.label; {
		case l == nodeMark:
			if record := stateLabel.In(v); record.Exists() {
				return export(record, false)
			}
			return plainly("a resource cannot be declared inside another; declare it beside, and refer to it")
		case l == orderingLabel:
			return plainly(orderingInData)
		case l.IsData():
			item := export(f.value, err == nil)
			anyInvalid = anyInvalid || err != nil && item.Holds(outline.Invalid)
			out.Items = append(out.Items, item)
			if l.Kind == outline.Element {
				out.Kind = outline.List
			} else {
				out.Keys = append(out.Keys, l.Name)
			}
		}
	}
	if err != nil && (!anyInvalid || isOwn(v)) {
		invalid := slicing.Describe(err)
		invalid.Keys = out.Keys
		invalid.Items = out.Items
		return invalid
	}
	return out
}

// isOwn reports whether a value is wrong in itself, and not just by a wrong field.
func isOwn(v cue.Value) bool {
	if v.Err() == nil {
		return false
	}
	if v.Validate() == nil {
		return true // What is only incomplete does not rise from a field.
	}
	return !slices.ContainsFunc(fieldsOf(v), func(f listedField) bool { return f.value.Validate() != nil })
}

// exportNode returns the attributes of a node, and its $import.
func (t *tracer) exportNode(p *place) outline.Value {
	out := outline.Value{Kind: outline.Struct}
	if v, _ := p.value(); isOwn(v) {
		out = slicing.Describe(v.Err())
	}
	for _, l := range labels(p) {
		if !l.IsMeta() || l == importLabel {
			out.Set(l.Name, exportPlace(t.child(p, l)))
		}
	}
	return out
}

// verdict returns the first conflict within a place that need not be concrete, or Null.
func (t *tracer) verdict(p *place) outline.Value {
	v, ok := p.value()
	if !ok {
		return outline.Value{}
	}
	err := v.Validate()
	// To CUE, a struct that lacks what a validator asks for is only incomplete.
	if err == nil && v.Err() != nil && strings.Contains(v.Err().Error(), "does not satisfy") {
		err = v.Err()
	}
	if err == nil {
		return outline.Value{}
	}
	for _, f := range p.list() {
		if inner := t.verdict(t.kid(p, f.label)); inner.Kind == outline.Invalid {
			inner.Text = string(outline.Spell([]label{f.label})) + ": " + inner.Text
			return inner
		}
	}
	return slicing.Describe(err)
}
