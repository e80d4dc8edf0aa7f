package trace

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

func (r *rewrites) applyMutes() (undo func()) { return apply(r.mutes) }
func (r *rewrites) applyAll() (undo func())   { return apply(slices.Concat(r.overrides, r.mutes)) }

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
	for i := 0; i < len(t.promises); i++ {
		t.keepPromise(t.promises[i])
	}
	if len(t.Known) > 0 {
		t.feed()
	}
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
	if !t.solve(c).dynamic {
		return true
	}
	answered := true
	for _, part := range append([]*facts{&c.facts}, c.shared...) {
		answered = answered && !slices.ContainsFunc(part.own, func(f *fact) bool {
			return f.kind == pending || f.kind == reads && !t.isKnown(f.view) && !t.isSetToConstant(f.view)
		})
	}
	return answered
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
	if w.item.slot == nil || t.muted[w.item.slot] {
		return
	}
	isEmbedded := slices.ContainsFunc(p.atoms, isContainer) && len(p.atoms) > 1
	harmful := isEmbedded
	if w.item.branch == nil || !p.fragile {
		for outer := p.parent; outer != nil && !harmful; outer = outer.parent {
			harmful = outer.fragile || t.calls[outer]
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
			return set(slot, first(slicing.When(succeeds(*slot), *slot), ast.NewIdent("_")))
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
func muteLabel(slot *ast.Decl, key ast.Expr) rewrite {
	return func() func() {
		return set[ast.Decl](slot, &ast.Comprehension{
			Clauses: []ast.Clause{&ast.IfClause{Condition: succeeds(key)}},
			Value:   &ast.StructLit{Elts: []ast.Decl{*slot}},
		})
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
	t.rewriteOnce(&t.mutes, p.test, p.test.Pos(), func() func() {
		x := *p.tested
		return set(p.tested, first(
			slicing.When(succeeds(ast.NewSel(x, mark)), ast.NewBool(true)), slicing.When(fails(ast.NewSel(x, mark)), x)))
	})
}

// keepNotNull makes `x != null` true of a struct or list with unknown parts. CUE compares only what is concrete.
func (t *tracer) keepNotNull(p promise) {
	if t.isAnswered(t.ask(p.view, wholly)) {
		return
	}
	t.rewriteOnce(&t.mutes, p.test, p.test.Pos(), func() func() {
		x := *p.tested
		return set(p.tested, first(slicing.When(succeeds(length(x)), ast.NewBool(true)), slicing.When(fails(length(x)), x)))
	})
}

func (t *tracer) isFed(node *place, l label) bool {
	return t.fed[node.identity.Addr][literal.String.Quote(l.Name)] != ""
}

func (r *rewrites) setField(a addr.Addr, name, text string) (isNew bool) {
	if r.fed[a] == nil {
		r.fed[a] = map[string]string{}
	}
	isNew = r.fed[a][name] == ""
	if isNew {
		r.fed[a][name] = text
	}
	return isNew
}

func (t *tracer) feedField(a addr.Addr, name, text string) {
	if t.setField(a, name, text) {
		t.changed = true
	}
}

// feedUnwritten gives the nodes that are no stubs what their source cannot set, before any trace asks for it.
func (r *Run) feedUnwritten() {
	for a, input := range r.Known {
		if _, stubbed := r.Stubs[a]; stubbed || r.targets[a] {
			continue
		}
		for i, name := range input.Value.Keys {
			if item := &input.Value.Items[i]; item.Kind <= outline.Struct && !slices.Contains(input.Written, name) {
				r.setField(a, literal.String.Quote(name), string(item.AppendCUE(nil)))
			}
		}
	}
}

// needsRecord reports whether a node's values are known, and yet not in the slice.
func (t *tracer) needsRecord(node *place) bool {
	_, known := t.Known[node.identity.Addr]
	_, stubbed := t.Stubs[node.identity.Addr]
	return known && !stubbed && !t.targets[node.identity.Addr]
}

// feed hands CUE the known values that were read. One that the source does not set is unified with the node.
// One that it sets may differ from the record, as under ignore_changes, so the reader is sent to the record.
func (t *tracer) feed() {
	for node := range t.wholeNodes {
		if input, ok := t.Known[node.identity.Addr]; ok && input.Value.Kind == outline.Struct {
			t.feedRecord(node)
			for _, name := range input.Value.Keys {
				t.child(t.enter(node), outline.Named(name))
			}
		}
	}
	for i := 0; i < len(t.viewed); i++ {
		view := t.viewed[i]
		if value := t.known(view); t.needsRecord(view.of) && value.Kind <= outline.Struct && !t.isWritten(view.of, view.label) {
			t.feedField(view.of.identity.Addr, literal.String.Quote(view.label.Name), string(value.AppendCUE(nil)))
		}
	}
	for i := 0; i < len(t.selections); i++ {
		s := t.selections[i]
		for _, node := range t.linked(s.base) {
			if t.needsRecord(node) && t.differs(node, s.label) {
				t.feedRecord(node)
				t.rewriteOnce(&t.overrides, s.expr, s.expr.Pos(), overrideSelection(s))
			}
		}
	}
	for _, a := range t.arguments {
		if slices.ContainsFunc(t.linked(a.place), func(node *place) bool { return t.wholeNodes[node] && t.needsRecord(node) }) {
			t.rewriteOnce(&t.overrides, argument{slot: a.slot}, (*a.slot).Pos(), func() func() { return set(a.slot, recordOr(*a.slot)) })
		}
	}
}

// linked returns the nodes that a place stands for.
func (t *tracer) linked(p *place) (nodes []*place) {
	for _, it := range p.atoms {
		if it.link != nil && isContainer(it) {
			node := it.link.of
			if original := t.original(node); original != nil {
				node = original.link.of
			}
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// differs reports whether the source sets an attribute, and CUE would not find its known value there.
func (t *tracer) differs(node *place, l label) bool {
	input := t.Known[node.identity.Addr]
	known, ok := input.Value.Field(l.Name)
	if !ok || known.Kind > outline.Struct || !t.isWritten(node, l) {
		return false
	}
	k := t.child(node, l)
	if !t.isStatic(t.ask(k, wholly)) {
		return true
	}
	written := t.exportPlace(k)
	recorded := outline.Respell(*known, &written)
	return !bytes.Equal(recorded.AppendCUE(nil), written.AppendCUE(nil))
}

func (t *tracer) feedRecord(node *place) {
	record := t.Known[node.identity.Addr].Value
	t.feedField(node.identity.Addr, stateLabel.Name, string(record.AppendOpen(nil)))
}

func recordOf(x ast.Expr) ast.Expr {
	return &ast.SelectorExpr{X: x, Sel: ast.NewIdent(stateLabel.Name)}
}

func recordOr(x ast.Expr) ast.Expr {
	return first(slicing.When(succeeds(recordOf(x)), recordOf(x)), slicing.When(fails(recordOf(x)), x))
}

// overrideSelection makes x.a select from the record of x where that has an a, and from x as before elsewhere.
func overrideSelection(s selection) rewrite {
	return func() func() {
		x, isSelector := s.expr.(*ast.SelectorExpr)
		if !isSelector {
			index := s.expr.(*ast.IndexExpr)
			return set(&index.X, recordOr(index.X))
		}
		holding := func(from ast.Expr) ast.Expr {
			value := &ast.SelectorExpr{X: from, Sel: x.Sel}
			return &ast.StructLit{Elts: []ast.Decl{&ast.Field{Label: ast.NewString(s.label.Name), Value: value}}}
		}
		recorded := &ast.SelectorExpr{X: recordOf(x.X), Sel: x.Sel}
		return set(&x.X, first(
			slicing.When(succeeds(recorded), holding(recordOf(x.X))), slicing.When(fails(recorded), holding(x.X))))
	}
}

// Stub returns what stands in a slice for a node: its type, and its attributes as far as they are known.
func (r *Run) Stub(node outline.Input) ast.Expr {
	r.Stubs[node.Addr] = node
	text := []byte("x: {" + slicing.Marks(node.Identity))
	if node.Whole {
		text = []byte("x: {" + slicing.NodeMark + ": true, ")
	}
	for i, name := range node.Value.Keys {
		if item := &node.Value.Items[i]; item.Kind <= outline.Struct {
			text = append(item.AppendCUE(append(literal.String.Append(text, name), ':')), ',')
		}
	}
	return slicing.MustParse(string(text) + "...}").Decls[0].(*ast.Field).Value
}

// feeding is the tree of the paths that lead to fed nodes.
type feeding struct {
	fields   map[string]*feeding
	elements map[int]*feeding
	text     string
}

// overlay returns a file of patterns that adds the fed fields. A pattern declares no field, so it changes no order.
func (r *rewrites) overlay() []*ast.File {
	if len(r.fed) == 0 {
		return nil
	}
	root := &feeding{}
	for a, fields := range r.fed {
		at := root
		for _, step := range a.Steps() {
			at = at.step(step)
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			at.text += name + ": " + fields[name] + "\n"
		}
	}
	var tables []string
	text := root.write(&tables)
	return []*ast.File{slicing.MustParse("package estate\n" + text + "\n" + strings.Join(tables, "\n"))}
}

func (f *feeding) step(step addr.Step) *feeding {
	if f.fields == nil {
		f.fields = map[string]*feeding{}
		f.elements = map[int]*feeding{}
	}
	if step.IsIndex {
		if f.elements[step.Index] == nil {
			f.elements[step.Index] = &feeding{}
		}
		return f.elements[step.Index]
	}
	if f.fields[step.Label] == nil {
		f.fields[step.Label] = &feeding{}
	}
	return f.fields[step.Label]
}

// write returns the declarations of a struct. A wide one gets one pattern and a table, since
// CUE matches every pattern against every field.
func (f *feeding) write(tables *[]string) string {
	const narrow = 8
	if len(f.elements) > 0 {
		elements := slices.Repeat([]string{"_"}, slices.Max(slices.Collect(maps.Keys(f.elements)))+1)
		for i, element := range f.elements {
			elements[i] = "{" + element.write(tables) + "}"
		}
		return "[" + strings.Join(elements, ", ") + ", ...]"
	}
	var text strings.Builder
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f.fields)) {
		key := literal.String.Quote(name)
		if len(f.fields) <= narrow {
			key = "[" + key + "]"
		}
		text.WriteString(key + ": {" + f.fields[name].write(tables) + "}\n")
		names = append(names, regexp.QuoteMeta(name))
	}
	if len(f.fields) <= narrow {
		return f.text + text.String()
	}
	table := "table$" + strconv.Itoa(len(*tables))
	*tables = append(*tables, "let "+table+" = {"+text.String()+"}")
	return "[key$= =~" + literal.String.Quote("^(?:"+strings.Join(names, "|")+")$") + "]: " + table + "[key$]\n"
}
