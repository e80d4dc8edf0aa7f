package trace

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Outcome is what a site declares.
type Outcome struct {
	Nodes              []*outline.Node
	Shapes             []outline.Shape
	Settings           *outline.Value
	Problems, Warnings []fault.Diagnostic
	// Ordered says that a struct around the site has a $depends_on, and that the site may hold nodes for it to order.
	Ordered bool
}

// Outline is what a run found at its sites.
type Outline struct {
	Outcomes []Outcome
	// Shared holds the lists of reads that the formulas refer to: those given to Run.Outline, and then its own.
	Shared [][]outline.Read
	// Mixed says that a mistake lies in no one site, so that the outcomes hold only if there is one site.
	Mixed bool
}

// Outline finds the nodes and the mistakes of the sites, which the slice must hold.
func (r *Run) Outline(sites []slicing.Path, shared [][]outline.Read) (found Outline) {
	err := r.settle(func(t *tracer) {
		found = Outline{Outcomes: make([]Outcome, len(sites)), Shared: shared}
		w := &walker{tracer: t, Outline: &found, lists: map[*facts]*sharedList{}, wrong: map[*place]error{}}
		for i, site := range sites {
			w.Outcome = &found.Outcomes[i]
			w.visitSite(site)
		}
	})
	if err != nil {
		outcome := Outcome{Problems: slicing.Diagnostics(err)}
		return Outline{Outcomes: slices.Repeat([]Outcome{outcome}, len(sites)), Mixed: true}
	}
	return found
}

// walker finds nodes and mistakes.
type walker struct {
	*tracer
	*Outline
	*Outcome
	// lists holds the long lists of facts.
	lists map[*facts]*sharedList
	// wrong holds the errors of the plain structs around the sites.
	wrong map[*place]error
	// files and givens gather those of the node being outlined.
	files  map[string]bool
	givens map[*place]bool
	node   *place
}

func (w *walker) visitSite(site slicing.Path) {
	w.allowance = max(w.allowance, budget)
	p := w.at(site)
	if slices.Equal(site, []label{settingsLabel}) {
		w.visitSettings(p)
	} else {
		w.visit(p, true)
	}
	for outer := p.parent; outer != nil; outer = outer.parent {
		w.Ordered = w.Ordered || outer.kids[orderingLabel] != nil && p.placed && w.mayDeclare(p)
		err := w.ownError(outer)
		if err == nil {
			continue
		}
		w.Mixed = true
		if v, _ := outer.value(); len(w.Problems) == 0 &&
			(v.Validate() != nil || outer.placed && outer != w.root || w.solve(w.ask(p, roughly)).marked) {
			w.report(outer, err)
		}
	}
	w.Shapes = widest(w.Shapes)
}

var settingsLabel = outline.Named("$settings")

func (w *walker) visitSettings(p *place) {
	if p.isReal() || !w.isStatic(w.ask(p, exists)) {
		w.begin(nil)
		w.Settings = new(w.outline(p))
	}
}

// ownError returns the error of a plain struct that is not that of one of its fields.
func (w *walker) ownError(p *place) error {
	err, ok := w.wrong[p]
	if v, real := p.value(); !ok && real && v.Err() != nil {
		if isOwn(v) {
			err = v.Err()
		}
		for _, e := range errors.Errors(v.Validate()) {
			if len(e.Path()) == len(p.path()) && err == nil {
				err = e
			}
		}
	}
	w.wrong[p] = err
	return err
}

func (w *walker) problem(p *place, at fault.Position, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if name := p.name(); name != "" {
		message = string(name) + ": " + message
	}
	if at.Line == 0 {
		at = w.declaration(p)
	}
	w.Problems = append(w.Problems, lang.Diagnose(at, p.name(), "%s", message))
}

func (w *walker) report(p *place, err error) {
	invalid := slicing.Describe(err)
	if hidden, ok := w.hiding(p); ok {
		invalid = hidden
	} else {
		invalid.Text += w.hint(p, invalid.Text)
	}
	w.problem(p, invalid.Pos, "%s", invalid.Text)
	w.Problems[len(w.Problems)-1].Related = invalid.Related
}

// declaration returns where a place is first declared.
func (w *walker) declaration(p *place) fault.Position {
	for _, optional := range []bool{false, true} {
		for _, it := range p.items {
			if it.optional != optional || it.expr() == nil || !w.alive(it.guard, true) {
				continue
			}
			if it.field != nil && slicing.Position(it.field.Pos()).Line > 0 {
				return slicing.Position(it.field.Pos())
			}
			if at := slicing.Position(it.expr().Pos()); at.Line > 0 {
				return at
			}
		}
	}
	if p.parent == nil {
		return fault.Position{}
	}
	return w.declaration(p.parent)
}

