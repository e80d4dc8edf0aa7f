package trace

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

func readOf(view *place) outline.Read { return outline.Read{Node: view.of.identity, Path: view.steps} }

func compareViews(a, b *place) int {
	if order := cmp.Compare(a.of.identity.Addr, b.of.identity.Addr); order != 0 {
		return order
	}
	return cmp.Compare(addr.Addr("").Append(a.steps...), addr.Addr("").Append(b.steps...))
}

func readsOf(views []*place) []outline.Read {
	slices.SortFunc(views, compareViews)
	var all []outline.Read
	for _, view := range slices.Compact(views) {
		all = append(all, readOf(view))
	}
	return all
}

func (w *walker) begin(node *place) {
	w.node = node
	w.files = map[string]bool{}
	w.givens = map[*place]bool{}
}

func (w *walker) visitNode(p *place) {
	if link := w.original(p); link != nil {
		w.checkCopy(p, link)
		return
	}
	if w.addShape(p) && w.Shapes[len(w.Shapes)-1].Open != "" {
		return
	}
	w.begin(p)
	w.allowance = max(w.allowance, budget)
	node := &outline.Node{Identity: p.identity, Pos: w.declaration(p), Path: p.path(), From: w.groupFrom(p)}
	node.Reordered = w.isReordered(p)
	w.noteDeclarations(p)
	w.formula(w.ask(p, presence))
	if p.identity.Type != "" {
		node.Instance = w.instance(p)
	}
	if w.isBroken(p) {
		return
	}
	w.addFields(p, node)
	w.addOrderings(p, node)
	w.finishNode(node)
	for _, k := range w.fields(p, true) {
		if !k.label.IsData() && k.label != nodeMark && k.label != stateLabel && slicing.Families[k.label.Name] == "" {
			w.visit(k, true)
		}
	}
	w.checkHidden(p)
}

// noteDeclarations notes the files that declare a node, or the templates that it is made of.
func (w *walker) noteDeclarations(p *place) {
	items := slices.Clone(p.items)
	for _, r := range w.referred[p] {
		items = append(items, r.item)
	}
	for _, it := range slices.Concat(items, p.atoms) {
		if at := it.slot; at != nil && slicing.Position((*at).Pos()).Line > 0 && w.alive(it.guard, false) {
			w.files[w.program.PathOf((*at).Pos().Filename())] = true
		}
	}
}

// isBroken reports what is wrong with a node as a whole.
func (w *walker) isBroken(p *place) bool {
	var types []string
	for _, it := range p.atoms {
		if m := it.marker; m.isNode() && it.branch == nil && w.isCertain(it.guard, false) {
			types = append(types, cmp.Or(m.Type, m.Kind))
		}
	}
	if slices.Sort(types); len(slices.Compact(types)) > 1 {
		w.problem(p, fault.Position{}, "is declared as both %s and %s", types[0], types[1])
		return true
	}
	v, _ := p.value()
	if !isOwn(v) || !w.isStatic(w.ask(p, itself)) {
		return false
	}
	if w.calls[p] && v.Validate() == nil && !w.isStatic(w.ask(p, wholly)) {
		return false
	}
	w.report(p, v.Err())
	return true
}

// checkCopy refuses a regular field that refers to a node, unless it is a parameter: another name for a provider,
// a field that starts with $, or one that a template declares. None of those may add to the node.
func (w *walker) checkCopy(p *place, link *item) {
	from := link.link.of
	into := p
	at := w.position(p)
	if o := link.origin; o != nil {
		at = slicing.Position(o.pos)
		if o.into != p && o.from.of == nil && o.into.placed {
			into = o.into
			from = o.from
		}
	}
	declared := func(it item) bool { return it.field != nil && it.copies > 0 }
	isParameter := from.identity.Kind == "provider" || into.label.IsMeta() || slices.ContainsFunc(into.items, declared)
	if v, _ := p.value(); isParameter && v.Validate() != nil && w.isStatic(w.ask(from, wholly)) {
		w.report(p, v.Validate())
	} else if !isParameter || w.addsTo(p, link.link.of) {
		w.problem(into, at, "this regular field copies %[1]s, and would declare it a second time; "+
			"to refer to it use a hidden field (_name: %[1]s), and to share settings put them in a definition", from.name())
	}
}

// addsTo reports whether a reference to a node has an attribute that the node does not set.
func (w *walker) addsTo(p, node *place) bool {
	return slices.ContainsFunc(labels(p), func(l label) bool {
		k := w.child(p, l)
		v, _ := k.value()
		isWritten := func(it item) bool { return it.expr() != nil }
		return !l.IsMeta() && v.IsConcrete() && slices.ContainsFunc(k.items, isWritten) && !w.sets(node, l) && !w.isFed(node, l)
	})
}

