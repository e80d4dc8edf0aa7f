package resolver

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// assertion is a term that reads no input, and must be free of conflicts.
type assertion struct {
	check
	term *term
	// reads names the attributes whose constants the term holds.
	reads []string
}

// audit checks what CUE passes over in a value that waits for inputs.
func (r *resolver) audit(v *vertex) {
	if v.label.kind == definition || v.input != nil || r.isNode(v) || !r.declared(v).has(dynamic) || r.audited[check{v, r.current}] {
		return
	}
	r.audited[check{v, r.current}] = true
	arcs := r.all(v)
	r.assertGuardedErrors(v)
	if t := r.constraint(v); t != nil && !r.assertOnConstants(v, t) && !v.onlyTyped() && !v.refersToNodes() {
		r.assertLater(v, t)
	}
	for _, arc := range arcs {
		switch {
		case !arc.exists() || len(v.links) > 0:
		case v.forbids(arc):
			r.problem(arc, arc.pos(), "field not allowed%s", r.nearestField(arc))
		default:
			r.audit(arc)
		}
	}
}

// constraint returns the term of v if it demands more of its inputs than a type, or else nil.
func (r *resolver) constraint(v *vertex) *term {
	if !v.isStruct && !v.isList {
		parts := slices.DeleteFunc(slices.Concat(v.atoms, v.validators), func(c conjunct) bool { _, isType := c.expr.(*ast.Ident); return isType })
		if len(parts)+len(v.links) > 1 {
			return r.value(v)
		}
		return nil
	}
	// A validator without arguments need not be called.
	uncalled := func(c conjunct) bool { _, ok := c.expr.(*ast.SelectorExpr); return ok }
	validators := slices.Concat(v.validators, v.atoms)
	switch {
	case len(validators)+len(v.hazes)+len(v.links) == 0 || r.holdsNodes(v) || v.refersToNodes():
		return nil
	case len(v.hazes)+len(v.links) == 0 && r.allCertain(v) && !slices.ContainsFunc(v.atoms, func(c conjunct) bool { return !uncalled(c) }):
		return r.validation(v, validators, r.value)
	}
	// A struct of computed labels alone needs no more than those.
	if len(validators)+len(v.links)+len(v.patterns)+len(v.fences)+len(r.fields(v)) == 0 &&
		!slices.ContainsFunc(v.hazes, func(h haze) bool { return h.label == nil }) {
		return r.computedLabels(v)
	}
	if t := r.declared(v); !t.has(marked) {
		return t
	}
	return nil
}

// validation returns the validators unified with the fields of v, each given by a term.
func (r *resolver) validation(v *vertex, validators []conjunct, field func(*vertex) *term) *term {
	before, after := "{", "}"
	if v.isList {
		before, after = "[", "]"
	}
	t := compose(before)
	for _, arc := range r.fields(v) {
		if !v.isList {
			t.write(quoted(arc.label.name) + ": ")
		}
		t.refer(field(arc))
		t.write(",")
	}
	t.write(after)
	for _, c := range validators {
		c.group, c.closed = nil, false
		t.write(" & ")
		t.refer(r.declared(anonymous(c)))
	}
	return t
}

// assertGuardedErrors asserts that no guard lets an error into v.
func (r *resolver) assertGuardedErrors(v *vertex) {
	for _, c := range v.atoms {
		call, isCall := c.expr.(*ast.CallExpr)
		if len(c.guards) == 0 || !isBottom(c.expr) && (!isCall || r.callee(call, c.env) != "error") {
			continue
		}
		// A hidden field that is there only to fail has no reader that would see to it.
		t := r.declared(anonymous(c))
		if !r.assert(v, t) && v.label.kind == hidden && !v.certain(nil) && !t.has(open|flawed) {
			r.problem(v, c.pos(), "this assertion would never run, since it reads an ephemeral value, or lies in a struct that no field holds; "+
				"put the constraint on a value that a node reads, as in port: int & >=1024")
		}
	}
}

// assertOnConstants asserts a term if the source gives a constant for each attribute that it reads, and reports whether it does.
func (r *resolver) assertOnConstants(v *vertex, t *term) bool {
	if !t.has(reading) || t.has(open|unfinished|flawed) {
		return false
	}
	a := assertion{check: check{v, r.current}}
	constants := map[*input]*term{}
	for _, in := range t.inputs() {
		if constants[in] = r.written(in); constants[in] == nil {
			return false
		}
		a.reads = union(a.reads, []string{string(outline.Append(in.node.Addr, in.path...))})
	}
	a.term = substitute(t, constants, map[*term]*term{})
	r.assertions = append(r.assertions, a)
	return true
}

