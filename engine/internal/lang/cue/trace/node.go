package trace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// begin starts to gather the files and the given values of a node, or of something that is no node.
func (w *walker) begin(node *place) {
	w.node = node
	w.files = map[string]bool{}
	w.givens = map[*place]bool{}
}

func (w *walker) visitNode(p *place) {
	w.allowance = max(w.allowance, budget)
	if link := w.original(p); link != nil {
		w.checkCopy(p, link)
		return
	}
	if w.addShape(p) && w.Shapes[len(w.Shapes)-1].Open != "" {
		return
	}
	w.begin(p)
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
	isAside := func(l label) bool {
		return !l.IsData() && l != nodeMark && l != stateLabel && slicing.Families[l.Name] == ""
	}
	for _, k := range w.fields(p, isAside, true) {
		w.visit(k, true)
	}
	w.checkHidden(p)
}

// noteDeclarations notes the files that declare a node, or the templates that it is made of.
func (w *walker) noteDeclarations(p *place) {
	note := func(it item) {
		if it.slot != nil && w.fileOf(*it.slot) != "" && w.isAlive(it) {
			w.files[w.fileOf(*it.slot)] = true
		}
	}
	for _, r := range p.referred {
		note(r.item)
	}
	for _, it := range slices.Concat(p.items, p.atoms) {
		note(it)
	}
}

// isBroken reports what is wrong with a node as a whole.
func (w *walker) isBroken(p *place) bool {
	var types []string
	for _, it := range p.atoms {
		if m := it.marker; m.isNode() && it.branch == nil && w.isCertain(it.guard, false) {
			types = append(types, cmp.Or(m.Type, string(m.Kind)))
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
	if p.calls && v.Validate() == nil && !w.isStatic(w.ask(p, wholly)) {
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
	isParameter := from.identity.Kind == lang.Provider || into.label.IsMeta() ||
		slices.ContainsFunc(into.items, declared)
	if v, _ := p.value(); isParameter && v.Validate() != nil && w.isStatic(w.ask(from, wholly)) {
		w.report(p, v.Validate())
	} else if !isParameter || w.addsTo(p, link.link.of) {
		w.problem(into, at, "this regular field copies %[1]s, and would declare it a second time; "+
			"to refer to it use a hidden field (_name: %[1]s), and to share settings put them in a definition",
			from.name())
	}
}

// addsTo reports whether a reference to a node has an attribute that the node does not set.
func (w *walker) addsTo(p, node *place) bool {
	return slices.ContainsFunc(labels(p), func(l label) bool {
		k := w.child(p, l)
		v, _ := k.value()
		return !l.IsMeta() && v.IsConcrete() && slices.ContainsFunc(k.items, item.isSource) && !w.sets(node, l) &&
			!w.isFed(node, l)
	})
}

// instance returns the provider that a node's type was selected from.
func (w *walker) instance(p *place) addr.Addr {
	var sure, possible []*place
	var template *place
	for _, it := range p.atoms {
		m := it.marker
		if !m.isNode() || m.instance == nil || m.Type != p.identity.Type || m.Source != p.identity.Source {
			continue
		}
		switch {
		case !w.isAlive(it):
		case !m.instance.isNode():
			template = m.instance
		case w.original(m.instance) != nil:
		case it.branch == nil:
			sure = append(sure, m.instance)
		default:
			possible = append(possible, m.instance)
		}
	}
	if len(sure)+len(possible) == 0 && template == nil {
		// A builtin gave the node, so any provider that the slice has may be the one.
		for _, other := range w.families {
			for _, node := range append(w.linked(other), other) {
				if node.isNode() && node.identity.Source == p.identity.Source && w.original(node) == nil {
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
	case len(sure) == 0 && template != nil && template.parent != w.root && template.parent.placed:
		w.problem(template.parent, fault.Position{},
			"its parameter %[1]s is given no provider; set it, as in %[1]s: $p", template.label.Name)
	case len(sure) == 0 && template != nil:
		w.problem(p, w.position(p), "%s is a template; a provider must be a regular field, as in $p: pkg.#Provider",
			template.name())
	default:
		w.problem(p, w.position(p), "which provider this is cannot be told; select the type from one provider")
	}
	return ""
}

// checkParameters refuses `_p: $p & {region: "x"}`, which would seem to configure a provider, and does not.
func (w *walker) checkParameters(p, provider *place) {
	for _, r := range p.referred {
		parameter := w.families[r.source.unalias().parent]
		if parameter != nil && parameter.of == nil && parameter.node == nil && w.addsTo(parameter, provider) {
			w.problem(p, slicing.Position((*r.slot).Pos()),
				"%s is another name for the provider %s, and cannot add to its "+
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
		isWritten := slices.ContainsFunc(k.items, item.isSource)
		switch {
		case k.label == anyLabel, isMark(k.label) && !isWritten:
		case k.label.IsMeta():
			node.Meta.Add(k.label, w.outline(k))
		case !whole && (!w.isFed(p, k.label) || isWritten):
			node.Body.Add(k.label, w.outline(k))
		}
	}
	for _, k := range p.order {
		if w.isRequired(k) && w.isStatic(w.ask(k, exists)) {
			w.problem(k, node.Pos, "is required, and is not set")
		}
	}
	if whole {
		node.Body = w.expression(p, w.ask(p, wholly))
	} else if p.calls {
		node.Body.Check = w.check(p)
	}
}

// finishNode adds a node to the outcome, with what was gathered since begin.
func (w *walker) finishNode(node *outline.Node) {
	node.Files = slices.Sorted(maps.Keys(w.files))
	node.Given = readsOf(slices.Collect(maps.Keys(w.givens)))
	text := fmt.Appendf(nil, "%q%q", node.Identity, node.Instance)
	sum := sha256.Sum256(node.Meta.AppendMeaning(node.Body.AppendMeaning(text)))
	node.Fingerprint = hex.EncodeToString(sum[:16])
	w.Nodes = append(w.Nodes, node)
}