// instance returns the provider that a node's type was selected from.
func (w *walker) instance(p *place) addr.Addr {
	var sure, possible []*place
	var template *place
	note := func(it item) {
		m := it.marker
		if !m.isNode() || m.instance == nil || m.Type != p.identity.Type || m.Source != p.identity.Source || !w.alive(it.guard, false) {
			return
		}
		switch {
		case m.instance.node != m.instance:
			template = m.instance
		case w.original(m.instance) != nil:
		case it.branch == nil:
			sure = append(sure, m.instance)
		default:
			possible = append(possible, m.instance)
		}
	}
	for _, it := range p.atoms {
		note(it)
	}
	if len(sure)+len(possible) == 0 && template == nil {
		// A builtin gave the node, so any provider that the slice has may be the one.
		for _, other := range w.families {
			for _, node := range append(w.linked(other), other) {
				if node.node == node && node.identity.Source == p.identity.Source && w.original(node) == nil {
					possible = append(possible, node)
				}
			}
		}
	}
	if len(sure) == 0 {
		sure = possible
	}
	slices.SortFunc(sure, func(a, b *place) int { return cmp.Compare(a.identity.Addr, b.identity.Addr) })
	switch sure = slices.Compact(sure); {
	case len(sure) == 1:
		w.checkParameters(p, sure[0])
		return sure[0].identity.Addr
	case len(sure) == 0 && template != nil:
		w.problem(p, w.position(p), "%s is a template; a provider must be a regular field, as in $p: pkg.#Provider", template.name())
	default:
		w.problem(p, w.position(p), "which provider this is cannot be told; select the type from one provider")
	}
	return ""
}

// checkParameters refuses `_p: $p & {region: "x"}`, which would seem to configure a provider, and does not.
func (w *walker) checkParameters(p, provider *place) {
	for _, r := range w.referred[p] {
		parameter := w.families[w.unalias(r.source).parent]
		if parameter != nil && parameter.of == nil && parameter.node == nil && w.addsTo(parameter, provider) {
			w.problem(p, slicing.Position((*r.slot).Pos()), "%s is another name for the provider %s, and cannot add to its "+
				"configuration; declare another provider instead", parameter.name(), provider.identity.Addr)
		}
	}
}

// groupFrom returns the address that a node had, if a group around it has moved.
func (w *walker) groupFrom(p *place) addr.Addr {
	for group := p.parent; group != w.root; group = group.parent {
		around, _ := group.value()
		v := fromLabel.In(around)
		if !v.Exists() {
			v = movedLabel.In(around)
		}
		if !v.Exists() {
			continue
		}
		v, _ = v.Default()
		text, _ := v.String()
		old, err := addr.Parse(text)
		if from := w.child(group, fromLabel); err != nil {
			w.problem(from, w.position(from), "must be the address that the group had before: %v", err)
			return ""
		}
		return p.identity.Addr.Rebase(outline.Address(group.path()), old)
	}
	return ""
}

func (w *walker) addFields(p *place, node *outline.Node) {
	node.Body.Kind = outline.Struct
	node.Meta.Kind = outline.Struct
	whole := w.isClouded(p)
	for _, k := range w.members(p) {
		name := k.label.Name
		isMark := name == "$kind" || name == "$type" || name == "$source"
		isSource := func(it item) bool { return it.expr() != nil }
		switch {
		case k.label == anyLabel, isMark && !slices.ContainsFunc(k.items, isSource):
		case k.label.IsMeta():
			w.addField(&node.Meta, k)
		case !whole && (!w.isFed(p, k.label) || slices.ContainsFunc(k.items, isSource)):
			w.addField(&node.Body, k)
		}
	}
	for _, k := range p.order {
		if w.isRequired(k) && w.isStatic(w.ask(k, exists)) {
			w.problem(k, node.Pos, "is required, and is not set")
		}
	}
	if whole {
		node.Body = w.expression(p, w.ask(p, wholly))
	} else if w.calls[p] {
		node.Body.Check = w.check(p)
	}
}

func (w *walker) addField(into *outline.Value, k *place) {
	if v := w.outline(k); v.Kind != outline.Absent {
		into.Set(k.label.Name, v)
	}
}

// isClouded reports whether an unknown value can add fields to a place whose labels cannot be told.
func (w *walker) isClouded(p *place) bool {
	for _, it := range p.atoms {
		if w.alive(it.guard, false) && (it.link != nil || it.opaque != nil && !w.isStatic(it.opaque.exact)) {
			return true
		}
	}
	return p.kids[anyLabel] != nil && !w.isStatic(w.ask(p.kids[anyLabel], exists))
}

