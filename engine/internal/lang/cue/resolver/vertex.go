package resolver

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// conjunct is one of the things unified at a vertex: an expression in its scope,
// another vertex, a term, or a marker.
type conjunct struct {
	expr   ast.Expr
	env    *frame
	ref    *vertex
	term   *term
	marker *marker

	field *ast.Field
	// guards are the conditions, on inputs, under which the conjunct applies.
	guards []*guard
	// group joins the conjuncts that one definition or one embedding contributes.
	group *group
	// inner holds the definitions that the conjunct comes from within its group.
	inner []*group
	// via is the last embedding that the conjunct came through, here or further up.
	via *ast.EmbedDecl
	// closing is the call of close that the conjunct lies within.
	closing *closing
	// rank orders conjuncts whatever order the tasks ran in.
	rank rank
	// closed conjuncts come from a definition.
	closed   bool
	optional bool
	// embedded conjuncts are embedded in a struct of the very vertex that they are added to.
	embedded bool
	// chosen conjuncts are the branch that a disjunction is certain to take.
	chosen bool
	// literal conjuncts are reached from a file through plain structs alone, as the index sees them.
	literal bool
	// indexed conjuncts are structs whose fields the vertex takes from its cell.
	indexed bool
}

// sub returns a part of c.
func (c conjunct) sub(expr ast.Expr) conjunct {
	c.expr, c.ref, c.term, c.marker, c.indexed = expr, nil, nil, nil, false
	return c
}

func (c conjunct) pos() token.Pos {
	switch {
	case c.expr != nil && c.expr.Pos().IsValid():
		return c.expr.Pos()
	case c.field != nil:
		return c.field.Pos()
	}
	return token.NoPos
}

// rank places a conjunct as CUE does, which a loop over the fields can observe: fields come in the
// order of the declarations that name them, those with computed labels last.
type rank struct {
	// place counts the declarations of the struct.
	place int64
	// task numbers the task that yielded the conjunct, if any did.
	task     int32
	order    int32
	computed bool
}

func (a rank) compare(b rank) int {
	if a.computed != b.computed {
		if a.computed {
			return 1
		}
		return -1
	}
	return cmp.Or(cmp.Compare(a.place, b.place), cmp.Compare(a.order, b.order))
}

type group struct {
	embedded bool
	// yielded says that a comprehension gave the embedding, which then allows the fields around that too.
	yielded bool
}

type guard struct {
	condition *vertex
	pos       token.Pos
}

// input is a part of a node, as its readers see it.
type input struct {
	node outline.Identity
	path []addr.Step
	pos  token.Pos
}

func (in *input) read() outline.Read {
	return outline.Read{Node: in.node, Path: in.path, Pos: position(in.pos)}
}

func position(p token.Pos) fault.Position {
	at := p.Position()
	return fault.Position{File: at.Filename, Line: at.Line, Column: at.Column}
}

// vertex is a field, a list element, or the value of an expression that has no name.
type vertex struct {
	parent    *vertex
	label     label
	conjuncts []conjunct
	input     *input
	// cell is set in the spine, where conjuncts is not whole until it is completed.
	cell *cell

	// What expansion has found so far.
	*members
	// atoms are the conjuncts that the resolver does not look into.
	atoms []conjunct
	// validators are the builtins that only constrain, which expansion has set aside.
	validators []conjunct
	// links are references to nodes and to groups of them, which are shared and never copied.
	links  []conjunct
	marker *conjunct
	copied []*vertex
	trail  *trail
	// written is the best place to call the origin of the value, and weight how good it is.
	written token.Pos
	weight  int8

	declared, value *term
	simple          *outline.Value

	depth int16
	// linked counts the parent's links that have been applied here.
	linked              int16
	expanded, completed bool
	// used says that the conjuncts were relied on, so that no more may come.
	used bool
	// checked says that the conjuncts hold constraints that only CUE can check.
	checked bool
	// merged says that a definition's reference was dropped here as a repeat, so its group lacks those fields.
	merged bool
	// computed says that a comprehension or a builtin gives part of the structure.
	computed          bool
	simplified, noted bool
	holding           answer
}

type answer uint8

const (
	unasked answer = iota
	no
	yes
)

// members is the part of a vertex that only structs and lists need.
type members struct {
	arcs     []*vertex
	byLabel  map[label]*vertex
	patterns []pattern
	early    []func()
	tasks    []*task
	byHead   map[label][]*task
	wild     []*task
	hazes    []haze
	notes    notes
	fences   []fence
	// length is a closed list's, and bounded says that there is one.
	length                    int
	places                    int64
	running                   int
	order                     int32
	isStruct, isList, bounded bool
	embeds, enumerated        bool
}

// notes is what the tasks of a vertex have to report if the walk comes by.
type notes struct {
	shapes   []outline.Shape
	problems []fault.Diagnostic
}

func (v *vertex) grow() *members {
	if v.members == nil {
		v.members = &members{}
	}
	return v.members
}

func (v *vertex) find(l label) *vertex {
	switch {
	case v.members == nil:
		return nil
	case v.byLabel != nil:
		return v.byLabel[l]
	}
	for _, arc := range v.arcs {
		if arc.label == l {
			return arc
		}
	}
	return nil
}

func (v *vertex) attach(l label) *vertex {
	const fewArcs = 8
	m, arc := v.grow(), &vertex{parent: v, label: l, depth: v.depth + 1}
	m.arcs = append(m.arcs, arc)
	if m.byLabel != nil {
		m.byLabel[l] = arc
	} else if len(m.arcs) > fewArcs {
		m.byLabel = map[label]*vertex{}
		for _, arc := range m.arcs {
			m.byLabel[arc.label] = arc
		}
	}
	return arc
}

func (v *vertex) validated() bool { return len(v.validators) > 0 }

// exists reports whether the field is there, at least under some guard.
func (v *vertex) exists() bool {
	return slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return !c.optional })
}

// certain reports whether the field is there whatever the inputs are, given the assumed guards.
func (v *vertex) certain(assumed []*guard) bool {
	return slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return !c.optional && c.holds(assumed) })
}

func (c conjunct) holds(assumed []*guard) bool {
	return len(union(assumed, c.guards)) == len(assumed)
}

// addr spells the path to v. Only the paths of nodes and their groups are true addresses.
func (v *vertex) addr() addr.Addr {
	if v.parent == nil {
		return ""
	}
	a := v.parent.addr()
	switch {
	case v.label.visible():
		return outline.Append(a, v.label.step())
	case a == "":
		return addr.Addr(v.label.name)
	}
	return a + "." + addr.Addr(v.label.name)
}

// pos returns where the field is first declared.
func (v *vertex) pos() token.Pos {
	for _, c := range v.conjuncts {
		if c.field != nil && !c.optional {
			return c.field.Pos()
		}
	}
	for _, c := range v.conjuncts {
		if pos := c.pos(); pos.IsValid() {
			return pos
		}
	}
	return token.NoPos
}

// opaque reports whether only CUE can tell which fields v has.
func (v *vertex) opaque() bool {
	return len(v.atoms) > 0 || v.members != nil && len(v.hazes) > 0
}

func anonymous(c conjunct) *vertex { return &vertex{conjuncts: []conjunct{c}} }
