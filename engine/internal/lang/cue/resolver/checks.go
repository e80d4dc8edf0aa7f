package resolver

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// check is a vertex that CUE must look at, since no node's attribute depends on all of it.
type check struct {
	v       *vertex
	outcome *outcome
}

// checkRootAtoms checks what is embedded at the top of a file and is no struct, such as a call of error.
func (r *resolver) checkRootAtoms() {
	r.assertGuardedErrors(r.root)
	for _, atom := range r.root.atoms {
		r.check(anonymous(conjunct{term: compose("{} & %v", r.declared(anonymous(atom)))}))
	}
}

func (r *resolver) check(v *vertex) {
	if c := (check{v, r.current}); !r.queued[c] {
		r.queued[c] = true
		r.checks = append(r.checks, c)
	}
}

// runChecks has CUE validate the queued vertices, and audits those that it finds sound. Either may queue more.
func (r *resolver) runChecks() {
	for _, c := range r.labelled {
		r.current = c.outcome
		r.assert(c.v, r.computedLabels(c.v))
	}
	for len(r.checks)+len(r.audits) > 0 {
		checks := r.checks
		r.checks = nil
		terms := make([]*term, len(checks))
		for i, c := range checks {
			r.current = c.outcome
			terms[i] = r.declared(c.v)
		}
		for i, conflicts := range r.validate(terms) {
			r.current = checks[i].outcome
			before := len(r.current.problems)
			for _, conflict := range conflicts {
				r.reportConflict(checks[i].v, conflict.Path, conflict.Error)
			}
			if len(r.current.problems) == before {
				r.audits = append(r.audits, checks[i])
			}
		}
		audits := r.audits
		r.audits = nil
		for _, c := range audits {
			r.current = c.outcome
			r.audit(c.v)
		}
	}
	r.runAssertions()
}

// reportConflict passes on a conflict unless a stand-in for an input may have caused it.
// What lies within a node is checked with that node.
func (r *resolver) reportConflict(v *vertex, path []cue.Selector, conflict outline.Value) {
	place := v
	for _, selector := range path {
		if r.isNode(place) {
			return
		}
		place = r.lookup(place, selectorLabel(selector))
		if place.exists() {
			v = place
		}
	}
	if strings.Contains(conflict.Text, "not allowed") {
		conflict.Text += r.nearestField(place)
	} else if r.isNode(v) || r.value(v).has(dynamic) && (!strings.Contains(conflict.Text, "conflicting values") || v.judgesStandIns(conflict)) {
		return
	}
	a := place.addr()
	if !place.anchored(r.root) {
		a, r.strayed = "", true
	}
	r.current.problems = append(r.current.problems, diagnose(a, conflict, position(v.pos())))
}

// judgesStandIns reports whether a conflict may be the verdict of a builtin, such as list.UniqueItems, on stand-ins.
func (v *vertex) judgesStandIns(conflict outline.Value) bool {
	return (strings.HasSuffix(conflict.Text, "false and true") || strings.HasSuffix(conflict.Text, "true and false")) &&
		slices.ContainsFunc(v.atoms, func(c conjunct) bool { _, isCall := c.expr.(*ast.CallExpr); return isCall })
}

func (v *vertex) anchored(root *vertex) bool {
	for v.parent != nil {
		v = v.parent
	}
	return v == root
}

func selectorLabel(selector cue.Selector) label {
	switch selector.LabelType() {
	case cue.IndexLabel:
		return elementLabel(selector.Index())
	case cue.StringLabel:
		return label{name: selector.Unquoted()}
	default:
		return identLabel(selector.String(), "")
	}
}

// nearestField suggests, for a field that a definition does not allow, one that it has.
func (r *resolver) nearestField(v *vertex) string {
	if v.parent == nil {
		return ""
	}
	var names []string
	for _, arc := range r.all(v.parent) {
		if arc != v && slices.ContainsFunc(arc.conjuncts, func(c conjunct) bool { return c.closed }) {
			names = append(names, arc.label.name)
		}
	}
	return outline.Suggest(v.label.name, names)
}