// outline returns the value of a place, with gaps for what reads nodes.
func (w *walker) outline(p *place) outline.Value {
	all := w.ask(p, wholly)
	out := w.expression(p, all)
	if out.Kind == outline.Invalid {
		return out
	}
	if isLoopOverItself(p) {
		out, _ = w.hiding(p)
		return out
	}
	if out.Kind == outline.Expression && len(out.Formula.Reads)+len(out.Formula.Shared) == 0 {
		out = w.exportPlace(p)
		if w.explain(p, &out); out.Kind != outline.Invalid {
			out.Pos = w.position(p)
		}
		return out
	}
	if v, ok := p.value(); ok && isOwn(v) && isNotAllowed(v.Err()) && w.isSurelyRefused(p) {
		out = slicing.Describe(v.Err())
		out.Text += w.hint(p, out.Text)
		return out
	}
	if view := w.sameAs(p); view != nil && out.Kind == outline.Expression {
		out.Kind = outline.Reference
		out.Formula = &outline.Formula{Reads: []outline.Read{readOf(view)}}
	} else if kind := w.container(p); kind != outline.Invalid {
		return w.outlineItems(p, kind)
	}
	return out
}

// sameAs returns the part of a node that a place is nothing but a reference to.
func (w *walker) sameAs(p *place) (view *place) {
	for _, it := range p.atoms {
		switch {
		case !w.alive(it.guard, false) || it.soft && w.isStatic(it.opaque.exact):
		case it.link == nil || view != nil && view != it.link || it.branch != nil || !w.isSettled(it.guard):
			return nil
		default:
			view = it.link
		}
	}
	if view == nil || view.of == w.node || view.label == anyLabel || w.original(view.of) != nil {
		return nil
	}
	return view
}

func (w *walker) isSettled(g *guard) bool {
	for ; g != nil; g = g.outer {
		if !w.isStatic(g.exact) {
			return false
		}
	}
	return true
}

// container returns Struct or List if the labels of a place can be told, and otherwise Invalid.
func (w *walker) container(p *place) outline.Kind {
	if w.isClouded(p) {
		return outline.Invalid
	}
	kind := outline.Invalid
	for _, it := range p.atoms {
		if !w.alive(it.guard, false) || it.opaque != nil || it.branch != nil && w.isSettled(it.guard) && !isContainer(it) {
			continue
		}
		own := outline.List
		if _, isStruct := it.expr().(*ast.StructLit); isStruct {
			own = outline.Struct
		}
		if it.branch != nil && !w.isSettled(it.guard) || !isContainer(it) || it.marker != nil || kind != outline.Invalid && kind != own {
			return outline.Invalid
		}
		kind = own
	}
	isFixed := func(it item) bool { return it.branch == nil && isContainer(it) && w.alive(it.guard, false) }
	if !slices.ContainsFunc(p.atoms, isFixed) && !p.isReal() {
		return outline.Invalid
	}
	// Of two lists under different guards, either may be the one.
	settled := func(it item) bool { return isContainer(it) && w.alive(it.guard, false) && w.isSettled(it.guard) }
	if !slices.ContainsFunc(p.atoms, settled) && (countFunc(p.atoms, isFixed) > 1 || !w.isStatic(w.ask(p, itself)) && w.isStatic(w.ask(p, exists))) {
		return outline.Invalid
	}
	return kind
}

func (w *walker) outlineItems(p *place, kind outline.Kind) outline.Value {
	out := outline.Value{Kind: kind, Pos: w.position(p)}
	if there := w.ask(p, exists); !w.isStatic(there) {
		gate := w.expression(p, there)
		if gate.Kind != outline.Expression {
			return gate
		}
		out.Formula = gate.Formula
	}
	kids := slices.DeleteFunc(w.members(p), func(k *place) bool { return k.label == anyLabel })
	if kind == outline.List {
		slices.SortFunc(kids, func(a, b *place) int { return a.label.Index - b.label.Index })
	}
	for _, k := range kids {
		switch v := w.outline(k); {
		case v.Kind == outline.Absent:
		case kind == outline.List:
			out.Items = append(out.Items, v)
		default:
			out.Set(k.label.Name, v)
		}
	}
	hasHidden := slices.ContainsFunc(p.order, func(k *place) bool { return k.label.Kind == outline.Hidden && len(k.items) > 0 })
	if w.calls[p] || hasHidden || len(p.gates) > 0 || p.fragile || slices.ContainsFunc(p.order, w.isRequired) {
		out.Check = w.check(p)
	} else if v, ok := p.value(); ok && isOwn(v) {
		return slicing.Describe(v.Err())
	}
	return out
}