// visit looks for nodes and mistakes at a place. Only what lies in no definition is live, and has assertions.
func (w *walker) visit(p *place, live bool) {
	live = live && p.label.Kind != outline.Definition && !strings.HasPrefix(p.label.Name, "_#")
	v, real := p.value()
	switch {
	case p.label == orderingLabel && p.parent == w.root:
		w.problem(w.root, w.declaration(p), "$depends_on cannot order a whole root; put it on a resource or a group")
		return
	case p.label == orderingLabel || p.label == movedLabel || p.label.Kind == outline.Let:
		return
	case p.placed && p.node == nil && p.label == outline.Named("$kind") && real:
		w.problem(p, fault.Position{},
			"cannot be written by hand; unify the struct with a type, as in $random.#Resource.random_pet")
		return
	case p.parent == w.root && p.label == settingsLabel:
		w.visitSettings(p)
		return
	case p.node == p:
		w.visitNode(p)
		return
	case !p.placed && real && v.Err() == nil && w.namesGroup(p):
		return // The group is searched where it is declared.
	}
	rough := w.solve(w.ask(p, roughly))
	searched := p.placed && (rough.marked || rough.dynamic || w.mentionsKind(p)) || live && rough.dynamic
	if !searched && (!real || v.Validate() == nil && (!p.placed || v.Validate(cue.Concrete(true)) == nil)) {
		return
	}
	w.open(p)
	if p.placed && w.visitCandidate(p) {
		return
	}
	if live && rough.dynamic && w.visitAssertion(p) {
		return
	}
	before := len(w.Problems)
	for _, k := range w.fields(p, searched) {
		w.visit(k, live)
	}
	if !w.addLabels(p) && real && len(w.Problems) == before {
		w.checkOwn(p, v)
	}
	if p.placed {
		w.checkHidden(p)
		w.checkGroup(p)
	}
}

// namesGroup reports whether a place is only another name for a group of nodes, as in _members: servers.
func (w *walker) namesGroup(p *place) bool {
	_, source := w.soleReference(p)
	return source != nil && len(w.nodesIn(source)) > 0
}

func (w *walker) mentionsKind(p *place) bool {
	v, ok := p.value()
	return ok && outline.Named("$kind").In(v).Exists()
}

// fields returns those that CUE has at an open place and, if asked, those that an unknown value may yet add.
func (w *walker) fields(p *place, ghosts bool) []*place {
	isSource := func(it item) bool { return it.expr() != nil || it.from != nil && !it.optional }
	return w.listKids(p, labels(p, cue.Definitions(true)), func(k *place) bool {
		if !ghosts || p.ghosts > mostGhosts || k.label.Kind == outline.Definition ||
			!slices.ContainsFunc(k.items, isSource) {
			return false
		}
		there := w.solve(w.ask(k, exists))
		return there.dynamic || there.decided || w.isRequired(k)
	})
}

func (w *walker) isRequired(p *place) bool {
	return p.placed && !p.isReal() && p.parent.isReal() && slices.ContainsFunc(p.items, func(it item) bool {
		return it.field != nil && it.field.Constraint.String() == "!" && it.branch == nil &&
			w.alive(it.guard.outer, false)
	})
}

// holdsMarker reports whether a node's type may be unified at or beneath a place.
func (t *tracer) holdsMarker(p *place) bool {
	if p.node == p {
		return true
	}
	if p.ghosts > mostGhosts || !t.solve(t.ask(p, roughly)).marked {
		return false
	}
	t.open(p)
	return slices.ContainsFunc(p.atoms, func(it item) bool { return t.mayBeNode(it) }) ||
		slices.ContainsFunc(p.order, func(k *place) bool {
			return k.label.IsData() && slices.ContainsFunc(k.items, func(it item) bool {
				return !it.optional
			}) && t.holdsMarker(k)
		})
}

func (t *tracer) mayBeNode(it item) bool {
	return (it.marker.isNode() || t.mayYield(it)) && t.isPossible(it.guard)
}

