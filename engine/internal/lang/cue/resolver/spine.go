package resolver

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// The spine of the root's package is its fields that are reached through plain structs alone. A vertex
// takes them from the index as they are asked for, so that a load costs what it looks at, however
// many files add to one struct.

// cell holds the declarations of one path of the spine.
type cell struct {
	children map[label]*cell
	// parts holds them by file, in order.
	parts []*part
}

// part is what one file declares at one path.
type part struct {
	file     *file
	children map[label]*part
	fields   []*spineField
	// eager holds the fields that give more than children.
	eager []*spineField
}

type spineField struct {
	file   *file
	field  *ast.Field
	parent *spineField
	// indexed says that the fields of its value are in the spine too.
	indexed bool
}

// plainStruct returns the value of a field if it is a struct that stands for no more than its declarations.
func plainStruct(x *ast.Field, l label) (*ast.StructLit, bool) {
	inner, ok := x.Value.(*ast.StructLit)
	return inner, ok && len(inner.Elts) > 0 && l.kind != definition && x.Constraint == token.ILLEGAL && len(x.Attrs) == 0 && x.Alias == nil
}

func isEmbedding(decl ast.Decl) bool {
	_, ok := decl.(*ast.EmbedDecl)
	return ok
}

// gather adds the fields among decls, and reports whether anything else among them can yield a field.
func (p *part) gather(decls []ast.Decl, parent *spineField) (dynamic bool) {
	for _, decl := range decls {
		field, isField := decl.(*ast.Field)
		if !isField {
			_, isComprehension := decl.(*ast.Comprehension)
			dynamic = dynamic || isComprehension
			continue
		}
		l, static := staticLabel(field.Label, "")
		if !static {
			dynamic = true
			continue
		}
		if p.children == nil {
			p.children = map[label]*part{}
		}
		if p.children[l] == nil {
			p.children[l] = &part{file: p.file}
		}
		child, f := p.children[l], &spineField{file: p.file, field: field, parent: parent}
		inner, plain := plainStruct(field, l)
		f.indexed = plain && !slices.ContainsFunc(inner.Elts, isEmbedding)
		if child.fields = append(child.fields, f); !f.indexed || child.gather(inner.Elts, f) {
			child.eager = append(child.eager, f)
		}
	}
	return dynamic
}

func (c *cell) position(p *part) int {
	at, _ := slices.BinarySearchFunc(c.parts, p, func(a, b *part) int { return compareFiles(a.file, b.file) })
	return at
}

// replace swaps what one version of a file declares here for another's. Either may be nil.
func (c *cell) replace(old, next *part) {
	at := c.position(cmp.Or(old, next))
	var before, after map[label]*part
	switch {
	case old == nil:
		c.parts, after = slices.Insert(c.parts, at, next), next.children
	case next == nil:
		c.parts, before = slices.Delete(c.parts, at, at+1), old.children
	default:
		c.parts[at], before, after = next, old.children, next.children
	}
	for l, child := range after {
		if c.children == nil {
			c.children = make(map[label]*cell, len(after))
		}
		if c.children[l] == nil {
			c.children[l] = &cell{}
		}
		c.children[l].replace(before[l], child)
	}
	for l, child := range before {
		if after[l] == nil {
			if c.children[l].replace(child, nil); len(c.children[l].parts) == 0 {
				delete(c.children, l)
			}
		}
	}
}

// binds reports whether an identifier can refer to the part's fields, which it cannot if their labels are quoted.
func (p *part) binds() bool {
	return slices.ContainsFunc(p.fields, func(f *spineField) bool {
		_, isIdent := bareLabel(f.field.Label).(*ast.Ident)
		return isIdent
	})
}

// Places in the spine follow from where a declaration is written, so that the order in which they are
// taken does not matter. Between two of them is room for what a comprehension yields.
const (
	fileShift      = 44
	offsetShift    = 16
	referredPlaces = 1 << 61
)

func (r *resolver) openRoot() {
	r.root = &vertex{expanded: true, cell: &r.index.spine, members: &members{isStruct: true, places: referredPlaces}}
	for _, f := range r.rootFiles {
		for _, decl := range f.dynamic {
			r.scheduleDecl(r.root, r.fileConjunct(f).at(decl), decl)
		}
	}
}

func (r *resolver) fileConjunct(f *file) conjunct {
	if r.scopes[f.syntax] == nil {
		number, _ := slices.BinarySearchFunc(r.rootFiles, f, compareFiles)
		env := &frame{scope: f.syntax, pkg: r.rootFrame.pkg, self: r.root, trail: f.trail}
		r.scopes[f.syntax] = &conjunct{env: env, literal: true, rank: rank{place: int64(number+1) << fileShift}}
	}
	return *r.scopes[f.syntax]
}

// at returns c at the place of a declaration of the same file.
func (c conjunct) at(decl ast.Decl) conjunct {
	c.rank.place = c.rank.place>>fileShift<<fileShift + int64(decl.Pos().Offset())<<offsetShift
	return c
}

// spineConjunct returns the scope and the place of a field of the struct v.
func (r *resolver) spineConjunct(v *vertex, f *spineField) conjunct {
	if f.parent == nil {
		return r.fileConjunct(f.file).at(f.field)
	}
	scope := f.parent.field.Value
	if r.scopes[scope] == nil {
		c := r.spineConjunct(v.parent, f.parent)
		c.env = c.env.push(scope, v, nil)
		r.scopes[scope] = &c
	}
	return r.scopes[scope].at(f.field)
}

// takeSpine gives a new field the declarations that it cannot do without: the first, and the eager ones.
func (r *resolver) takeSpine(arc *vertex) {
	for i, p := range arc.cell.parts {
		fields := p.eager
		if i == 0 {
			fields = union(p.fields[:1], fields)
		}
		for _, f := range fields {
			c := r.spineConjunct(arc.parent, f)
			c.indexed = f.indexed
			r.addField(arc.parent, c, arc.label, f.field)
		}
	}
}

// complete returns all the conjuncts of v, with those that takeSpine has left out.
func (r *resolver) complete(v *vertex) []conjunct {
	if v.cell == nil || v.completed {
		return v.conjuncts
	}
	v.completed = true
	for i, p := range v.cell.parts {
		eager := p.eager
		for j, f := range p.fields {
			if len(eager) > 0 && eager[0] == f {
				eager = eager[1:]
			} else if i > 0 || j > 0 {
				c := r.spineConjunct(v.parent, f)
				c.expr, c.field, c.indexed = f.field.Value, f.field, true
				v.conjuncts = append(v.conjuncts, c)
			}
		}
	}
	slices.SortStableFunc(v.conjuncts, func(a, b conjunct) int { return cmp.Compare(a.rank.place, b.rank.place) })
	return v.conjuncts
}

// expandSpine is addAll for a vertex of the spine, where other conjuncts take their places between the index's.
func (r *resolver) expandSpine(v *vertex, conjuncts []conjunct) {
	for i, c := range conjuncts {
		place := min(c.rank.place, referredPlaces)
		if c.optional, c.rank = false, (rank{}); c.indexed {
			c.rank.place = place
		} else if _, isStruct := c.expr.(*ast.StructLit); isStruct || v.members != nil || len(v.cell.children) > 0 {
			v.grow().places = max(v.grow().places, place)
		}
		conjuncts[i] = c
		r.addOperands(v, c, false)
	}
	if v.members != nil {
		v.places = max(v.places, referredPlaces)
	}
	for _, c := range conjuncts {
		r.addOperands(v, c, true)
	}
}
