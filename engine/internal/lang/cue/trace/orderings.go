package trace

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// addOrderings finds what the $depends_on of a node and of the groups around it name.
func (w *walker) addOrderings(p *place, node *outline.Node) {
	isWritten := func(it item) bool { return it.isSource() && it.declares() }
	for at := p; at != w.root; at = at.parent {
		for _, l := range []label{orderingLabel, outline.Named("$depends_on")} {
			if k := at.kids[l]; k != nil && slices.ContainsFunc(k.items, isWritten) {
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
	p.cells[ordering] = newCell(func(c *cell) {
		if p.of != nil {
			w.use(c, "", w.ask(p, exists))
			if node := w.linked(w.enter(p.of))[0]; w.isStatic(w.ask(node, presence)) {
				w.emit(c, fact{kind: reads, view: w.enter(node)})
			}
			return
		}
		// A group's cell serves all who name it.
		if it, group := w.soleReference(p); group != nil {
			if w.useGuards(c, it.guard, false) {
				w.use(c, "", w.orderings(w.enter(group.unalias())))
			}
			return
		}
		w.use(c, "", w.ask(p, itself))
		w.open(p)
		for _, it := range p.atoms {
			if it.link != nil && w.isAlive(it) {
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
		if w.solve(w.orderings(k)).readsNodes() || !slices.ContainsFunc(k.items, w.isAlive) {
			continue
		}
		w.open(k)
		isGroup := slices.ContainsFunc(k.atoms, item.isContainer) && !slices.ContainsFunc(k.atoms, func(it item) bool {
			return it.marker != nil
		})
		if w.leadsNowhere(k) {
			refuse(k, "names a field that is not there%s",
				w.hint(k, "undefined field "+k.referred[0].source.unalias().label.Name))
		} else if !isGroup {
			refuse(k, "has an element that is not a resource or a group of resources; "+
				"write a reference, without quotes")
		}
	}
	isList := func(it item) bool { return !it.isSource() || it.isContainer() || it.branch != nil }
	if !slices.ContainsFunc(p.atoms, isList) {
		refuse(p, "must be a list of references to resources, such as [a, b]")
	}
}

// IdleOrdering is the mistake of a $depends_on in a struct without nodes.
const IdleOrdering = "$depends_on orders nothing here, since this struct holds no resource; " +
	"put it on the resources that must wait, or on a struct around them"

// checkGroup refuses a $depends_on on plain data.
func (w *walker) checkGroup(p *place) {
	if k := p.kids[orderingLabel]; k != nil && k.isReal() && !w.mayDeclare(p) {
		w.problem(p, w.declaration(k), IdleOrdering)
	}
}

// mayDeclare reports whether a place holds a node, or may under other settings: a group can be empty for a time.
func (t *tracer) mayDeclare(p *place) bool {
	if p.isNode() {
		return true
	}
	t.open(p)
	for around := range p.outward() {
		if slices.ContainsFunc(around.ranges, func(source *place) bool { return len(labels(source)) == 0 }) {
			return true
		}
	}
	if p.ghosts > mostGhosts || !t.solve(t.ask(p, roughly)).marked {
		return false
	}
	t.kid(p, anyLabel) // A pattern may give the members to come.
	return slices.ContainsFunc(p.atoms, func(it item) bool { return it.marker.isNode() || t.mayYield(it) }) ||
		slices.ContainsFunc(p.order, func(k *place) bool { return k.label.IsData() && t.mayDeclare(k) })
}
