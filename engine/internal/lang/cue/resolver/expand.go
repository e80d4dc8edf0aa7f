package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// maxDepth bounds the length of a path, and so ends a structure that contains itself.
const maxDepth = 100

// expand sorts the conjuncts of v into fields, tasks and atoms.
func (r *resolver) expand(v *vertex) {
	if v.expanded {
		return
	}
	v.expanded = true
	if v.depth > maxDepth {
		r.abort(v.pos(), "the structure contains itself, or nests more than %d deep", maxDepth)
	}
	defer r.descend(v.pos)()
	conjuncts := slices.Clone(v.conjuncts)
	if v.cell != nil {
		r.expandSpine(v, conjuncts)
		return
	}
	for i := range conjuncts {
		conjuncts[i].optional, conjuncts[i].rank = false, rank{}
	}
	r.addAll(v, conjuncts)
}

// addAll adds what is written out before what is referred to, as CUE does.
func (r *resolver) addAll(v *vertex, conjuncts []conjunct) {
	for _, references := range [...]bool{false, true} {
		for _, c := range conjuncts {
			r.addOperands(v, c, references)
		}
	}
}

func (r *resolver) addOperands(v *vertex, c conjunct, references bool) {
	isReference := c.ref != nil
	switch x := c.expr.(type) {
	case *ast.BinaryExpr:
		if x.Op == token.AND {
			c.literal = false
			r.addOperands(v, c.operand(x.X), references)
			r.addOperands(v, c.operand(x.Y), references)
			return
		}
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		isReference = true
	}
	if isReference == references {
		r.add(v, c)
	}
}

func (m *members) nextPlace() int64 {
	m.places++
	return m.places
}

func (r *resolver) add(v *vertex, c conjunct) {
	if c.env != nil {
		v.trail = v.trail.merge(c.env.trail)
	}
	v.checked = v.checked || c.closed
	switch {
	case c.marker != nil:
		r.addMarker(v, c)
	case c.ref != nil:
		r.addReference(v, c)
	case c.term != nil:
		v.addAtom(c, 0)
	default:
		r.addExpr(v, c)
	}
}

// The weights of the places where a value may be said to be written.
const (
	constraintWeight int8 = iota + 1
	defaultWeight
	valueWeight
)

func (v *vertex) write(c conjunct, weight int8) {
	if pos := c.pos(); weight > v.weight && pos.IsValid() {
		v.written, v.weight = pos, weight
	}
}

func (v *vertex) addAtom(c conjunct, weight int8) {
	v.atoms = append(v.atoms, c)
	v.write(c, weight)
}

func (r *resolver) addExpr(v *vertex, c conjunct) {
	if _, isStruct := c.expr.(*ast.StructLit); !isStruct {
		c.literal = false
	}
	switch x := c.expr.(type) {
	case *ast.ParenExpr:
		r.add(v, c.sub(x.X))
	case *ast.Alias:
		c.env = c.env.push(c.field, v, nil)
		r.add(v, c.sub(x.Expr))
	case *ast.StructLit:
		r.addStruct(v, c, x, x.Elts)
	case *ast.ListLit:
		r.addList(v, c, x)
	case *ast.CallExpr:
		r.addCall(v, c, x)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		if c.ref = r.resolve(x, c.env); c.ref != nil {
			r.addReference(v, c)
		} else if ident, ok := x.(*ast.Ident); !ok || ident.Name != "_" {
			v.addAtom(c, constraintWeight)
		}
	case *ast.BinaryExpr:
		r.addBinary(v, c, x)
	case *ast.UnaryExpr:
		if x.Op == token.SUB || x.Op == token.NOT {
			v.addAtom(c, valueWeight)
		} else {
			v.addAtom(c, constraintWeight)
		}
	default:
		v.addAtom(c, valueWeight)
	}
}

func (r *resolver) addBinary(v *vertex, c conjunct, x *ast.BinaryExpr) {
	switch x.Op {
	case token.AND:
		r.addAll(v, []conjunct{c})
	case token.OR:
		r.addDisjunction(v, c)
	default:
		v.addAtom(c, valueWeight)
	}
}

// addReference shares a node, or a group that holds one, and copies the conjuncts of anything else.
func (r *resolver) addReference(v *vertex, c conjunct) {
	target := c.ref
	if target == v || len(c.guards) == 0 && slices.Contains(v.copied, target) {
		v.merged = v.merged || c.group != nil || c.closing != nil
		return
	}
	if target.input != nil || r.holdsNodes(target) {
		v.links = append(v.links, c)
		v.write(c, valueWeight)
		return
	}
	if len(c.guards) == 0 {
		v.copied = append(v.copied, target)
	}
	defer r.descend(c.pos)()
	target.used = true
	parts := slices.Clone(r.complete(target))
	for i := range parts {
		part := &parts[i]
		part.guards = union(c.guards, part.guards)
		part.inner, part.embedded, part.chosen = c.innerOf(*part), c.embedded, c.chosen
		part.closed, part.closing = part.closed || c.closed, c.closing
		part.rank, part.optional, part.literal, part.indexed = c.rank, false, false, false
		if c.group != nil {
			part.group, part.via = c.group, c.via
		}
		if part.field == nil {
			part.field = c.field
		}
	}
	r.addAll(v, parts)
}

