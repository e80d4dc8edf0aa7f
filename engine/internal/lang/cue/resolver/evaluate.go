package resolver

import (
	"github.com/plangate/plangate/engine/internal/lang/cue/cuerun"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// memo keeps the values of terms by hash. It forgets those that went unused while it filled up.
type memo struct{ recent, older map[digest]outline.Value }

func (m *memo) get(hash digest) (outline.Value, bool) {
	value, ok := m.recent[hash]
	if !ok {
		if value, ok = m.older[hash]; ok {
			m.put(hash, value)
		}
	}
	return value, ok
}

func (m *memo) put(hash digest, value outline.Value) {
	const capacity = 100_000
	if m.recent == nil || len(m.recent) >= capacity {
		m.older, m.recent = m.recent, map[digest]outline.Value{}
	}
	m.recent[hash] = value
}

func (r *resolver) program(terms []*term) outline.Program {
	var tb table
	roots := make([]int, len(terms))
	for i, t := range terms {
		roots[i] = tb.add(t)
	}
	r.work.Expressions += len(terms)
	return outline.Program{Terms: tb.terms, Roots: roots}
}

func (r *resolver) evaluate(t *term) outline.Value { return r.evaluateAll([]*term{t})[0] }

// evaluateAll returns the values of terms that read no node. Errors hold positions, so they are never remembered.
func (r *resolver) evaluateAll(terms []*term) []outline.Value {
	values := make([]outline.Value, len(terms))
	var novel []*term
	first := map[digest]int{}
	for _, t := range terms {
		t.seal()
		if _, known := r.values.get(t.hash); !known && first[t.hash] == 0 {
			novel = append(novel, t)
			first[t.hash] = len(novel)
		}
	}
	results := r.runner.Values(r.program(novel))
	for i, t := range terms {
		at := first[t.hash] - 1
		var known bool
		switch {
		case at < 0:
			if values[i], known = r.values.get(t.hash); !known {
				values[i] = r.evaluate(t)
			}
		case !results[at].Holds(outline.Invalid):
			values[i] = results[at]
			r.values.put(t.hash, results[at])
		case novel[at] == t:
			values[i] = r.hinted(results[at], t)
		default:
			values[i] = r.evaluate(t)
		}
	}
	return values
}

func (r *resolver) pairs(t *term) outline.Value {
	if flaw := t.flaw(); flaw != nil {
		return *flaw
	}
	return r.hinted(r.runner.Pairs(r.program([]*term{t}))[0], t)
}

// evaluateGiven returns the value of a term whose inputs the caller has given.
func (r *resolver) evaluateGiven(t *term) outline.Value {
	p := r.program([]*term{t})
	for i, t := range p.Terms {
		if t.Read != nil {
			p.Terms[i].Fill(r.given(&input{node: t.Read.Node, path: t.Read.Path}))
		}
	}
	return r.runner.Values(p)[0]
}

// validate returns the conflicts within each term, with any value standing in for its inputs.
func (r *resolver) validate(terms []*term) [][]cuerun.Conflict {
	conflicts := make([][]cuerun.Conflict, len(terms))
	var novel []*term
	var places []int
	for i, t := range terms {
		t.seal()
		if _, sound := r.sound.get(t.hash); !sound {
			novel, places = append(novel, t), append(places, i)
		}
	}
	for i, found := range r.runner.Conflicts(r.program(novel)) {
		if conflicts[places[i]] = found; len(found) == 0 {
			r.sound.put(novel[i].hash, outline.Value{})
		}
	}
	return conflicts
}
