package resolver

import (
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// unsetAttribute refuses a read that CUE would treat as missing, though the object may well have the attribute.
func (r *resolver) unsetAttribute(v *vertex, l label, pos token.Pos) *vertex {
	if r.isNode(v) {
		return flawedVertex(pos, string(v.addr())+" does not set "+l.name+", and has no value for it here")
	}
	name := string(v.addr())
	if name == "" {
		name = "this value"
	}
	return flawedVertex(pos, name+" is a template, not a resource, so it never gets a value for "+l.name+
		"; read the regular field that declares the resource instead")
}

func (r *resolver) missingField(v *vertex, l label, pos token.Pos) *vertex {
	const mostCandidates = 200
	missing := missingVertex(l, pos)
	var names []string
	if v.cell != nil && len(v.cell.children) <= mostCandidates {
		for l := range v.cell.children {
			names = append(names, l.name)
		}
	}
	for _, arc := range v.arcs[:min(len(v.arcs), mostCandidates)] {
		if arc.cell == nil && arc.label.kind == l.kind && l.kind != element && arc.exists() {
			names = append(names, arc.label.name)
		}
	}
	missing.conjuncts[0].term.near = names
	return missing
}

func missingVertex(l label, pos token.Pos) *vertex {
	t := &term{text: []byte(outline.Missing(l.name)), own: lacking}
	return anonymous(conjunct{term: t.at(pos)})
}

// is reports whether v is nothing but a term with one of those flags.
func (v *vertex) is(f flags) bool {
	return len(v.conjuncts) == 1 && v.conjuncts[0].term != nil && v.conjuncts[0].term.own&f != 0
}

func flawedTerm(pos token.Pos, message string) *term {
	return &term{text: []byte("_"), own: flawed, problem: new(invalid(pos, message))}
}

func flawedVertex(pos token.Pos, message string) *vertex {
	return anonymous(conjunct{term: flawedTerm(pos, message)})
}
