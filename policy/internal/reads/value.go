package reads

import (
	"slices"

	"cuelang.org/go/cue/ast"
)

// term is one of the things that are unified into a value: an expression, a place
// in the document, or another value, which the expression then only locates.
type term struct {
	expr  ast.Expr
	scope *scope
	place *Place
	value *value
	// sure is false for a term that may not apply, such as one side of a disjunction.
	sure bool
}

func (c term) with(expr ast.Expr) term { return term{expr: expr, scope: c.scope, sure: c.sure} }

func (c term) onlyIf(sure bool) term {
	c.sure = c.sure && sure
	return c
}

// presence says whether a field exists.
type presence int

const (
	absent presence = iota
	possible
	certain
)

func presenceIf(sure bool) presence {
	if sure {
		return certain
	}
	return possible
}

// value is a field or an expression of the policy, with all that may be unified into it.
type value struct {
	t     *tracer
	at    ast.Node
	depth int
	// tentative is set where a conflict need not deny the plan, as inside a condition.
	tentative bool
	// opaque is set on the result of a function, whose members are not known.
	opaque   bool
	presence presence

	terms    []term
	expanded int
	included map[inclusion]bool

	places   []term
	fields   map[label]*value
	order    []label
	patterns []*pattern
	deferred []*deferred
	// constraints holds the terms that say something about the value itself,
	// and validators those that may look inside it.
	constraints, validators []term
	typed                   bool
	constant                any
	known                   bool

	read, finished bool
}

type inclusion struct {
	target *value
	sure   bool
}

func (v *value) add(c term) { v.terms = append(v.terms, c) }

// expand takes apart the terms that have arrived since the last call.
func (v *value) expand() {
	for v.expanded < len(v.terms) && v.t.within(v.depth, v.at) {
		v.expanded++
		v.unify(v.terms[v.expanded-1])
	}
}

// include unifies another value into v. As in CUE, its expressions are evaluated anew in their new setting.
func (v *value) include(target *value, sure bool) {
	key := inclusion{target, sure}
	if target == v || v.included[key] {
		return
	}
	if v.included == nil {
		v.included = map[inclusion]bool{}
	}
	v.included[key] = true
	v.opaque = v.opaque || target.opaque
	if target.known && sure {
		v.constant = target.constant
		v.known = true
	}
	if len(target.terms) == 0 {
		v.constraints = append(v.constraints, term{sure: sure}) // A loop's key, or part of a function's result.
	}
	for _, c := range target.terms {
		v.unify(c.onlyIf(sure))
	}
}

func (v *value) addPlace(c term) {
	if slices.Contains(v.places, c) {
		return
	}
	v.places = append(v.places, c)
	for _, l := range v.order {
		v.inherit(v.fields[l], l, c)
	}
}

// inherit gives a field its part of the document.
func (v *value) inherit(field *value, l label, from term) {
	if p := v.t.step(from.place, l, field.at); p != nil {
		field.add(term{place: p, sure: from.sure})
		field.presence = max(field.presence, presenceIf(from.sure && !v.t.surveying && p != from.place))
	}
}

// field returns the field with that label as far as it is known, making it if need be.
func (v *value) field(l label, at ast.Node) *value {
	if field, ok := v.fields[l]; ok {
		return field
	}
	field := &value{t: v.t, at: at, depth: v.depth + 1, tentative: v.tentative}
	if v.fields == nil {
		v.fields = map[label]*value{}
	}
	v.fields[l] = field
	v.order = append(v.order, l)
	for _, c := range v.places {
		v.inherit(field, l, c)
	}
	for _, p := range v.patterns {
		p.apply(field, l)
	}
	return field
}

// lookup returns a field once everything that could declare it has run.
func (v *value) lookup(l label, at ast.Node) *value {
	v.settle(func(d *deferred) bool { return mayDeclare(d.decl, l) })
	field := v.field(l, at)
	if v.opaque {
		field.opaque = true
		field.presence = max(field.presence, possible)
	}
	return field
}

// member is what a loop over a value meets.
type member struct {
	label label
	value *value
	sure  bool
}

func (v *value) members(at ast.Node) []member {
	v.settle(everyDeferred)
	var members []member
	if v.opaque {
		members = append(members, member{label{kind: anyMember}, &value{t: v.t, at: at, opaque: true}, false})
	}
	for _, c := range v.places {
		v.t.use(c.place, at, false)
	}
	v.reachAll(at)
	// Fields are made as they are asked for, but a loop's order decides the positions in a list.
	labels := slices.Clone(v.order)
	slices.SortStableFunc(labels, func(a, b label) int { return a.index - b.index })
	for _, l := range labels {
		if field := v.fields[l]; l.kind != private && field.presence != absent {
			members = append(members, member{l, field, field.presence == certain})
		}
	}
	for _, p := range v.patterns {
		if p.member != nil {
			members = append(members, member{label{kind: anyMember}, p.member, false})
		}
	}
	return members
}

// reachAll makes a field for every member that the document gives v.
func (v *value) reachAll(at ast.Node) {
	for _, c := range v.places {
		for _, l := range v.t.labels(c.place) {
			v.field(l, at)
		}
	}
}

// use notes a dependence on v itself, and useWhole on everything in it.
func (v *value) use(at ast.Node) {
	v.settle(everyDeferred)
	for _, c := range v.places {
		v.t.use(c.place, at, false)
	}
}

func (v *value) useWhole(at ast.Node) {
	v.settle(everyDeferred)
	for _, c := range v.places {
		v.t.useWhole(c.place, at)
	}
	if !v.read {
		v.read = true
		v.eachChild(func(child *value) { child.useWhole(at) })
	}
}

func (v *value) eachChild(visit func(*value)) {
	for i := 0; i < len(v.order); i++ { //nolint:intrange // A visit may add fields.
		if field := v.fields[v.order[i]]; field.presence != absent {
			visit(field)
		}
	}
	for _, p := range v.patterns {
		if p.member != nil {
			visit(p.member)
		}
	}
}

// scalar returns v's value, if it is a scalar that is certain.
func (v *value) scalar() (any, bool) {
	v.settle(everyDeferred)
	for _, c := range v.places {
		if c.sure && !v.t.surveying {
			return scalarOf(c.place.data)
		}
	}
	return v.constant, v.known && len(v.places) == 0
}

// finish follows all of v, and checks its constraints against the document.
func (v *value) finish() {
	if v.finished || v.t.tooDeep {
		return
	}
	v.finished = true
	v.settle(everyDeferred)
	for _, c := range v.places {
		v.constrain(c)
	}
	if len(v.patterns) > 0 {
		v.reachAll(v.at)
	}
	v.eachChild((*value).finish)
}

func (v *value) constrain(placed term) {
	p := placed.place
	if v.typed && isMarker(p.data) {
		p.blank = true // A bare type only brings a name into scope.
	}
	for _, c := range slices.Concat(v.constraints, v.validators) {
		at := v.at
		if c.expr != nil {
			at = c.expr
			v.t.checkSpelling(p, c.expr)
		}
		v.t.use(p, at, c.sure && placed.sure && !v.tentative)
	}
	compared := slices.ContainsFunc(v.places, func(other term) bool { return other.place != p })
	if compared || len(v.validators) > 0 {
		v.t.useWhole(p, v.at)
	}
}
