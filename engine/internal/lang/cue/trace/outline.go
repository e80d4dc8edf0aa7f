package trace

import (
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// isClouded reports whether an unknown value can add fields to a place whose labels cannot be told.
func (w *walker) isClouded(p *place) bool {
	for _, it := range p.atoms {
		if w.isAlive(it) && (it.link != nil || it.opaque != nil && !w.isStatic(it.opaque.exact)) {
			return true
		}
	}
	return p.kids[anyLabel] != nil && !w.isStatic(w.ask(p.kids[anyLabel], exists))
}

// outline returns the value of a place, with gaps for what reads nodes.
func (w *walker) outline(p *place) outline.Value {
	only := p.sole()
	if literal, ok := only.expr().(*ast.BasicLit); ok && only.guard == nil && p.isScalar() && w.fileOf(literal) != "" {
		// Most attributes are such, and have nothing to trace.
		out := export(p.found, true)
		out.Pos = slicing.Position(literal.Pos())
		w.files[w.fileOf(literal)] = true
		return out
	}
	out := w.outlineExactly(p)
	// CUE can need more than a value is made of: a hidden field beside a scalar, or all of a struct under !=null.
	isEarly := false
	out.Walk(func(part *outline.Value) {
		isEarly = isEarly || part.Kind == outline.Invalid && w.lacksRead(p, part.Text)
	})
	if isEarly {
		return w.expression(p, w.ask(p, roughly))
	}
	return out
}

// lacksRead reports whether CUE misses an attribute that a place mentions, and that a node is yet to give.
func (w *walker) lacksRead(p *place, message string) bool {
	return slices.ContainsFunc(w.solve(w.ask(p, roughly)).views(), func(view *place) bool {
		return len(view.steps) > 0 && !w.lacks(view) &&
			strings.HasSuffix(message, "undefined field: "+view.steps[0].Label)
	})
}

// outlineExactly says as much of a place as can be said now. It tries, in turn:
//
//	"a" + "b"          CUE's value, if the place reads nothing
//	p.id               a Reference, which is filled in without CUE
//	{a: 1, b: p.id}    a Struct or List, whose items are outlined one by one
//	"\(p.id)"          an Expression, which CUE evaluates once all that it reads is known
func (w *walker) outlineExactly(p *place) outline.Value {
	all := w.ask(p, wholly)
	out := w.expression(p, all)
	if out.Kind == outline.Invalid {
		return out
	}
	if p.isAbsent() && w.isStatic(w.ask(p, exists)) {
		return outline.Value{Kind: outline.Absent}
	}
	if out.Kind == outline.Expression && out.Formula.IsEmpty() {
		out = exportPlace(p)
		w.explain(p, &out)
		if out.Kind != outline.Invalid {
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
	} else {
		out.Formula.Numbers = w.numbers(p)
	}
	return out
}

// numbers returns the literals that a place chooses among, if it is nothing but a choice among numbers,
// as in [if p.on {1e2}, 0.5][0]. They tell how to spell the number that a provider gives back.
func (w *walker) numbers(p *place) (texts []string) {
	for _, it := range p.atoms {
		if it.soft || isType(it.expr()) || !w.isAlive(it) {
			continue
		}
		number, ok := it.expr().(*ast.BasicLit)
		if !ok || number.Kind != token.INT && number.Kind != token.FLOAT {
			return nil
		}
		texts = append(texts, export(w.context.BuildExpr(number), true).Text)
	}
	return texts
}

// sameAs returns the part of a node that a place is nothing but a reference to.
func (w *walker) sameAs(p *place) (view *place) {
	for _, it := range p.atoms {
		switch {
		case !w.isAlive(it) || it.soft && w.isStatic(it.opaque.exact):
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

// container returns Struct or List if the labels of a place can be told, and otherwise Invalid.
func (w *walker) container(p *place) outline.Kind {
	if w.isClouded(p) {
		return outline.Invalid
	}
	kind := outline.Invalid
	for _, it := range p.atoms {
		if !w.isAlive(it) || it.opaque != nil ||
			it.branch != nil && w.isSettled(it.guard) && !it.isContainer() {
			continue
		}
		own := outline.List
		if _, isStruct := it.expr().(*ast.StructLit); isStruct {
			own = outline.Struct
		}
		if it.branch != nil && !w.isSettled(it.guard) || !it.isContainer() || it.marker != nil ||
			kind != outline.Invalid && kind != own {
			return outline.Invalid
		}
		kind = own
	}
	// CUE may have taken another branch, or be withholding the fields.
	wanted := map[outline.Kind]cue.Kind{outline.Struct: cue.StructKind, outline.List: cue.ListKind}[kind]
	if v, ok := p.value(); ok && (isOwn(v) && p.calls || v.Err() == nil && v.Kind() != wanted) {
		return outline.Invalid
	}
	isFixed := func(it item) bool { return it.branch == nil && it.isContainer() && w.isAlive(it) }
	if !slices.ContainsFunc(p.atoms, isFixed) && !p.isReal() {
		return outline.Invalid
	}
	// Of two lists under different guards, either may be the one.
	settled := func(it item) bool { return it.isContainer() && w.isAlive(it) && w.isSettled(it.guard) }
	if !slices.ContainsFunc(p.atoms, settled) &&
		(countFunc(p.atoms, isFixed) > 1 || !w.isStatic(w.ask(p, itself)) && w.isStatic(w.ask(p, exists))) {
		return outline.Invalid
	}
	return kind
}

func (w *walker) outlineItems(p *place, kind outline.Kind) outline.Value {
	if k := p.kids[orderingLabel]; k != nil && k.isReal() {
		return plainly(orderingInData)
	}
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
		out.Add(k.label, w.outline(k))
	}
	hasHidden := slices.ContainsFunc(p.order, func(k *place) bool {
		return k.label.Kind == outline.Hidden && len(k.items) > 0
	})
	if p.calls || hasHidden || len(p.gates) > 0 || p.fragile || slices.ContainsFunc(p.order, w.isRequired) {
		out.Check = w.check(p)
	} else if v, ok := p.value(); ok && isOwn(v) {
		return slicing.Describe(v.Err())
	}
	return out
}

// check returns what must be known before CUE can judge a struct or list as a whole.
func (w *walker) check(p *place) *outline.Formula {
	formula, isPending := w.formula(w.ask(p, wholly))
	if isPending || formula.IsEmpty() {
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
	if p.parent == nil || p.parent.isNode() {
		return false
	}
	isAlive := func(it item) bool { return it.isContainer() && w.isAlive(it) }
	i := slices.IndexFunc(p.parent.atoms, isAlive)
	return countFunc(p.parent.atoms, isAlive) == 1 && !w.isClouded(p.parent) &&
		slices.ContainsFunc(p.items, func(it item) bool { return !it.optional && it.guard == p.parent.atoms[i].guard })
}

// gather visits the facts of a cell, but for the reads in its long lists.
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
			} else if own := w.ask(w.at(w.node, f.view.path()), wholly); !slices.Contains(cells, own) {
				cells = append(cells, own)
			}
		case mistake:
		}
	}
	for i := 0; i < len(cells); i++ { //nolint:intrange // The list can grow during the loop.
		w.gather(cells[i], note)
		digests = append(digests, cells[i].digest[:])
		for _, part := range cells[i].shared {
			if list := w.list(part); list.nodes[w.node] {
				for f := range part.only(reads) {
					note(f)
				}
			} else if list.index >= 0 && !slices.Contains(formula.Shared, list.index) {
				formula.Shared = append(formula.Shared, list.index)
			}
		}
	}
	formula.Reads = readsOf(views)
	formula.Digest = string(hash(nil, digests))
	return formula, isPending
}