func (r *resolver) addStruct(v *vertex, c conjunct, scope ast.Node, decls []ast.Decl) {
	m := v.grow()
	c.env = c.env.push(scope, v, nil)
	embeds := slices.ContainsFunc(decls, isEmbedding)
	if embeds && c.group == nil {
		c.group = &group{yielded: c.rank.task != 0}
	}
	if embeds {
		c.group.embedded = true
	} else {
		m.isStruct = true
		v.write(c, valueWeight)
	}
	v.addFences(c, slices.ContainsFunc(decls, isEllipsis))
	type postponed struct {
		conjunct
		decl ast.Decl
	}
	var later []postponed
	indexed := c.indexed
	c.indexed = false
	for _, decl := range decls {
		if indexed {
			c = c.at(decl)
		} else if c.rank.task == 0 {
			c.rank.place = m.nextPlace()
		}
		switch decl := decl.(type) {
		case *ast.Field:
			if l, ok := staticLabel(decl.Label, c.env.pkg.suffix); !ok {
				later = append(later, postponed{c, decl})
			} else if !indexed {
				r.addField(v, c, l, decl)
			}
		case *ast.EmbedDecl, *ast.Comprehension:
			later = append(later, postponed{c, decl})
		}
	}
	for _, early := range []bool{true, false} {
		for _, p := range later {
			if isEarly(p.decl) == early {
				r.scheduleDecl(v, p.conjunct, p.decl)
			}
		}
	}
}

func (r *resolver) addField(v *vertex, c conjunct, l label, field *ast.Field) {
	v.grow().isStruct = v.isStruct || l.kind == regular
	c.expr, c.ref, c.term, c.marker = field.Value, nil, nil, nil
	c.field, c.optional = field, field.Constraint != token.ILLEGAL
	if l.kind == definition {
		c.closed, c.literal = true, false
		c.group, c.inner = r.definitionGroup(v, l), nil
	}
	r.addArc(v, l, c)
	for _, injected := range r.injected(field, c.env) {
		c.expr, c.env, c.literal = injected.expr, injected.env, false
		r.addArc(v, l, c)
	}
}

func (r *resolver) definitionGroup(v *vertex, l label) *group {
	if arc := v.find(l); arc != nil && len(arc.conjuncts) > 0 && arc.conjuncts[0].group != nil {
		return arc.conjuncts[0].group
	}
	return &group{}
}

// arc returns the field of v with that label, which has no conjuncts if nothing declared it yet.
func (r *resolver) arc(v *vertex, l label) *vertex {
	if arc := v.find(l); arc != nil {
		return arc
	}
	arc := v.attach(l)
	if v.cell != nil && v.cell.children[l] != nil {
		arc.cell = v.cell.children[l]
		r.takeSpine(arc)
	}
	return arc
}

func (r *resolver) addArc(v *vertex, l label, c conjunct) {
	arc := r.arc(v, l)
	first := len(arc.conjuncts) == 0
	if first && v.enumerated && arc.linked == 0 && !c.optional && l.visible() {
		r.feedback(v, c)
	}
	v.order++
	c.rank.order = v.order
	r.unify(arc, c)
	for i := 0; first && l.visible() && i < len(v.patterns); i++ {
		r.apply(v.patterns[i], arc)
	}
}

// unify gives a field one more conjunct, which may come after the field was expanded.
func (r *resolver) unify(arc *vertex, c conjunct) {
	if arc.used {
		r.feedback(arc, c)
	}
	c.embedded, c.chosen = false, false
	at := len(arc.conjuncts)
	for at > 0 && arc.conjuncts[at-1].rank.place > c.rank.place {
		at--
	}
	arc.conjuncts = slices.Insert(arc.conjuncts, at, c)
	if arc.expanded {
		c.optional, c.rank = false, rank{}
		r.add(arc, c)
	}
}

// feedback refuses a declaration that changes the very thing that decided it.
func (r *resolver) feedback(v *vertex, c conjunct) {
	r.strayed = true
	r.problem(v, c.pos(), "a comprehension or label adds to this field after reading it; "+
		"keep what it reads and what it writes in separate fields")
}
