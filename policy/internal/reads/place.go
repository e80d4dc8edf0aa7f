package reads

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
)

type labelKind int

const (
	named labelKind = iota
	// private is a hidden field or a definition, which a document never has.
	private
	indexed
	// anyMember stands for members whose names are not known.
	anyMember
)

type label struct {
	kind  labelKind
	name  string
	index int
}

func identLabel(name string) label {
	if strings.HasPrefix(name, "_") || strings.HasPrefix(name, "#") {
		return label{kind: private, name: name}
	}
	return label{name: name}
}

// Place is a part of the document that a policy reaches. In a survey it has no data,
// and one Place stands for all the elements of a list.
type Place struct {
	parent   *Place
	label    label
	shape    *Shape
	data     any
	children map[label]*Place

	// whole is set once everything beneath has been read.
	whole bool
	// probed is set when the policy asks whether the place exists.
	probed bool
	// blank is set on a marker whose value the policy uses.
	blank bool
}

// Field returns the place of an object's member, or nil if the policy never reaches it.
func (p *Place) Field(name string) *Place { return p.reached(label{name: name}) }

// Item returns the place of a list's element, or nil if the policy never reaches it.
func (p *Place) Item(i int) *Place { return p.reached(label{kind: indexed, index: i}) }

func (p *Place) reached(l label) *Place {
	if p == nil {
		return nil
	}
	return p.children[l]
}

// Blank reports whether the place holds a marker that the policy would mistake for a value.
func (p *Place) Blank() bool { return p != nil && p.blank }

// Path returns the names and indexes that lead to the place.
func (p *Place) Path() []string {
	switch {
	case p.parent == nil:
		return nil
	case p.label.kind == indexed:
		return append(p.parent.Path(), strconv.Itoa(p.label.index))
	case p.label.kind == anyMember:
		return append(p.parent.Path(), "*")
	default:
		return append(p.parent.Path(), p.label.name)
	}
}

func (p *Place) child(l label, shape *Shape, data any) *Place {
	if p.children[l] == nil {
		if p.children == nil {
			p.children = map[label]*Place{}
		}
		p.children[l] = &Place{parent: p, label: l, shape: shape, data: data}
	}
	return p.children[l]
}

// step returns the member of p with that label, or nil if there is none.
func (t *tracer) step(p *Place, l label, at ast.Node) *Place {
	switch {
	case l.kind == private:
		return nil
	case t.surveying:
		return t.stepShape(p, l, at)
	case isMarker(p.data) && l.name != unknownMarker && l.name != sensitiveMarker:
		return p // Every part of a hidden value is hidden.
	}
	switch data := p.data.(type) {
	case map[string]any:
		if member, ok := data[l.name]; ok && l.kind == named {
			return p.child(l, nil, member)
		}
	case []any:
		if l.kind == indexed && l.index < len(data) {
			return p.child(l, nil, data[l.index])
		}
	}
	return nil
}

func (t *tracer) stepShape(p *Place, l label, at ast.Node) *Place {
	s := p.shape
	if l.kind != named {
		return p.child(label{kind: anyMember}, s.Member(""), nil)
	}
	if s == nil || s.Map || s.Fields[l.name] != nil {
		return p.child(l, s.Member(l.name), nil)
	}
	if p.parent == nil && slices.Contains(t.answers, l.name) {
		return nil
	}
	known := s.Names()
	if p.parent == nil {
		known = append(known, t.answers...)
	}
	t.mistake(at, "the plan document has no field %s%s", strings.Join(append(p.Path(), l.name), "."), choices(known))
	return nil
}

func choices(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "; the choices there are " + strings.Join(names, ", ")
}

// labels lists the members of p.
func (t *tracer) labels(p *Place) []label {
	if t.surveying || isMarker(p.data) {
		return []label{{kind: anyMember}}
	}
	var labels []label
	switch data := p.data.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(data)) {
			labels = append(labels, label{name: name})
		}
	case []any:
		for i := range data {
			labels = append(labels, label{kind: indexed, index: i})
		}
	}
	return labels
}

// use notes that the policy depends on the value at p, though not on what lies beneath it.
func (t *tracer) use(p *Place, at ast.Node, constrained bool) {
	kind := marker(p.data)
	if kind == "" {
		return
	}
	p.blank = true
	t.uses++
	if key := (useKey{p, constrained}); !t.reported[key] {
		t.reported[key] = true
		t.hidden = append(t.hidden, HiddenRead{
			Path:        p.Path(),
			Secret:      kind == sensitiveMarker,
			Constrained: constrained,
			Pos:         at.Pos(),
		})
	}
}

// useWhole notes that the policy depends on everything at and beneath p.
func (t *tracer) useWhole(p *Place, at ast.Node) {
	t.use(p, at, false)
	if p.whole {
		return
	}
	p.whole = true
	if t.surveying || isMarker(p.data) {
		return
	}
	for _, l := range t.labels(p) {
		t.useWhole(t.step(p, l, at), at)
	}
}
