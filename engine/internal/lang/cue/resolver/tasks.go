package resolver

import (
	"cmp"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// task is a declaration that must be evaluated before its fields are known. It waits until one of
// them is asked for, since it may itself read other fields of the same struct.
type task struct {
	heads heads
	// embeds says that it may give the struct a marker or a link.
	embeds bool
	run    func()
}

// heads is the labels that a declaration may yield.
type heads struct {
	labels []label
	any    bool
}

var anyHead = heads{any: true}

func (h heads) has(l label) bool { return h.any || slices.Contains(h.labels, l) }

// survey finds the labels that a declaration or expression may yield, from its syntax alone.
func survey(node ast.Node, suffix string, t *task) {
	switch x := node.(type) {
	case *ast.Field:
		if l, ok := staticLabel(x.Label, suffix); ok {
			t.heads.labels = union(t.heads.labels, []label{l})
		} else {
			t.heads.any = true
		}
	case *ast.StructLit:
		for _, decl := range x.Elts {
			survey(decl, suffix, t)
		}
	case *ast.Comprehension:
		survey(x.Value, suffix, t)
	case *ast.EmbedDecl:
		t.embeds = true
		survey(x.Expr, suffix, t)
	case *ast.ParenExpr:
		survey(x.X, suffix, t)
	case *ast.UnaryExpr:
		survey(x.X, suffix, t)
	case *ast.BinaryExpr:
		survey(x.X, suffix, t)
		survey(x.Y, suffix, t)
	case *ast.LetClause, *ast.Attribute, *ast.Ellipsis, *ast.CommentGroup:
	default:
		t.heads.any = true
	}
}

func newTask(node ast.Node, suffix string) *task {
	t := &task{}
	survey(node, suffix, t)
	t.heads.any = t.heads.any || len(t.heads.labels) == 0
	return t
}

// schedule queues work on v. Work that a running task gives rise to is part of it, and runs at once.
func (r *resolver) schedule(v *vertex, c conjunct, t *task, work func(conjunct, *task)) {
	m := v.grow()
	m.embeds = m.embeds || t.embeds
	c.literal = false
	if c.rank.task != 0 {
		work(c, m.tasks[c.rank.task-1])
		return
	}
	if m.tasks = append(m.tasks, t); c.rank.place == 0 {
		c.rank.place = m.nextPlace()
	}
	c.rank.task = int32(len(m.tasks))
	t.run = func() { work(c, t) }
	if t.heads.any {
		m.wild = append(m.wild, t)
		return
	}
	if m.byHead == nil {
		m.byHead = map[label][]*task{}
	}
	for _, l := range t.heads.labels {
		m.byHead[l] = append(m.byHead[l], t)
	}
}

func (r *resolver) scheduleDecl(v *vertex, c conjunct, decl ast.Decl) {
	indexed := c.literal
	work := func(c conjunct, t *task) {
		switch x := decl.(type) {
		case *ast.EmbedDecl:
			c.embedded, c.via = true, x
			r.add(v, c.sub(x.Expr))
		case *ast.Comprehension:
			c.literal, c.chosen = indexed && keyedTargets(x) != nil, false
			l := loop{r: r, host: v, task: t, source: x}
			l.run(0, c, func(c conjunct) { r.add(v, c.sub(x.Value)) })
		case *ast.Field:
			r.addDynamicField(v, c, x, t)
		}
	}
	t := newTask(decl, c.env.pkg.suffix)
	if v.computed = v.computed || !isEarly(decl); !isEarly(decl) || c.rank.task != 0 {
		r.schedule(v, c, t, work)
		return
	}
	c.literal, v.embeds = false, v.embeds || t.embeds
	c.rank.place = 0
	v.early = append(v.early, func() { work(c, t) })
}

// isEarly reports whether a declaration is run before any field is looked at: an embedding or a pattern.
func isEarly(decl ast.Decl) bool {
	return isEmbedding(decl) || isPattern(decl)
}

func (r *resolver) prepare(v *vertex) {
	for r.expand(v); v.members != nil && len(v.early) > 0; {
		run := v.early[0]
		v.early = v.early[1:]
		run()
	}
}

func isPattern(decl ast.Decl) bool {
	field, ok := decl.(*ast.Field)
	if ok {
		_, ok = bareLabel(field.Label).(*ast.ListLit)
	}
	return ok
}

func (r *resolver) runTasks(v *vertex, tasks func() []*task, wanted func(*task) bool) {
	for i := 0; i < len(tasks()); i++ { //nolint:intrange // A task that runs may add more.
		if t := tasks()[i]; t.run != nil && wanted(t) {
			run := t.run
			t.run = nil
			v.running++
			run()
			v.running--
		}
	}
}

func always(*task) bool { return true }

// settle runs the tasks that decide what sort of thing v is.
func (r *resolver) settle(v *vertex) {
	if r.prepare(v); v.members != nil && v.embeds && v.running == 0 {
		r.runTasks(v, func() []*task { return v.tasks }, func(t *task) bool { return t.embeds })
	}
}

// lookup returns the field of v with all its conjuncts. It may have none.
func (r *resolver) lookup(v *vertex, l label) *vertex {
	r.prepare(v)
	m := v.grow()
	r.runTasks(v, func() []*task { return m.byHead[l] }, always)
	arc := r.arc(v, l)
	// A running task that reads a declared field must not start the others, which may read what it yields.
	if m.running == 0 || !arc.exists() {
		r.runTasks(v, func() []*task { return m.wild }, always)
		if m.running == 0 {
			m.wild = nil
		}
	}
	for int(arc.linked) < len(v.links) {
		c := v.links[arc.linked]
		arc.linked++
		if c.ref = r.pick(c.ref, l, c.pos()); !c.ref.is(lacking) {
			c.expr = nil
			r.addArc(v, l, c)
		}
	}
	return arc
}

// all returns every field of v that the source declares, in order.
func (r *resolver) all(v *vertex) []*vertex {
	r.prepare(v)
	m := v.grow()
	r.runTasks(v, func() []*task { return m.tasks }, always)
	if v.cell != nil && !m.enumerated {
		for l := range v.cell.children {
			r.arc(v, l)
		}
	}
	for _, link := range v.links {
		if link.ref.input == nil && !r.isNode(link.ref) {
			m.isStruct, m.isList = m.isStruct || link.ref.isStruct, m.isList || link.ref.isList
			for _, arc := range r.fields(link.ref) {
				r.lookup(v, arc.label)
			}
		}
	}
	m.enumerated = true
	arcs := slices.DeleteFunc(slices.Clone(m.arcs), func(arc *vertex) bool { return len(arc.conjuncts) == 0 && !arc.noted })
	slices.SortStableFunc(arcs, compareArcs)
	return arcs
}

func compareArcs(a, b *vertex) int {
	if a.label.kind == element && b.label.kind == element {
		return cmp.Or(cmp.Compare(len(a.label.name), len(b.label.name)), cmp.Compare(a.label.name, b.label.name))
	}
	if len(a.conjuncts) == 0 || len(b.conjuncts) == 0 {
		return cmp.Compare(len(a.conjuncts), len(b.conjuncts))
	}
	return a.rank().compare(b.rank())
}

func (v *vertex) rank() rank {
	first := v.conjuncts[0].rank
	for _, c := range v.conjuncts[1:] {
		if c.rank.compare(first) < 0 {
			first = c.rank
		}
	}
	return first
}

// fields returns the regular fields or elements of v that exist, at least under some guard.
func (r *resolver) fields(v *vertex) []*vertex {
	return slices.DeleteFunc(r.all(v), func(arc *vertex) bool { return !arc.label.visible() || !arc.exists() })
}

// transparent reports whether v is a struct or a list of which fields gives the whole.
func (r *resolver) transparent(v *vertex, assumed []*guard) bool {
	if v.input != nil {
		return false
	}
	r.all(v)
	for _, link := range v.links {
		if link.ref.input != nil || r.isNode(link.ref) || !r.transparent(link.ref, nil) {
			return false
		}
	}
	return !v.opaque() && v.isStruct != v.isList &&
		slices.ContainsFunc(v.conjuncts, func(c conjunct) bool { return c.holds(assumed) })
}

// haze is a declaration whose fields cannot be told without the values of nodes.
type haze struct {
	heads heads
	// open is set when the declaration may yield nodes: it holds what the Shape waits for.
	open *term
	// body is the declaration's syntax, which tells the fields below its heads.
	body ast.Node
	env  *frame
	// label and value are set when the declaration is one field, whose label reads inputs.
	label *term
	value *conjunct
}

// clouded returns whether a field of v may have conjuncts that the resolver cannot see.
func (v *vertex) clouded(l label) bool {
	for _, atom := range v.atoms {
		if atom.expr == nil || newTask(atom.expr, atom.env.pkg.suffix).heads.has(l) {
			return true
		}
	}
	return v.members != nil && slices.ContainsFunc(v.hazes, func(h haze) bool { return h.open == nil && h.heads.has(l) })
}

// waiting returns what v waits for, if an undecided Shape may add to it.
func (v *vertex) waiting() *term {
	if v.members != nil {
		for _, h := range v.hazes {
			if h.open != nil {
				return h.open
			}
		}
	}
	return nil
}

// leaveOpen records that an undecided Shape may add to v, and to the fields it names beneath v.
func (r *resolver) leaveOpen(v *vertex, h haze) {
	h.heads = newTask(h.body, h.env.pkg.suffix).heads
	m := v.grow()
	m.hazes = append(m.hazes, h)
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch x := node.(type) {
		case *ast.Comprehension:
			ast.Walk(x.Value, visit, nil)
		case *ast.Field:
			if l, ok := staticLabel(x.Label, h.env.pkg.suffix); ok {
				arc := r.arc(v, l)
				arc.noted = true
				r.leaveOpen(arc, haze{open: h.open, body: x.Value, env: h.env})
			}
		case *ast.StructLit:
			return true
		}
		return false
	}
	ast.Walk(h.body, visit, nil)
}

// noteHolder returns the vertex that reports for a task: one that is visited again whenever the task changes.
func (r *resolver) noteHolder(host *vertex, t *task) *notes {
	if !t.heads.any {
		host = r.arc(host, t.heads.labels[0])
		host.noted = true
	}
	return &host.grow().notes
}

// descend guards the stack against definitions that expand for ever. The caller defers its result.
func (r *resolver) descend(pos func() token.Pos) func() {
	const maxNesting = 20000
	if r.nesting++; r.nesting > maxNesting {
		r.abort(pos(), "references nest more than %d deep; a definition may be expanding itself without end", maxNesting)
	}
	return r.ascend
}