// check returns what must be known before CUE can judge a struct or list as a whole.
func (w *walker) check(p *place) *outline.Formula {
	formula, isPending := w.formula(w.ask(p, wholly))
	if isPending || len(formula.Reads)+len(formula.Shared) == 0 {
		return nil
	}
	return formula
}

// expression returns the gap for a cell: an Expression, an Unknown that waits for a shape, or a mistake.
func (w *walker) expression(p *place, c *cell) outline.Value {
	out := outline.Value{Kind: outline.Expression}
	formula, isPending := w.formula(c)
	w.gather(c, func(f *fact) {
		if f.kind == mistake && out.Kind != outline.Invalid {
			out = plainly(f.problem.Message)
			out.Pos = f.problem.Position()
		}
	})
	if out.Pos.Line == 0 && (c.dynamic || out.Kind == outline.Invalid) {
		out.Pos = w.position(p)
	}
	if out.Kind == outline.Invalid {
		return out
	}
	if isPending {
		out.Kind = outline.Unknown
	}
	formula.Optional = c.dynamic && !w.isStatic(w.ask(p, exists)) && !w.comesWithParent(p)
	out.Formula = formula
	return out
}

// comesWithParent reports whether a place is there whenever the struct or list around it is.
func (w *walker) comesWithParent(p *place) bool {
	if p.parent == nil || p.parent.node == p.parent {
		return false
	}
	isAlive := func(it item) bool { return isContainer(it) && w.alive(it.guard, false) }
	i := slices.IndexFunc(p.parent.atoms, isAlive)
	return countFunc(p.parent.atoms, isAlive) == 1 && !w.isClouded(p.parent) &&
		slices.ContainsFunc(p.items, func(it item) bool { return !it.optional && it.guard == p.parent.atoms[i].guard })
}

// gather visits the facts of a cell that are no reads.
func (w *walker) gather(c *cell, visit func(*fact)) {
	for _, f := range w.solve(c).own {
		visit(f)
	}
	for _, part := range c.shared {
		for _, f := range w.list(part).others {
			visit(f)
		}
	}
}

// sharedList is a long list of facts, taken apart once.
type sharedList struct {
	// index is that of its reads in Outline.Shared, or -1 if it has none.
	index  int
	nodes  map[*place]bool
	others []*fact
}

func (w *walker) list(part *facts) *sharedList {
	if list := w.lists[part]; list != nil {
		return list
	}
	list := &sharedList{index: -1, nodes: map[*place]bool{}}
	var views []*place
	for _, f := range part.own {
		if f.kind == reads {
			views = append(views, f.view)
			list.nodes[f.view.of] = true
		} else {
			list.others = append(list.others, f)
		}
	}
	if len(views) > 0 {
		list.index = len(w.Shared)
		w.Shared = append(w.Shared, readsOf(views))
	}
	w.lists[part] = list
	return list
}

// formula returns the reads of a cell, and notes its files and givens.
// A node that reads an attribute which it sets itself reads what that attribute does.
func (w *walker) formula(c *cell) (formula *outline.Formula, isPending bool) {
	formula = &outline.Formula{}
	var views []*place
	var digests [][]byte
	cells := []*cell{c}
	note := func(f *fact) {
		switch f.kind {
		case drawsOn:
			w.files[f.file] = true
		case pending:
			isPending = true
		case given:
			w.givens[f.view] = true
		case reads:
			if f.view.of != w.node || len(f.view.steps) == 0 || !w.isWritten(w.node, f.view.path()[0]) {
				views = append(views, f.view)
			} else if own := w.ask(w.at(append(w.node.path(), f.view.path()...)), wholly); !slices.Contains(cells, own) {
				cells = append(cells, own)
			}
		case mistake:
		}
	}
	for i := 0; i < len(cells); i++ {
		w.gather(cells[i], note)
		digests = append(digests, cells[i].digest[:])
		for _, part := range cells[i].shared {
			if list := w.list(part); list.nodes[w.node] {
				part.each(note)
			} else if list.index >= 0 && !slices.Contains(formula.Shared, list.index) {
				formula.Shared = append(formula.Shared, list.index)
			}
		}
	}
	formula.Reads = readsOf(views)
	formula.Digest = string(hash(nil, digests))
	return formula, isPending
}

