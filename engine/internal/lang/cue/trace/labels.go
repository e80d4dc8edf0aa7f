package trace

import (
	"cmp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// expandComputed hands the value of `(label): value` to the field that CUE says the label names. If the label reads
// a node, the value goes to every field that it may name: "web-\(p.id)" may name web-1, and cannot name db.
func (t *tracer) expandComputed(p *place, it item, slot *ast.Decl) {
	field := (*slot).(*ast.Field)
	key := outline.LabelOf(field)
	if pattern, ok := key.(*ast.ListLit); ok {
		t.expandPattern(p, it, field, pattern)
		return
	}
	c := t.deciding(it.scope, &key)
	named := it.under(c).guard
	p.keys = append(p.keys, named)
	p.gates = append(p.gates, named)
	t.watchGate(named, field, muteLabel(cmp.Or(t.declared[field], slot), field))
	if l, ok := t.labelOf(it.scope, key); ok && l.Kind == outline.Regular {
		t.addField(t.kid(p, l), it.under(c), field)
		if !t.unsure[field] {
			return
		}
		it = it.under(&condition{exact: c.exact, rough: c.rough, off: true, ghost: true, pos: c.pos})
	}
	prefix := ""
	if text, ok := key.(*ast.Interpolation); ok {
		prefix = plainPrefix(text)
	}
	value := t.mentioned(it.scope, field.Value)
	t.kid(p, anyLabel)
	mayName := func(l label) bool {
		return l.Kind == outline.Regular && !l.IsMeta() && strings.HasPrefix(l.Name, prefix)
	}
	mayNameNode := func(l label) bool { return mayName(l) && len(t.nodesIn(t.kid(p, l))) > 0 }
	isShape := p.isOutsideNodes() && slices.ContainsFunc(labels(p), mayNameNode)
	if isShape {
		p.contested = append(p.contested, it.under(c).guard)
	}
	t.everyKid(p, func(k *place) {
		if !mayName(k.label) && k.label != anyLabel {
			return
		}
		landed := it.under(c)
		if t.unsure[field] && k.placed && k.isReal() {
			// A label that yields nodes is a shape, and nothing is planned beneath it until it is known.
			landed = landed.under(t.unless(func() bool { return t.solve(value).marked }))
		}
		switch {
		case !isShape || !k.isReal():
			t.addField(k, landed, field)
		case len(t.nodesIn(k)) == 0:
			t.add(k, item{opaque: c, guard: landed.guard, optional: true})
		}
	})
}

// plainPrefix returns what an interpolation starts with, as far as that has no escape.
func plainPrefix(text *ast.Interpolation) string {
	start, ok := strings.CutPrefix(text.Elts[0].(*ast.BasicLit).Value, `"`)
	if !ok {
		return ""
	}
	return start[:strings.IndexAny(start+`\`, `\"`)]
}

// expandPattern hands the value of `[filter]: value` to each field, under the condition that the filter allows it.
func (t *tracer) expandPattern(p *place, it item, field *ast.Field, pattern *ast.ListLit) {
	if len(pattern.Elts) != 1 {
		return
	}
	filter := &pattern.Elts[0]
	if alias, ok := (*filter).(*ast.Alias); ok {
		filter = &alias.Expr
	}
	outer := it.scope
	c := t.deciding(outer, filter)
	ident, _ := (*filter).(*ast.Ident)
	matchesAll := ident != nil && ident.Node == nil && (ident.Name == "string" || ident.Name == "_")
	allowed := &place{find: func() (cue.Value, bool) { return t.evaluate(outer, *filter) }}
	if slices.ContainsFunc(t.free(*filter), func(x ast.Expr) bool { return t.resolve(outer, x) != nil }) {
		t.watchGate(it.under(c).guard, pattern, mutePattern(filter))
		t.cloud(p, it.with(outer, filter), c, true) // CUE needs the pattern even if no field meets it.
	}
	it.optional = true
	t.everyKid(p, func(k *place) {
		if k.label.Kind != outline.Regular && k.label != anyLabel {
			return
		}
		applied := it
		applied.scope = outer.push(field, k)
		applied.scope.key = t.keyPlace(k.label, t.asking(k, exists))
		if !matchesAll {
			applied = applied.under(&condition{exact: c.exact, rough: c.rough, pos: c.pos, test: func() bool {
				v, ok := allowed.value()
				name := t.context.Encode(k.label.Name)
				return ok && !allowed.chosen && k.label != anyLabel && v.Err() == nil && v.Unify(name).Validate() != nil
			}})
		}
		t.addField(k, applied, field)
	})
}
