package trace

import (
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// value returns what CUE has at the place, with its default taken.
func (p *place) value() (cue.Value, bool) {
	if !p.asked {
		p.asked = true
		p.found, p.real = p.lookUp()
		if p.real {
			p.found, p.chosen = p.found.Default()
		}
	}
	return p.found, p.real
}

// lookUp is value, with the default not taken.
func (p *place) lookUp() (cue.Value, bool) {
	switch {
	case p.find != nil:
		return p.find()
	case p.parent != nil && p.label != anyLabel:
		return p.parent.field(p.label)
	}
	return cue.Value{}, false
}

func (p *place) isReal() bool {
	_, ok := p.value()
	return ok
}

func (p *place) isScalar() bool {
	v, ok := p.value()
	return ok && v.Kind()&(cue.StringKind|cue.NumberKind|cue.BoolKind) != 0
}

// ownError returns CUE's error for a struct, if it is not that of one of its fields.
func (p *place) ownError() error {
	if p.wrong != nil {
		return *p.wrong
	}
	p.wrong = new(error)
	v, real := p.value()
	if !real || v.Err() == nil {
		return nil
	}
	if isOwn(v) {
		*p.wrong = v.Err()
	}
	for _, e := range errors.Errors(v.Validate()) {
		if len(e.Path()) == len(p.path()) && *p.wrong == nil {
			*p.wrong = e
		}
	}
	return *p.wrong
}

// failsWith reports whether a struct's own error has those words of CUE's.
func (p *place) failsWith(words string) bool {
	err := p.ownError()
	return err != nil && strings.Contains(slicing.Message(err), words)
}

// mayFailForNow reports whether a place's own error may come of a missing value anywhere within it.
// That is also so of guards that test what they add: CUE may find them circular until it has the values.
func (p *place) mayFailForNow() bool { return p.fragile || p.failsWith("cyclic reference to field") }

// isAbsent reports whether CUE is sure that the place is not there.
func (p *place) isAbsent() bool {
	if p.isReal() || p.parent == nil || p.label == anyLabel {
		return false
	}
	around, ok := p.parent.value()
	return ok && around.Err() == nil && around.IsConcrete() || !ok && p.parent.isAbsent()
}

// listedField is a field or an element that CUE has.
type listedField struct {
	label label
	value cue.Value
}

// fieldsOf returns the fields or elements of a value in CUE's order, also hidden ones and definitions. It is never nil.
func fieldsOf(v cue.Value) []listedField {
	all := make([]listedField, 0, fewFields)
	fields, err := v.Fields(cue.Hidden(true), cue.Definitions(true))
	for err == nil && fields.Next() {
		all = append(all, listedField{outline.FromSelector(fields.Selector()), fields.Value()})
	}
	return all
}

// fewFields is about as many as a node has.
const fewFields = 8

// list is fieldsOf for a place.
func (p *place) list() []listedField {
	if v, ok := p.value(); ok && p.listed == nil {
		p.listed = fieldsOf(v)
	}
	return p.listed
}

// field looks a label up. A short list that is at hand answers faster than CUE does.
func (p *place) field(l label) (cue.Value, bool) {
	around, ok := p.value()
	if !ok {
		return cue.Value{}, false
	}
	for _, f := range p.listed[:min(len(p.listed), 4*fewFields)] {
		// A required field that is not set is listed as an error, and is not there.
		if f.label == l && f.value.Kind() != cue.BottomKind {
			return f.value, true
		}
	}
	v := l.In(around)
	if v.Exists() || around.Err() == nil {
		return v, v.Exists()
	}
	// CUE lists the fields of a struct that fails a validator, but does not select them.
	for _, f := range p.list() {
		if f.label == l {
			return f.value, true
		}
	}
	return v, false
}

// labels returns those of the data that CUE has at a place, in CUE's order.
func labels(p *place) (all []label) {
	for _, f := range p.list() {
		if f.label.IsData() {
			all = append(all, f.label)
		}
	}
	return all
}