// addOrderings finds what the $depends_on of a node and of the groups around it name.
func (w *walker) addOrderings(p *place, node *outline.Node) {
	for at := p; at != w.root; at = at.parent {
		for _, l := range []label{orderingLabel, outline.Named("$depends_on")} {
			if k := at.kids[l]; k != nil && slices.ContainsFunc(k.items, func(it item) bool { return it.expr() != nil && !it.optional }) {
				w.checkOrdering(at, k)
				formula, _ := w.formula(w.orderings(k))
				node.After.Reads = append(node.After.Reads, formula.Reads...)
				node.After.Shared = append(node.After.Shared, formula.Shared...)
			}
		}
	}
}

// orderings returns the cell for the nodes that a place names.
func (w *walker) orderings(p *place) *cell {
	if p.cells[ordering] != nil {
		return p.cells[ordering]
	}
	p.cells[ordering] = w.newCell(func(c *cell) {
		if p.of != nil {
			w.use(c, "", w.ask(p, exists))
			if node := w.linked(w.enter(p.of))[0]; w.isStatic(w.ask(node, presence)) {
				w.emit(c, fact{kind: reads, view: w.enter(node)})
			}
			return
		}
		// A group's cell serves all who name it.
		if it := p.items; len(it) == 1 && it[0].expr() != nil && it[0].guard == nil {
			if group := w.resolve(it[0].scope, it[0].expr()); group != nil {
				w.use(c, "", w.orderings(w.enter(w.unalias(group))))
				return
			}
		}
		w.use(c, "", w.ask(p, itself))
		w.open(p)
		for _, it := range p.atoms {
			if it.link != nil && w.alive(it.guard, false) {
				w.use(c, "", w.orderings(it.link))
				return
			}
		}
		for _, k := range w.members(p) {
			if !k.label.IsMeta() && p.ghosts <= mostGhosts {
				w.use(c, "", w.orderings(w.enter(k)))
			}
		}
	})
	return p.cells[ordering]
}

// checkOrdering refuses an element of a $depends_on that names no node.
func (w *walker) checkOrdering(owner, p *place) {
	refuse := func(at *place, format string, args ...any) {
		w.problem(owner, w.position(at), "$depends_on "+format, args...)
	}
	w.open(p)
	for _, k := range w.members(p) {
		named := w.solve(w.orderings(k))
		if named.dynamic || named.decided || !slices.ContainsFunc(k.items, func(it item) bool { return w.alive(it.guard, false) }) {
			continue
		}
		w.open(k)
		isGroup := slices.ContainsFunc(k.atoms, isContainer) && !slices.ContainsFunc(k.atoms, func(it item) bool { return it.marker != nil })
		if w.leadsNowhere(k) {
			refuse(k, "names a field that is not there%s", w.hint(k, "undefined field "+w.unalias(w.referred[k][0].source).label.Name))
		} else if !isGroup {
			refuse(k, "has an element that is not a resource or a group of resources; write a reference, without quotes")
		}
	}
	isList := func(it item) bool { return it.expr() == nil || isContainer(it) || it.branch != nil }
	if !slices.ContainsFunc(p.atoms, isList) {
		refuse(p, "must be a list of references to resources, such as [a, b]")
	}
}

func (w *walker) finishNode(node *outline.Node) {
	node.Files = slices.Sorted(maps.Keys(w.files))
	node.Given = readsOf(slices.Collect(maps.Keys(w.givens)))
	text := appendText(nil, string(node.Addr), node.Kind, node.Source, node.Type, string(node.Instance))
	sum := sha256.Sum256(appendMeaning(appendMeaning(text, &node.Body), &node.Meta))
	node.Fingerprint = hex.EncodeToString(sum[:16])
	w.Nodes = append(w.Nodes, node)
}

func appendText(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// appendMeaning appends what a value is, and not where it is written.
func appendMeaning(b []byte, v *outline.Value) []byte {
	b = binary.AppendUvarint(appendText(append(b, byte(v.Kind)), v.Text), uint64(len(v.Items)))
	for _, formula := range []*outline.Formula{v.Formula, v.Check} {
		if formula != nil {
			b = appendText(b, formula.Digest)
		}
	}
	if v.Kind == outline.Reference {
		read := v.Formula.Reads[0]
		b = appendText(b, read.Name(), read.Node.Kind, read.Node.Source, read.Node.Type)
	}
	order := make([]int, len(v.Items))
	for i := range order {
		order[i] = i
	}
	if len(v.Keys) > 0 {
		// The order of a struct's fields does not reach a provider.
		slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.Keys[a], v.Keys[b]) })
	}
	for _, i := range order {
		if len(v.Keys) > 0 {
			b = appendText(b, v.Keys[i])
		}
		b = appendMeaning(b, &v.Items[i])
	}
	return b
}