// written returns the scalar that the source gives for an input, or nil.
func (r *resolver) written(in *input) *term {
	if len(in.path) == 0 || results[in.node.Kind] != "" {
		return nil
	}
	v := r.root
	for _, step := range in.node.Addr.Steps() {
		v = r.lookup(v, stepLabel(step))
	}
	r.asserted[in.node.Addr] = true
	for _, step := range in.path {
		arc := r.lookup(v, stepLabel(step))
		if v.hides(arc.label) || !arc.certain(nil) {
			return nil
		}
		v = arc
	}
	value, owed := r.constantOf(v)
	if value.Kind == outline.Null || value.Kind >= outline.List {
		return nil
	}
	return &term{text: value.AppendCUE(nil), trail: owed}
}

// substitute copies a term, with constants in place of those inputs that have one.
func substitute(t *term, constants map[*input]*term, copies map[*term]*term) *term {
	switch {
	case !t.has(reading):
		return t
	case t.input != nil:
		return cmp.Or(constants[t.input], t)
	case copies[t] == nil:
		out := &term{text: t.text, marks: t.marks, own: t.own, closed: t.closed, trail: t.trail}
		copies[t] = out
		for _, dep := range t.deps {
			out.deps = append(out.deps, substitute(dep, constants, copies))
		}
	}
	return copies[t]
}

// checkValidators applies the validators of a node, or of a group of them, to what the source declares there.
func (r *resolver) checkValidators(v *vertex) {
	if !v.validated() || v.waiting() != nil {
		return
	}
	var seen task
	for _, c := range v.validators {
		r.surveyValidator(c, &seen)
	}
	t := r.validation(v, v.validators, func(arc *vertex) *term {
		if seen.heads.has(arc.label) {
			return r.declared(arc)
		}
		return compose("null")
	})
	if t.has(dynamic) || len(v.hazes) > 0 || !r.allCertain(v) {
		r.problem(v, v.validators[0].pos(), "a validator on a resource, or on what holds one, cannot be checked when it depends on "+
			"another resource; put the constraint on the attribute itself")
		return
	}
	if v.opaque() {
		t = r.declared(v)
	}
	r.assertions = append(r.assertions, assertion{check: check{v, r.current}, term: t})
}

// surveyValidator finds the labels of the fields whose values a validator may look at.
func (r *resolver) surveyValidator(c conjunct, seen *task) {
	call, _ := c.expr.(*ast.CallExpr)
	var schemas []ast.Expr
	switch r.callee(call, c.env) {
	case "struct.MinFields", "struct.MaxFields", "list.MinItems", "list.MaxItems":
	case "matchIf":
		schemas = call.Args
	case "matchN":
		schemas = call.Args[1:]
		if list, ok := call.Args[1].(*ast.ListLit); ok {
			schemas = list.Elts
		}
	default:
		seen.heads.any = true
	}
	for _, schema := range schemas {
		if ident, ok := schema.(*ast.Ident); !ok || ident.Name != "_" {
			survey(schema, c.env.pkg.suffix, seen)
		}
	}
}

// runAssertions reports those that fail.
func (r *resolver) runAssertions() {
	var novel []assertion
	var terms []*term
	for _, a := range r.assertions {
		a.term.seal()
		if _, holds := r.held.get(a.term.hash); !holds {
			novel, terms = append(novel, a), append(terms, a.term)
		}
	}
	p := r.program(terms)
	for i := range terms {
		p.Asserted = append(p.Asserted, i)
	}
	for i, verdict := range r.runner.Values(p) {
		if verdict.Kind == outline.Invalid {
			r.strayed = r.strayed || !novel[i].v.anchored(r.root)
			novel[i].fail(verdict)
		} else {
			r.held.put(terms[i].hash, verdict)
		}
	}
}

// judgedValue matches CUE's quotation of the whole value that a validator refused.
var judgedValue = regexp.MustCompile(`(?s)invalid value .*? \((does not satisfy [\w.]+(?:\(\d+\))?)\)`)

// fail reports a problem once. An attribute may be sensitive, so no value that was read is quoted.
func (a assertion) fail(problem outline.Value) {
	const mostNames = 5
	if len(a.reads) > mostNames {
		a.reads = append(a.reads[:mostNames], "others")
	}
	problem.Text = judgedValue.ReplaceAllString(problem.Text, "$1")
	if len(a.reads) > 0 {
		problem.Text = "this constraint fails on the values that the source gives to " + strings.Join(a.reads, ", ")
	}
	d := diagnose(a.v.addr(), problem, position(a.v.pos()))
	if !slices.ContainsFunc(a.outcome.problems, func(other fault.Diagnostic) bool { return other.Message == d.Message }) {
		a.outcome.problems = append(a.outcome.problems, d)
	}
}
