package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/token"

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
	// Outcomes has one for each site, in the order in which they were added.
	Outcomes []Outcome
	// Shared holds the lists of reads that the formulas refer to: those given to Run.Outline, and then its own.
	Shared [][]outline.Read
	// Mixed says that the sites bear on each other, as when a mistake lies in no one of them.
	// The outcomes then hold only if there is one site.
	Mixed bool
}

// Outline finds the nodes and the mistakes of the sites.
func (r *Run) Outline(shared [][]outline.Read) (found Outline) {
	err := r.settle(func(t *tracer) {
		found = Outline{Outcomes: make([]Outcome, len(r.sites)), Shared: shared}
		w := &walker{tracer: t, Outline: &found, lists: map[*facts]*sharedList{}}
		for i, site := range r.sites {
			w.Outcome = &found.Outcomes[i]
			w.visitSite(site)
		}
	})
	if err == nil {
		return found
	}
	problems := slicing.Diagnostics(err)
	if _, isOwn := errors.AsType[ownFailure](err); isOwn {
		site := r.sites[0]
		problems = []fault.Diagnostic{lang.Diagnose(r.program.Position(site), "", "%s: %s", outline.Spell(site), err)}
	}
	return Outline{Outcomes: []Outcome{{Problems: problems}}, Mixed: true}
}

// walker finds nodes and mistakes.
type walker struct {
	*tracer
	*Outline
	*Outcome
	// lists holds the long lists of facts.
	lists map[*facts]*sharedList
	// files and givens gather those of the node being outlined.
	files  map[string]bool
	givens map[*place]bool
	node   *place
}

func (w *walker) visitSite(site slicing.Path) {
	w.allowance = max(w.allowance, budget)
	p := w.at(w.root, site)
	w.visit(p, true)
	for outer := range p.parent.outward() {
		w.Ordered = w.Ordered || outer.kids[orderingLabel] != nil && p.placed && w.mayDeclare(p)
		if outer.ownError() != nil {
			w.Mixed = true
			w.checkAround(p, outer)
		}
	}
	w.Shapes = widest(w.Shapes)
}

// checkAround reports the error of a plain struct around a site, such as a guard in it that does not evaluate.
// Unless the site may hold nodes, the root may be incomplete, and an error that values may cure is left to its readers.
func (w *walker) checkAround(site, outer *place) {
	if len(w.Problems) > 0 {
		return
	}
	v, _ := outer.value()
	mayWait := outer.mayFailForNow() && !w.isStatic(w.ask(outer, wholly))
	isWrong := v.Validate() != nil || outer.placed && outer != w.root
	if isWrong && !mayWait || w.solve(w.ask(site, roughly)).marked {
		w.report(outer, outer.ownError())
	}
}

func (w *walker) visitSettings(p *place) {
	if p.isReal() || !w.isStatic(w.ask(p, exists)) {
		w.begin(nil)
		w.Settings = new(w.outline(p))
	}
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
			if it.optional != optional || !it.isSource() || !w.alive(it.guard, true) {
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
	case p.isOutsideNodes() && p.label == kindLabel && real:
		w.problem(p, fault.Position{},
			"cannot be written by hand; unify the struct with a type, as in $random.#Resource.random_pet")
		return
	case p.parent == w.root && p.label == settingsLabel:
		w.visitSettings(p)
		return
	case p.isNode():
		w.visitNode(p)
		return
	case !p.placed && real && v.Err() == nil && w.namesGroup(p):
		return // The group is searched where it is declared.
	}
	rough := w.solve(w.ask(p, roughly))
	// Plain data is looked into only if CUE finds fault with it.
	searched := p.placed && (rough.marked || rough.dynamic || real && kindLabel.In(v).Exists()) || live && rough.dynamic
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
	for _, k := range w.fields(p, func(label) bool { return true }, searched) {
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

// fields returns those that CUE has at an open place and, if asked, those that an unknown value may yet add.
func (w *walker) fields(p *place, wanted func(label) bool, ghosts bool) []*place {
	isSource := func(it item) bool { return it.isSource() || it.from != nil && !it.optional }
	return w.listKids(p, wanted, func(k *place) bool {
		if !ghosts || p.ghosts > mostGhosts || k.label.Kind == outline.Definition ||
			!slices.ContainsFunc(k.items, isSource) {
			return false
		}
		there := w.solve(w.ask(k, exists))
		return there.readsNodes() || w.isRequired(k)
	})
}

// isRequired reports whether a place is declared as `name!: …`, and is not set.
func (w *walker) isRequired(p *place) bool {
	return p.placed && !p.isReal() && p.parent.isReal() && slices.ContainsFunc(p.items, func(it item) bool {
		return it.field != nil && it.field.Constraint == token.NOT && it.branch == nil &&
			w.alive(it.guard.outer, false)
	})
}

// holdsMarker reports whether a node's type may be unified at or beneath a place.
func (t *tracer) holdsMarker(p *place) bool {
	if p.isNode() {
		return true
	}
	if p.ghosts > mostGhosts || !t.solve(t.ask(p, roughly)).marked {
		return false
	}
	t.open(p)
	return slices.ContainsFunc(p.atoms, t.mayBeNode) || slices.ContainsFunc(p.order, func(k *place) bool {
		return k.label.IsData() && slices.ContainsFunc(k.items, item.declares) && t.holdsMarker(k)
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
	if m.Type != "" && w.program.Attributes(m.Identity) == nil && p.atoms[i].branch == nil {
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
	mayHold := p.isOutsideNodes() && w.holdsMarker(p)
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
	if p.calls || p.mayFailForNow() {
		deciding = wholly
	}
	if !w.isStatic(w.ask(p, deciding)) && (!mayHold || !isHard && w.hasOpenShape(p)) {
		return // It is judged once its inputs are known.
	}
	if isHard || mayHold || p.isOutsideNodes() && w.leadsNowhere(p) {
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
	if it.isSource() {
		return !t.isCertain(it.guard, false) && t.isAlive(it)
	}
	return it.optional && (it.link != nil || it.opaque != nil && !t.isStatic(it.opaque.exact))
}

func (w *walker) hasOpenShape(p *place) bool {
	a := outline.Address(p.path())
	return slices.ContainsFunc(w.Shapes, func(s outline.Shape) bool { return s.Open != "" && s.Under.Overlaps(a) })
}

// leadsNowhere reports whether a place refers to a field that nothing declares, as in w: templates.wbe.
func (w *walker) leadsNowhere(p *place) bool {
	return slices.ContainsFunc(p.referred, func(r reference) bool {
		source := r.source.unalias()
		missing := source.isAbsent() && len(source.items) == 0 || w.families[source.parent] != nil
		return r.branch == nil && source.of == nil && w.isAlive(r.item) && missing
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
					"%s does not reach the template, since a hidden field belongs to the package "+
						"that it is written in; declare the parameter as #%s in the template, and set that",
					own.name(), name))
			}
		}
	}
}