// visitCandidate deals with a regular field that is no node to CUE, and reports whether it is done with it.
func (w *walker) visitCandidate(p *place) bool {
	i := slices.IndexFunc(p.atoms, w.mayBeNode)
	if i < 0 || p.node != nil {
		return false
	}
	if w.isRequired(p) && w.isStatic(w.ask(p, exists)) {
		w.problem(p, w.declaration(p.parent), "is required, and is not set")
		return true
	}
	if w.addShape(p) {
		return !p.isReal()
	}
	m := p.atoms[i].marker
	if m == nil || !p.isReal() {
		return false
	}
	if _, exists := w.program.Attributes(m.Identity); m.Type != "" && !exists && p.atoms[i].branch == nil {
		// The catalog knows the names of all types, and words the mistake.
		node := &outline.Node{Identity: m.Identity, Pos: w.declaration(p)}
		node.Addr = p.name()
		w.Nodes = append(w.Nodes, node)
		return true
	}
	return false
}

// checkOwn reports what is wrong with a place itself. What is only incomplete is wrong if it may hold nodes,
// or is a reference that leads nowhere: a misspelt template would otherwise drop its resources.
func (w *walker) checkOwn(p *place, v cue.Value) {
	mayHold := p.placed && p.node == nil && w.holdsMarker(p)
	if v.Err() == nil {
		if mayHold && !v.IsConcrete() && !w.hasOpenShape(p) {
			w.problem(p, fault.Position{}, "a disjunction or a builtin here may yield resources, and which it yields "+
				"cannot be told; give it a default, or declare them with `if` or `for`")
		}
		return
	}
	if !isOwn(v) {
		return
	}
	isHard := v.Validate() != nil
	if isHard && isNotAllowed(v.Err()) && w.isSurelyRefused(p) {
		w.report(p, v.Err())
		return
	}
	deciding := itself
	if p.calls || p.fragile {
		deciding = wholly
	}
	if !w.isStatic(w.ask(p, deciding)) && (!mayHold || !isHard && w.hasOpenShape(p)) {
		return // It is judged once its inputs are known.
	}
	if isHard || mayHold || p.placed && p.node == nil && w.leadsNowhere(p) {
		w.report(p, v.Err())
	}
}

// isSurelyRefused reports whether no unknown value can make a closed struct allow a field, or take the field away.
func (t *tracer) isSurelyRefused(p *place) bool {
	if p.parent == nil || !t.isStatic(t.ask(p, exists)) {
		return false
	}
	return !slices.ContainsFunc(p.items, t.mayAllow)
}

func (t *tracer) mayAllow(it item) bool {
	if it.expr() != nil {
		return !t.isCertain(it.guard, false) && t.alive(it.guard, false)
	}
	return it.optional && (it.link != nil || it.opaque != nil && !t.isStatic(it.opaque.exact))
}

func (w *walker) hasOpenShape(p *place) bool {
	a := outline.Address(p.path())
	return slices.ContainsFunc(w.Shapes, func(s outline.Shape) bool { return s.Open != "" && s.Under.Overlaps(a) })
}

func (w *walker) leadsNowhere(p *place) bool {
	return slices.ContainsFunc(p.referred, func(r reference) bool {
		source := w.unalias(r.source)
		missing := source.isAbsent() && len(source.items) == 0 || w.families[source.parent] != nil
		return r.branch == nil && source.of == nil && w.alive(r.guard, false) && missing
	})
}

// checkHidden warns of `lib.#App & {_aws: $west}`. A hidden field belongs to its package, so that sets nothing.
func (w *walker) checkHidden(p *place) {
	for _, own := range p.order {
		if own.label.Kind != outline.Hidden || own.label.Package != "" || len(own.items) == 0 {
			continue
		}
		for _, theirs := range p.order {
			if theirs.label.Kind == outline.Hidden && theirs.label.Name == own.label.Name && theirs != own &&
				len(theirs.items) > 0 {
				name := strings.TrimLeft(own.label.Name, "_#")
				w.Warnings = append(w.Warnings, lang.Diagnose(w.declaration(own), p.name(),
					"%s does not reach the template, since a hidden field belongs to the package that it is written in; "+
						"declare the parameter as #%s in the template, and set that", own.name(), name))
			}
		}
	}
}

// isLoopOverItself reports whether a field's only declaration loops over the field itself.
func isLoopOverItself(p *place) (found bool) {
	field := onlyField(p)
	if field == nil {
		return false
	}
	value := field.Value
	var parts []ast.Node
	switch x := value.(type) {
	case *ast.ListLit:
		for _, element := range x.Elts {
			parts = append(parts, element)
		}
	case *ast.StructLit:
		for _, decl := range x.Elts {
			parts = append(parts, decl)
		}
	}
	if len(parts) == 1 {
		if loop, ok := parts[0].(*ast.Comprehension); ok {
			if clause, ok := loop.Clauses[0].(*ast.ForClause); ok {
				source, _ := clause.Source.(*ast.Ident)
				return source != nil && source.Node == ast.Node(value)
			}
		}
	}
	return false
}
