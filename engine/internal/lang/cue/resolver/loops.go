package resolver

import (
	"fmt"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// loop unrolls one comprehension, or decides one label, in the struct or list that hosts it.
type loop struct {
	r      *resolver
	host   *vertex
	task   *task
	source ast.Decl
	list   bool
	// stuck says that some part could not be decided.
	stuck bool
}

func (l *loop) run(i int, c conjunct, yield func(conjunct)) {
	clauses := l.source.(*ast.Comprehension).Clauses
	if i == len(clauses) {
		yield(c)
		return
	}
	switch x := clauses[i].(type) {
	case *ast.LetClause:
		c.env = c.env.push(x, l.r.valueOf(x.Expr, c.env), nil)
		l.run(i+1, c, yield)
	case *ast.IfClause:
		if l.admit(x, &c) {
			l.run(i+1, c, yield)
		}
	case *ast.ForClause:
		for _, entry := range l.entries(x, &c) {
			inner := c
			inner.env = c.env.push(x, entry.value, l.r.constant(entry.key, c.env))
			l.run(i+1, inner, yield)
		}
	}
}

// admit reports whether the body of a guard applies, and makes c conditional if an input decides that.
func (l *loop) admit(clause *ast.IfClause, c *conjunct) bool {
	condition := l.r.valueOf(clause.Condition, c.env)
	value, waits := l.decide(condition, clause.Pos(), c)
	switch {
	case waits != nil && !l.list:
		c.guards = union(c.guards, []*guard{{condition, clause.Pos()}})
		return true
	case waits != nil:
		l.wait(waits, clause.Pos(), *c)
	case value.Kind != outline.Bool:
		l.fail(value, clause.Pos(), "a condition must be true or false", *c)
	}
	return waits == nil && value.Kind == outline.Bool && value.Text == "true"
}

type entry struct {
	key   outline.Value
	value *vertex
}

func keyOf(l label) outline.Value {
	if l.kind == element {
		return outline.Value{Kind: outline.Number, Text: l.name}
	}
	return outline.Value{Kind: outline.String, Text: l.name}
}

func (l *loop) entries(clause *ast.ForClause, c *conjunct) []entry {
	r := l.r
	source := r.valueOf(clause.Source, c.env)
	if entries, ok := r.entries(source, clause.Pos()); ok {
		return entries
	}
	if t := r.value(source); !t.has(dynamic) {
		c.env = c.env.with(t.allTrail())
		entries, failure := r.opaqueEntries(t, c.env)
		if failure != nil {
			l.fail(*failure, clause.Pos(), "", *c)
		}
		return entries
	}
	value, waits := l.decide(source, clause.Pos(), c)
	if waits != nil {
		l.wait(waits, clause.Pos(), *c)
		return nil
	}
	entries, ok := r.entries(r.constant(value, c.env), clause.Pos())
	if !ok {
		l.fail(value, clause.Pos(), "a loop needs a list or a struct", *c)
	}
	return entries
}

// entries returns the fields of a loop's source, if the resolver can tell them itself.
func (r *resolver) entries(source *vertex, pos token.Pos) ([]entry, bool) {
	if r.isNode(source) || !r.transparent(source, nil) {
		return nil, false
	}
	var entries []entry
	for _, arc := range r.fields(source) {
		if !arc.certain(nil) {
			return nil, false
		}
		entries = append(entries, entry{keyOf(arc.label), r.member(source, arc.label, pos)})
	}
	return entries, true
}

func (r *resolver) opaqueEntries(t *term, env *frame) ([]entry, *outline.Value) {
	pairs := r.pairs(compose("[for k, v in %v {[k, v]}]", t))
	if pairs.Kind == outline.Invalid {
		return nil, &pairs
	}
	entries := make([]entry, len(pairs.Items))
	for i, pair := range pairs.Items {
		key, value := pair.Items[0], pair.Items[1]
		if value.Kind == outline.Unknown {
			l := label{name: key.Text}
			if key.Kind == outline.Number {
				l.kind = element
			}
			entries[i] = entry{key, anonymous(conjunct{term: selection(t, l)})}
		} else {
			entries[i] = entry{key, r.constant(value, env)}
		}
	}
	return entries, nil
}

func (r *resolver) addDynamicField(v *vertex, c conjunct, field *ast.Field, t *task) {
	l := loop{r: r, host: v, task: t, source: field}
	v.isStruct = true
	if list, ok := bareLabel(field.Label).(*ast.ListLit); ok {
		if !r.addPatternField(v, c, field, list.Elts[0]) {
			l.fail(outline.Value{}, field.Pos(), "a pattern may not read a resource", c)
		}
		return
	}
	expr, _ := bareLabel(field.Label).(ast.Expr)
	switch name, waits := l.decide(r.valueOf(expr, c.env), field.Pos(), &c); {
	case waits != nil:
		l.wait(waits, field.Pos(), c)
		if h := &v.hazes[len(v.hazes)-1]; h.open == nil && field.Constraint == token.ILLEGAL {
			h.label, h.value = waits, &conjunct{expr: field.Value, env: c.env, field: field, guards: c.guards}
		}
	case name.Kind != outline.String:
		l.fail(name, field.Pos(), "a label must be a string", c)
	default:
		c.rank.computed = true
		r.addField(v, c, label{name: name.Text}, field)
	}
}

// decide returns the value of a guard, source or label, or else the term that waits for inputs.
// Where nodes can be declared, it takes those inputs from the values that the caller has given.
func (l *loop) decide(v *vertex, pos token.Pos, c *conjunct) (outline.Value, *term) {
	r := l.r
	if value, ok := r.simplify(v); ok && value.Kind <= outline.Struct {
		c.env = c.env.with(v.trail)
		return value, nil
	}
	t := r.value(v)
	if flaw := t.flaw(); flaw != nil {
		return *flaw, nil
	}
	if !t.has(dynamic) {
		c.env = c.env.with(t.allTrail())
		return r.evaluate(t), nil
	}
	if !l.shapes() || r.undecided(t) != "" {
		return outline.Value{}, t
	}
	l.noteShape(t, pos, *c)
	decided := t.allTrail().merge(&trail{after: t.inputs()})
	c.env = c.env.with(decided)
	return r.evaluateGiven(t), nil
}

// shapes reports whether the host is a place where nodes can be declared.
func (l *loop) shapes() bool { return l.r.inTerritory(l.host) && !l.r.isNode(l.host) }

// wait leaves the declaration undecided. It is a Shape if it may yield nodes.
func (l *loop) wait(t *term, pos token.Pos, c conjunct) {
	l.stuck = true
	if !l.shapes() || l.host != l.r.root && !l.r.declared(l.host).has(marked) {
		l.host.hazes = append(l.host.hazes, haze{heads: l.heads(c)})
		return
	}
	l.noteShape(t, pos, c)
	l.leaveOpen(openTerm(t), c)
}

func (l *loop) heads(c conjunct) heads {
	if l.list {
		return anyHead
	}
	return newTask(l.source, c.env.pkg.suffix).heads
}

func (l *loop) leaveOpen(t *term, c conjunct) {
	if l.list {
		l.host.hazes = append(l.host.hazes, haze{heads: anyHead, open: t})
	} else {
		l.r.leaveOpen(l.host, haze{open: t, body: l.source, env: c.env})
	}
}

// fail notes a guard, source or label that is wrong whatever the inputs are.
func (l *loop) fail(value outline.Value, pos token.Pos, otherwise string, c conjunct) {
	l.stuck = true
	if value.Kind != outline.Invalid {
		value = outline.Value{Text: otherwise}
	}
	notes := l.r.noteHolder(l.host, l.task)
	notes.problems = append(notes.problems, diagnose(l.host.addr(), value, position(pos)))
	if l.shapes() {
		l.leaveOpen(openTerm(), c)
	} else {
		l.host.hazes = append(l.host.hazes, haze{heads: l.heads(c)})
	}
}

func (l *loop) noteShape(t *term, pos token.Pos, c conjunct) {
	under := l.host.addr()
	if !l.list {
		under = commonPath(under, l.source, c.env.pkg.suffix)
	}
	notes := l.r.noteHolder(l.host, l.task)
	notes.shapes = append(notes.shapes, l.r.shape(t, pos, under))
}

// commonPath extends a by the labels that everything a declaration yields lies beneath.
func commonPath(a addr.Addr, node ast.Node, suffix string) addr.Addr {
	switch x := node.(type) {
	case *ast.Comprehension:
		return commonPath(a, x.Value, suffix)
	case *ast.StructLit:
		if len(x.Elts) == 1 {
			return commonPath(a, x.Elts[0], suffix)
		}
	case *ast.Field:
		if l, ok := staticLabel(x.Label, suffix); ok && l.kind == regular {
			if _, deeper := x.Value.(*ast.StructLit); deeper && computesLabel(x.Value, suffix) {
				return commonPath(a.Field(l.name), x.Value, suffix)
			}
			return a.Field(l.name)
		}
	}
	return a
}

// computesLabel reports whether a chain of single fields ends in a computed
// label. The labels of any other chain may be those of a node's attributes.
func computesLabel(expr ast.Expr, suffix string) bool {
	inner, ok := expr.(*ast.StructLit)
	if !ok || len(inner.Elts) != 1 {
		return false
	}
	field, ok := inner.Elts[0].(*ast.Field)
	if !ok {
		return false
	}
	_, static := staticLabel(field.Label, suffix)
	return !static || computesLabel(field.Value, suffix)
}

func (r *resolver) shape(t *term, pos token.Pos, under addr.Addr) outline.Shape {
	return outline.Shape{Pos: position(pos), Under: under, Reads: reads(t.inputs()), Open: r.undecided(t)}
}

// undecided says why the given values do not decide a term, or returns "".
func (r *resolver) undecided(t *term) string {
	var unknown, upstream []string
	for _, in := range t.inputs() {
		name := string(outline.Append(in.node.Addr, in.path...))
		switch value := r.given(in); {
		case value.Holds(outline.Secret):
			return fmt.Sprintf("which resources exist would depend on %s, which is secret; a secret may not shape addresses", name)
		case value.Holds(outline.Unknown):
			unknown, upstream = union(unknown, []string{name}), union(upstream, []string{string(in.node.Addr)})
		}
	}
	if len(unknown) == 0 && !t.has(open) {
		return ""
	}
	if len(unknown) == 0 {
		return "which resources exist depends on resources that cannot be told yet"
	}
	return fmt.Sprintf("this loop, guard or label decides which resources exist, and reads %s, which is not known until apply; "+
		"apply %s first with `only`, then plan again", strings.Join(unknown, ", "), strings.Join(upstream, ", "))
}

// given returns the caller's value for an input.
func (r *resolver) given(in *input) *outline.Value {
	whole, ok := r.request.Given[in.node.Addr]
	if !ok {
		return &outline.Value{Kind: outline.Unknown}
	}
	value := &whole
	for _, step := range in.path {
		if value.Kind == outline.Unknown || value.Kind == outline.Secret {
			break
		}
		if value, ok = value.Step(step); !ok {
			return &outline.Value{Kind: outline.Absent, Text: stepLabel(step).name}
		}
	}
	return value
}
