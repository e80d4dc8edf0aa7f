package resolver

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// draft is a node, or the settings, whose constants CUE has yet to evaluate.
type draft struct {
	node     *outline.Node
	found    *found
	settings *outline.Value
}

func (r *resolver) addNode(v *vertex) {
	m := v.marker.marker
	node := &outline.Node{
		Identity: identity(v), Pos: position(v.pos()), From: r.groupFrom(v),
		Body: outline.Value{Kind: outline.Struct}, Meta: outline.Value{Kind: outline.Struct},
	}
	if m.instance != nil {
		node.Instance = m.instance.addr()
	}
	if m.kind == kindResource {
		if r.resources++; r.resources > r.request.MaxNodes {
			panic(failure{outline.TooManyNodes(r.request.MaxNodes)})
		}
	}
	if r.refuseCopy(v) {
		return
	}
	r.owed, r.outlined = nil, node.Addr
	r.addAttributes(v, node)
	r.outlined = ""
	r.owed = r.owed.merge(v.trail)
	node.After = append(node.After, reads(r.owed.after)...)
	node.Files = slices.Sorted(slices.Values(r.owed.files))
	r.addDraft(node)
}

func (r *resolver) addDraft(node *outline.Node) {
	f := &found{identity: node.Identity}
	r.current.nodes = append(r.current.nodes, f)
	r.drafts = append(r.drafts, draft{node: node, found: f})
}

func (r *resolver) addAttributes(v *vertex, node *outline.Node) {
	arcs := r.all(v)
	r.report(v)
	labels, whole := v.cloudedLabels()
	for _, arc := range arcs {
		labels = union(labels, []label{arc.label})
	}
	for _, l := range labels {
		arc := r.lookup(v, l)
		switch isMeta := strings.HasPrefix(l.name, "$"); {
		case !l.visible():
			r.inspect(arc, false)
		case l == dependsOn && (whole || !v.clouded(l)):
			node.After = r.orderings(arc)
			node.Meta.Keys, node.Meta.Items = append(node.Meta.Keys, l.name), append(node.Meta.Items, outline.Value{})
		case l == dependsOn:
			r.problem(v, v.pos(), "$depends_on may not be chosen by a disjunction, or by a loop over a resource")
		case isMeta && !v.clouded(l) || isMeta && whole:
			r.addPart(&node.Meta, arc, nil)
		case whole:
		case v.clouded(l):
			boxed := compose(`{for k, x in %v if k == `+quoted(l.name)+` {"v": x}}`, r.declared(v))
			into := &node.Body
			if isMeta {
				into = &node.Meta
			}
			into.Keys, into.Items = append(into.Keys, l.name), append(into.Items, r.leaf(boxed, true, v.pos()))
		default:
			r.addPart(&node.Body, arc, nil)
		}
	}
	if whole {
		node.Body = r.leaf(r.declared(v), false, v.pos())
	}
}

// cloudedLabels returns the labels of the fields that only CUE can tell, or whole if they are not known.
func (v *vertex) cloudedLabels() (labels []label, whole bool) {
	all := []heads{}
	for _, h := range v.hazes {
		all = append(all, h.heads)
	}
	for _, atom := range v.atoms {
		if atom.expr == nil {
			return nil, true
		}
		all = append(all, newTask(atom.expr, atom.env.pkg.suffix).heads)
	}
	for _, h := range all {
		labels, whole = union(labels, h.labels), whole || h.any
	}
	return labels, whole || len(v.links) > 0 || v.isList
}

// orderings returns the nodes that a $depends_on names.
func (r *resolver) orderings(v *vertex) []outline.Read {
	if !v.exists() {
		return nil
	}
	t := r.value(v)
	r.owed = r.owed.merge(t.allTrail())
	if flaw := t.flaw(); flaw != nil {
		r.current.problems = append(r.current.problems, diagnose(v.addr(), *flaw, position(v.pos())))
	}
	if t.has(open) {
		return reads(t.inputs())
	}
	if !r.transparent(v, nil) {
		if !t.has(reading|provided) && r.evaluate(compose("len(%v)", t)).Text != "0" {
			r.problem(v, v.pos(), "must be a list of references to resources, such as [a, b]")
		}
		return reads(t.inputs())
	}
	inputs := t.inputs()
	for _, arc := range r.fields(v) {
		if element := r.value(arc); !element.has(reading|provided|flawed) && (!r.transparent(arc, nil) || len(r.fields(arc)) > 0) {
			r.problem(arc, arc.pos(), "is not a resource or a group of resources; write a reference, without quotes")
		}
	}
	return reads(inputs)
}

// groupFrom returns the address that v had, if a group around it has moved.
func (r *resolver) groupFrom(v *vertex) addr.Addr {
	for group := v.parent; group != r.root; group = group.parent {
		from := r.lookup(group, fromLabel)
		if !from.exists() {
			continue
		}
		text, _ := r.text(from)
		old, err := addr.Parse(text)
		if err != nil {
			r.problem(from, from.pos(), "must be the address that the group had before: %v", err)
			return ""
		}
		return v.addr().Rebase(group.addr(), old)
	}
	return ""
}

// finishDrafts evaluates the constants of all drafts together.
func (r *resolver) finishDrafts() {
	var places []*outline.Value
	var terms []*term
	gather := func(v *outline.Value) {
		if v.Kind == outline.Expression && len(v.Formula.Reads) == 0 {
			places, terms = append(places, v), append(terms, r.terms[v.Formula])
		}
	}
	for _, d := range r.drafts {
		if d.node == nil {
			d.settings.Walk(gather)
			continue
		}
		d.node.Body.Walk(gather)
		d.node.Meta.Walk(gather)
	}
	for i, value := range r.evaluateAll(terms) {
		place := places[i]
		if place.Formula.Boxed && value.Kind == outline.Struct {
			value = append(slices.Clip(value.Items), outline.Value{Kind: outline.Absent})[0]
		}
		if value.Pos.Line == 0 {
			value.Pos = place.Pos
		}
		*place = value
	}
	for _, d := range r.drafts {
		if d.node != nil {
			r.fingerprint(d)
		}
	}
}
