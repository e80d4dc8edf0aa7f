package resolver

import (
	"fmt"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

var (
	dependsOn     = label{name: "$depends_on"}
	fromLabel     = label{name: "$from"}
	settingsLabel = label{name: "$settings"}
)

// outcome is what the walk found at one path. A plain struct has an outcome for
// each field, so that they can be revisited apart; anything else is a site, with one for all.
type outcome struct {
	children map[label]*outcome
	nodes    []*found
	settings *outline.Value
	notes
	retired bool
}

// found is a node of an outcome.
type found struct {
	identity outline.Identity
	// digest covers all that the server was told about the node.
	digest digest
}

func (o *outcome) each(visit func(*outcome)) {
	if o != nil {
		visit(o)
		for _, child := range o.children {
			child.each(visit)
		}
	}
}

// plain reports whether v is a struct that the index sees through, so that each field stands alone.
func (r *resolver) plain(v *vertex) bool {
	for _, c := range v.conjuncts {
		if _, isStruct := c.expr.(*ast.StructLit); !isStruct || !c.literal || c.optional || len(c.guards) > 0 {
			return false
		}
	}
	r.prepare(v)
	return v.members != nil && !v.embeds && !v.noted && (v == r.root || len(v.conjuncts) > 0) &&
		(v.parent != r.root || v.label != settingsLabel)
}

func (r *resolver) visit(v *vertex) *outcome {
	o := &outcome{}
	r.current = o
	if !r.plain(v) {
		r.inspect(v, false)
		clear(r.unnamedValues)
		return o
	}
	arcs := r.all(v)
	if r.report(v); len(v.hazes) > 0 {
		r.labelled = append(r.labelled, check{v, o})
	}
	o.children = make(map[label]*outcome, len(arcs))
	for _, arc := range arcs {
		o.children[arc.label] = r.visit(arc)
	}
	return o
}

// report passes on the notes of v's tasks.
func (r *resolver) report(v *vertex) {
	if v.members != nil && v.placed(r.root) {
		r.current.shapes = append(r.current.shapes, v.notes.shapes...)
		r.current.problems = append(r.current.problems, v.notes.problems...)
	}
}

// inspect looks for nodes and mistakes within a site. If covered, CUE already checks a struct around v.
func (r *resolver) inspect(v *vertex, covered bool) {
	r.work.Declarations++
	switch {
	case v.isRequired() && v.placed(r.root) && !v.parent.clouded(v.label):
		r.problem(v, v.parent.pos(), "is required, and is not set")
	case !v.exists() && v != r.root:
		r.report(v)
	case v.parent == r.root && v.label == settingsLabel:
		r.current.settings = new(r.part(v, nil))
		r.drafts = append(r.drafts, draft{settings: r.current.settings})
	case !r.inTerritory(v):
		if _, ok := r.simplify(v); !ok && !covered {
			r.check(v)
		}
	case v.label == label{name: "$kind"}:
		r.problem(v, v.pos(), "cannot be written by hand; unify the struct with a type, as in $random.#Resource.random_pet")
	case r.inspectUndecided(v):
		r.report(v)
	case r.isNode(v):
		r.addNode(v)
		r.checkValidators(v)
	case !r.refuseCopy(v):
		r.inspectGroup(v, covered)
	}
}

// inspectUndecided reports whether a Shape has yet to say if v is there, or what it is.
func (r *resolver) inspectUndecided(v *vertex) bool {
	if v == r.root {
		return false
	}
	guards := r.undecidedGuards(v)
	for _, g := range guards {
		r.current.shapes = append(r.current.shapes, r.shape(r.value(g.condition), g.pos, v.addr()))
	}
	for _, atom := range v.atoms {
		if atom.term != nil && atom.term.has(open) && v.members != nil && v.isStruct {
			// It may be a type of a provider that is not there yet.
			r.current.shapes = append(r.current.shapes, r.shape(atom.term, v.pos(), v.addr()))
			return true
		}
	}
	return len(guards) > 0 || r.isNode(v) && v.waiting() != nil
}

// refuseCopy refuses a regular field that refers to a node or a group of them, which would declare them twice.
// Another name for a provider is harmless.
func (r *resolver) refuseCopy(v *vertex) bool {
	for _, link := range v.links {
		name := link.ref.addr()
		switch in := link.ref.input; {
		case in != nil && len(in.path) > 0:
			continue
		case in != nil:
			name = in.node.Addr
		case r.isNode(link.ref) && link.ref.marker.marker.kind == kindProvider && !slices.ContainsFunc(r.all(v), (*vertex).isWritten):
			continue
		}
		r.problem(v, link.pos(), "this regular field copies %s, and would declare it a second time; "+
			"to refer to it use a hidden field (_name: %s), and to share settings put them in a definition", name, name)
		return true
	}
	return false
}

func (r *resolver) inspectGroup(v *vertex, covered bool) {
	if _, ok := r.simplify(v); ok {
		r.report(v)
		return
	}
	if v != r.root && (v.checked || len(v.atoms) > 0 || v.members == nil || v.isStruct == v.isList) {
		if !covered {
			r.check(v)
		}
		if covered = true; !r.declared(v).has(marked | provided | dynamic | flawed | lacking) {
			r.report(v)
			return
		}
	}
	arcs := r.all(v)
	r.report(v)
	if r.refuseBroken(v) {
		return
	}
	if r.hidesNodes(v) {
		r.check(v)
		r.problem(v, v.pos(), "a disjunction or a builtin here may yield resources, and which it yields cannot be told; "+
			"declare them with `if` or `for` instead")
		return
	}
	if v.validated() && r.holdsNodes(v) {
		r.checkValidators(v)
	}
	if v.opaque() && !covered && v == r.root {
		r.checkRootAtoms()
	} else if v.opaque() && !covered {
		r.check(v)
		covered = true
	}
	for _, arc := range arcs {
		r.inspect(arc, covered)
	}
}

// refuseBroken refuses a regular field whose reference leads nowhere. CUE would
// let it be, but it may be a misspelt template, whose resources would then be destroyed.
func (r *resolver) refuseBroken(v *vertex) bool {
	for _, atom := range v.atoms {
		if atom.term == nil || atom.term.own&(flawed|lacking) == 0 || len(atom.guards) > 0 {
			continue
		}
		problem := atom.term.problem
		if problem == nil {
			problem = new(r.evaluate(atom.term))
		}
		r.current.problems = append(r.current.problems, diagnose(v.addr(), *problem, position(v.pos())))
		return true
	}
	return false
}

// hidesNodes reports whether what only CUE can look into at v may hold a node, or may change one.
func (r *resolver) hidesNodes(v *vertex) bool {
	for _, atom := range v.atoms {
		if isScalarSyntax(atom.expr) {
			continue
		}
		if v == r.root || r.holdsNodes(v) {
			return true
		}
		if r.declared(anonymous(atom)).has(marked) {
			return len(r.validate([]*term{compose("%v & ({...} | [...])", r.declared(v))})[0]) == 0
		}
	}
	return false
}

func isScalarSyntax(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.BasicLit, *ast.Interpolation, *ast.UnaryExpr, *ast.Ident, *ast.BottomLit:
		return true
	case *ast.BinaryExpr:
		return x.Op != token.OR
	case *ast.CallExpr:
		name, isPredeclared := x.Fun.(*ast.Ident)
		return isPredeclared && name.Name == "error"
	}
	return false
}

func (r *resolver) problem(v *vertex, pos token.Pos, format string, args ...any) {
	r.strayed = r.strayed || !v.anchored(r.root)
	problem := outline.Value{Text: fmt.Sprintf(format, args...)}
	r.current.problems = append(r.current.problems, diagnose(v.addr(), problem, position(pos)))
}

func diagnose(a addr.Addr, problem outline.Value, fallback fault.Position) fault.Diagnostic {
	if problem.Pos.Line == 0 {
		problem.Pos = fallback
	}
	if a != "" {
		problem.Text = string(a) + ": " + problem.Text
	}
	d := outline.Diagnose(problem.Pos, a, "%s", problem.Text)
	d.Related = problem.Related
	return d
}
