package bearing

import (
	"fmt"
	"slices"
	"strings"
)

// Bounds on the work, which is done in the server. A source that passes them is one on which anything may bear.
const (
	mostEdges   = 4_000_000
	longestPath = 24
)

// vertex is something that an edit or an outside input can reach.
type vertex struct {
	readers []edge
	// edited and outside say how far each has got here, and input names the outside input.
	edited, outside reach
	input           string
}

// reach is how much of a value something can change.
type reach int

const (
	nothing reach = iota
	// scalars is the strings and numbers in it, and fields also which fields it has.
	scalars
	fields
)

// edge leads to a reader. pass says how much of the reader is reached.
type edge struct {
	to   *vertex
	pass func(reach) reach
}

func asItIs(r reach) reach  { return r }
func toScalars(reach) reach { return scalars }
func toFields(reach) reach  { return fields }
func onlyFields(r reach) reach {
	if r == fields {
		return fields
	}
	return nothing
}

// placed is a leaf in one version of the source.
type placed struct {
	*leaf
	file string
	at   *place
	// own is its text and its guards, and whole also what it reads.
	own, whole vertex
}

// place is one path.
type place struct {
	leaves   []*placed
	children map[string]*place
	// all is every leaf at or beneath it.
	all vertex
}

// flow is what reads what in one version of the source.
type flow struct {
	leaves []*placed
	root   place
	// byLabel holds the places that end in each label.
	byLabel map[string][]*place
	// joined holds the places with a computed label whose struct may be joined with a template.
	joined   []*place
	mentions map[string]*vertex
	edges    int
}

func newFlow(leaves []*placed) *flow {
	f := &flow{leaves: leaves, byLabel: map[string][]*place{}, mentions: map[string]*vertex{}}
	for _, l := range leaves {
		l.at = f.placeOf(l.path)
		l.at.leaves = append(l.at.leaves, l)
		f.link(&l.own, &l.whole, asItIs)
		f.link(&l.whole, &l.at.all, asItIs)
	}
	f.findJoined(&f.root)
	for _, l := range leaves {
		for _, m := range l.guards {
			f.link(f.vertexOf(m, true), &l.own, pick(m.onlyLabels, onlyFields, toFields))
		}
		for _, m := range l.reads {
			f.link(f.vertexOf(m, true), &l.whole, pick(l.isName, asItIs, pick(l.isScalar, toScalars, toFields)))
		}
	}
	return f
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (f *flow) tooLarge() bool { return f.edges > mostEdges }

func (f *flow) link(from, to *vertex, pass func(reach) reach) {
	f.edges++
	from.readers = append(from.readers, edge{to, pass})
}

func (f *flow) placeOf(path []string) *place {
	at := &f.root
	for _, label := range path {
		if at.children[label] == nil {
			if at.children == nil {
				at.children = map[string]*place{}
			}
			child := &place{}
			at.children[label] = child
			f.byLabel[label] = append(f.byLabel[label], child)
			f.link(&child.all, &at.all, asItIs)
		}
		at = at.children[label]
	}
	return at
}

func (f *flow) findJoined(at *place) {
	for label, child := range at.children {
		if label == anyLabel && len(at.leaves) > 0 {
			f.joined = append(f.joined, child)
		}
		f.findJoined(child)
	}
}

// vertexOf returns what a mention reads: the leaves on the way to its path and, if deep is set, those beneath.
func (f *flow) vertexOf(m mention, deep bool) *vertex {
	key := fmt.Sprint(m.anywhere, deep, strings.Join(m.path, "\n"))
	if v := f.mentions[key]; v != nil {
		return v
	}
	v := &vertex{}
	f.mentions[key] = v
	switch {
	case f.tooLarge() || strings.HasPrefix(m.imported, "pravo.dev/") && len(m.path) == 0:
	case m.anywhere:
		for _, start := range slices.Concat(f.byLabel[m.path[0]], f.joined) {
			f.descend(v, start, m.path[1:], deep)
		}
	default:
		f.descend(v, &f.root, m.path, deep)
	}
	return v
}

// descend links to v what may decide the rest of a path from a place on.
//
// A leaf that is a name passes the rest on. With "web: #Service", web.port reads #Service.port and no other field.
func (f *flow) descend(v *vertex, at *place, rest []string, deep bool) {
	if len(rest) == 0 && deep {
		f.link(&at.all, v, asItIs)
		return
	}
	for _, l := range at.leaves {
		if !l.isName || len(rest) > longestPath {
			f.link(&l.whole, v, asItIs)
			continue
		}
		f.link(&l.own, v, asItIs)
		for _, m := range l.reads {
			f.link(f.vertexOf(m.then(rest), deep), v, asItIs)
		}
	}
	if len(rest) == 0 || f.tooLarge() {
		return
	}
	for _, child := range at.matching(rest[0]) {
		f.edges++
		f.descend(v, child, rest[1:], deep)
	}
}

// matching returns the children that a label may select. No computed label is hidden or a definition's.
func (p *place) matching(label string) (children []*place) {
	if label == anyLabel {
		for _, child := range p.children {
			children = append(children, child)
		}
		return children
	}
	if child := p.children[label]; child != nil {
		children = append(children, child)
	}
	isPlain := !strings.HasPrefix(label, "_") && !strings.HasPrefix(label, "#")
	if computed := p.children[anyLabel]; computed != nil && isPlain {
		children = append(children, computed)
	}
	return children
}

// spread marks a vertex as reached, and all that read it. field picks the mark: edited or outside.
func spread(start *vertex, how reach, field func(*vertex) *reach, input string) {
	type arrival struct {
		at  *vertex
		how reach
	}
	for queue := []arrival{{start, how}}; len(queue) > 0; queue = queue[1:] {
		v, how := queue[0].at, queue[0].how
		if *field(v) >= how {
			continue
		}
		*field(v) = how
		if v.input == "" {
			v.input = input
		}
		for _, e := range v.readers {
			queue = append(queue, arrival{e.to, e.pass(how)})
		}
	}
}
