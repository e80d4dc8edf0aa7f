package trace

import (
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// rewrite changes the syntax for as long as CUE compiles it.
type rewrite func() (undo func())

// rewrites is how a build differs from the user's text. Each entry is there because a trace demanded it.
type rewrites struct {
	// mutes keep what is not known from spoiling what is. None changes a value whose inputs are known.
	mutes []rewrite
	// probes make a test true of what is there but not known. They hold for the tracer's own questions too.
	probes []rewrite
	// overrides make readers see the record of a node whose source is in the slice.
	overrides []rewrite
	muted     map[any]bool
	// unsure holds the loops and labels that read nodes.
	unsure    map[any]bool
	inLibrary bool
	// fed holds the fields to add to each node, as text.
	fed map[addr.Addr]map[string]string
}

func newRewrites() rewrites {
	return rewrites{muted: map[any]bool{}, unsure: map[any]bool{}, fed: map[addr.Addr]map[string]string{}}
}

func apply(all []rewrite) (undo func()) {
	undos := make([]func(), len(all))
	for i, one := range all {
		undos[i] = one()
	}
	return func() {
		for _, step := range slices.Backward(undos) {
			step()
		}
	}
}

func (r *rewrites) applyAll() (undo func()) {
	return apply(slices.Concat(r.overrides, r.probes, r.mutes))
}

// demands gathers, during a trace, what may call for another build.
type demands struct {
	gates      []gate
	watched    []watched
	fragile    []*place
	moves      []move
	promises   []promise
	selections []selection
	arguments  []argument
	// viewed holds the views of attributes, and wholeNodes the nodes that are read as one value.
	viewed     []*place
	wholeNodes map[*place]bool
	// changed says that the build is out of date.
	changed bool
}

// gate is a clause or a label. CUE withholds the whole struct while one is undecided.
type gate struct {
	*guard
	syntax ast.Node
	mute   rewrite
}

// watched is an expression that is incomplete, or worse, while it reads something unknown.
type watched struct {
	place *place
	item  item
	cell  func() *cell
}

type move struct {
	place *place
	field *ast.Field
}

// promise is `x != _|_`, where x is a computed attribute, or `x != null`, where x is a struct or list.
type promise struct {
	test   *ast.BinaryExpr
	tested *ast.Expr
	view   *place
}

type selection struct {
	expr  ast.Expr
	base  *place
	label label
}

type argument struct {
	slot  *ast.Expr
	place *place
}

func (t *tracer) rewriteOnce(into *[]rewrite, key any, pos token.Pos, how rewrite) {
	if !t.muted[key] {
		t.muted[key] = true
		t.changed = true
		t.inLibrary = t.inLibrary || !t.program.InRoot(pos)
		*into = append(*into, how)
	}
}

// meetDemands notes what the next build needs, and reports whether there is anything.
func (t *tracer) meetDemands() bool {
	// Answering opens places, which adds to the lists.
	for gates, values, fragile := 0, 0, 0; gates+values+fragile < len(t.gates)+len(t.watched)+len(t.fragile); {
		for ; fragile < len(t.fragile); fragile++ {
			t.solve(t.ask(t.fragile[fragile], wholly))
		}
		for ; gates < len(t.gates); gates++ {
			t.checkGate(t.gates[gates])
		}
		for ; values < len(t.watched); values++ {
			t.checkValue(t.watched[values])
		}
	}
	for _, m := range t.moves {
		t.checkMove(m)
	}
	for i := 0; i < len(t.promises); i++ { //nolint:intrange // The list can grow during the loop.
		t.keepPromise(t.promises[i])
	}
	if len(t.Known) > 0 {
		t.feed()
	}
	t.endRecursions()
	return t.changed
}

func (t *tracer) checkGate(g gate) {
	if t.isStatic(g.rough) || !t.isPossible(g.outer) {
		return
	}
	answer := t.solve(g.exact)
	if _, isGuard := g.syntax.(*ast.IfClause); !isGuard && (answer.dynamic || answer.decided) && !t.unsure[g.syntax] {
		t.unsure[g.syntax] = true
		t.changed = true
	}
	if g.mute != nil && !t.isAnswered(answer) {
		t.rewriteOnce(&t.mutes, g.syntax, g.syntax.Pos(), g.mute)
	}
}

// isAnswered reports whether CUE has all that a cell reads: it is known, or a constant in the slice.
func (t *tracer) isAnswered(c *cell) bool {
	return t.solve(c).readsOnly(func(view *place) bool { return t.isKnown(view) || t.isSetToConstant(view) })
}

func (t *tracer) isSetToConstant(view *place) bool {
	if _, stubbed := t.Stubs[view.of.identity.Addr]; stubbed || len(view.steps) == 0 || view.label == anyLabel {
		return false
	}
	p := t.at(append(view.of.path(), view.path()...))
	v, ok := p.value()
	isScalar := ok && v.Kind()&(cue.StringKind|cue.NumberKind|cue.BoolKind) != 0
	return isScalar && !t.isFed(view.of, view.path()[0]) && t.isStatic(t.ask(p, wholly))
}

// checkValue mutes an unknown value where it would do harm: CUE drops a disjunction's branch that holds
// an incomplete value, and selects nothing from a struct that holds an error or embeds something incomplete.
func (t *tracer) checkValue(w watched) {
	p := w.place
	if w.item.slot == nil || t.muted[w.item.slot] || t.isInRecursiveCall(p) {
		return
	}
	if source := t.resolved[site{w.item.scope, *w.item.slot}]; source != nil && t.isInRecursiveCall(source) {
		return
	}
	isEmbedded := slices.ContainsFunc(p.atoms, isContainer) && len(p.atoms) > 1
	harmful := isEmbedded
	if w.item.branch == nil || !p.fragile {
		for outer := p.parent; outer != nil && !harmful; outer = outer.parent {
			harmful = outer.fragile || outer.calls
		}
	}
	if !harmful && p.parent != nil && p.parent.node != p.parent && len(p.parent.atoms) > 1 &&
		countFunc(p.items, func(it item) bool { return t.alive(it.guard, false) }) == 1 {
		// CUE does not refuse a field that a closed struct has no room for while its value is incomplete.
		around, ok := p.parent.value()
		harmful = ok && !around.Allows(cue.Str("\x00"))
	}
	if !harmful {
		v, ok := p.value()
		harmful = ok && v.Err() != nil && v.Validate() != nil
	}
	if harmful && !t.isAnswered(w.cell()) {
		slot := w.item.slot
		t.rewriteOnce(&t.mutes, slot, (*slot).Pos(), func() func() {
			tested := *slot
			if bound, ok := tested.(*ast.UnaryExpr); ok {
				tested = bound.X // CUE does not compile (>n) != _|_.
			}
			return set(slot, first(slicing.When(succeeds(tested), *slot), ast.NewIdent("_")))
		})
	}
}

func first(elements ...ast.Expr) ast.Expr {
	return &ast.IndexExpr{X: &ast.ListLit{Elts: elements}, Index: ast.NewLit(token.INT, "0")}
}

func succeeds(x ast.Expr) ast.Expr {
	return &ast.BinaryExpr{X: &ast.ParenExpr{X: x}, Op: token.NEQ, Y: &ast.BottomLit{}}
}

func fails(x ast.Expr) ast.Expr {
	return &ast.BinaryExpr{X: &ast.ParenExpr{X: x}, Op: token.EQL, Y: &ast.BottomLit{}}
}

// choose returns [if test != _|_ {then}, if test == _|_ {otherwise}][0].
func choose(test, then, otherwise ast.Expr) ast.Expr {
	return first(slicing.When(succeeds(test), then), slicing.When(fails(test), otherwise))
}

func asCondition(x ast.Expr) ast.Expr {
	return &ast.BinaryExpr{X: &ast.ParenExpr{X: x}, Op: token.LAND, Y: ast.NewBool(true)}
}

func length(x ast.Expr) ast.Expr { return ast.NewCall(ast.NewIdent("__len"), x) }

// muteClause puts `if (COND && true) != _|_` before a guard, and `if len(SOURCE) != _|_` before a loop.
func muteClause(x *ast.Comprehension, clause ast.Clause) rewrite {
	return func() func() {
		var test ast.Expr
		switch c := clause.(type) {
		case *ast.IfClause:
			test = asCondition(c.Condition)
		case *ast.ForClause:
			test = length(c.Source)
		}
		var guard ast.Clause = &ast.IfClause{Condition: succeeds(test)}
		return set(&x.Clauses, slices.Insert(slices.Clone(x.Clauses), slices.Index(x.Clauses, clause), guard))
	}
}

// muteLabel puts a field with a computed label under `if LABEL != _|_`.
// One with an alias must stay where its readers find it, so it gets a label that nothing else has instead.
func muteLabel(slot *ast.Decl, field *ast.Field) rewrite {
	key := outline.LabelOf(field)
	return func() func() {
		if alias, ok := field.Label.(*ast.Alias); ok {
			either := first(slicing.When(succeeds(key), key), ast.NewString("\x00"))
			return set[ast.Expr](&alias.Expr, &ast.ParenExpr{X: either})
		}
		return set[ast.Decl](slot, &ast.Comprehension{
			Clauses: []ast.Clause{&ast.IfClause{Condition: succeeds(key)}},
			Value:   &ast.StructLit{Elts: []ast.Decl{*slot}},
		})
	}
}

// mutePattern adds a branch that matches no field, which is what CUE is left with while the pattern is incomplete.
func mutePattern(slot *ast.Expr) rewrite {
	return func() func() {
		return set[ast.Expr](slot, &ast.BinaryExpr{X: &ast.ParenExpr{X: *slot}, Op: token.OR, Y: ast.NewString("\x00")})
	}
}

// verify keeps a mute from hiding a mistake. A template's clause is muted in every instance,
// so one in which it reads nothing unknown is tried by itself.
func (t *tracer) verify(c *condition, clause ast.Node, it item, test ast.Expr) {
	if !t.muted[clause] && (len(t.Known) == 0 || len(t.targets) > 0) {
		return
	}
	inner := c.exact
	c.exact = t.newCell(func(outer *cell) {
		t.use(outer, "", inner)
		if !t.isStatic(inner) || !t.muted[clause] && !inner.decided || !t.alive(it.guard, false) {
			return
		}
		if v, ok := t.evaluate(it.scope, test); ok && v.Err() != nil {
			t.blame(outer, clause.Pos(), "this guard or loop does not evaluate: %s", slicing.Describe(v.Err()).Text)
		}
	})
}

var (
	fromLabel   = outline.Named("$from")
	importLabel = outline.Named("$import")
	// movedLabel is what a $from becomes where a closed struct does not allow it.
	movedLabel = outline.Identifier("#$from", "")
	stateLabel = outline.Identifier("#$state", "")
)

func (t *tracer) checkMove(m move) {
	v, ok := m.place.value()
	if ok && m.place.placed && m.place.node == nil && v.Err() != nil && isNotAllowed(v.Err()) {
		t.rewriteOnce(&t.mutes, m.field, m.field.Pos(), func() func() {
			return set[ast.Label](&m.field.Label, &ast.Ident{NamePos: m.field.Pos(), Name: movedLabel.Name})
		})
	}
}

// keepPromise makes `x != _|_` true of an attribute that will have a value. To CUE it is false until then.
func (t *tracer) keepPromise(p promise) {
	if p.view.of == nil {
		t.keepNotNull(p)
		return
	}
	const mark = "#$promised"
	if t.isKnown(p.view) {
		return
	}
	t.feedField(p.view.of.identity.Addr, literal.String.Quote(p.view.label.Name), "{"+mark+": true, _}")
	t.rewriteOnce(&t.probes, p.test, p.test.Pos(), func() func() {
		marked := ast.NewSel(*p.tested, mark)
		if p.test.Op == token.NEQ {
			return set(p.test, ast.BinaryExpr{X: succeeds(marked), Op: token.LOR, Y: new(*p.test)})
		}
		return set(p.test, ast.BinaryExpr{X: fails(marked), Op: token.LAND, Y: new(*p.test)})
	})
}

// keepNotNull makes `x != null` true of a struct or list with unknown parts. CUE compares only what is concrete.
func (t *tracer) keepNotNull(p promise) {
	if t.isAnswered(t.ask(p.view, wholly)) {
		return
	}
	t.rewriteOnce(&t.probes, p.test, p.test.Pos(), func() func() {
		return set(p.tested, choose(length(*p.tested), ast.NewBool(true), *p.tested))
	})
}
