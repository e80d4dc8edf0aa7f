package trace

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// explain adds to the errors in an exported value the name that was meant, or the field that lacks a value.
func (t *tracer) explain(p *place, v *outline.Value) {
	if len(v.Items) == 0 && (v.Kind == outline.Struct || v.Kind == outline.List) {
		// CUE finds nothing wrong with `lines: [for l in lines {l}]`, which is empty.
		if hidden, ok := t.hiding(p); ok && t.loopsOverItself(p) {
			*v = hidden
		}
		return
	}
	if !v.Holds(outline.Invalid) {
		return
	}
	for i := range v.Items {
		l := label{Kind: outline.Element, Index: i}
		if len(v.Keys) > 0 {
			l = outline.Named(v.Keys[i])
		}
		t.explain(t.child(p, l), &v.Items[i])
	}
	if v.Kind != outline.Invalid {
		return
	}
	if hidden, ok := t.hiding(p); ok {
		*v = hidden
		return
	}
	if v.Pos.Line == 0 {
		v.Pos = t.position(p)
	}
	v.Text += t.hint(p, v.Text)
}

func (t *tracer) loopsOverItself(p *place) bool {
	t.open(p)
	return len(p.ranges) > 0 && p.ranges[0] == p
}

// hiding explains `name: name.id`, where the field hides the very thing that it means to read.
func (t *tracer) hiding(p *place) (outline.Value, bool) {
	field := p.sole().field
	if field == nil {
		return outline.Value{}, false
	}
	var found *ast.Ident
	ast.Walk(field.Value, func(node ast.Node) bool {
		if x, ok := node.(*ast.Ident); ok && found == nil && x.Node == ast.Node(field.Value) && p.parent != t.root {
			found = x
		}
		return true
	}, nil)
	if found == nil {
		return outline.Value{}, false
	}
	example := "... " + found.Name + " ..."
	if x, ok := field.Value.(*ast.SelectorExpr); ok && x.X == ast.Expr(found) {
		l, _ := outline.Written(x.Sel, "")
		example = found.Name + "." + l.Name
	}
	out := plainly(strings.NewReplacer("NAME", found.Name, "EXAMPLE", example).Replace(
		`NAME here refers to the field NAME that is being defined, which hides any outer NAME; ` +
			`quote the label, so that it hides nothing: "NAME": EXAMPLE`))
	out.Pos = slicing.Position(found.Pos())
	return out, true
}

// hint searches what a place refers to for the cause of an error of CUE's.
func (t *tracer) hint(p *place, message string) string {
	const mostPlaces = 200
	if strings.HasPrefix(message, "field not allowed") && p.parent != nil {
		return lang.DidYouMean(p.label.Name, t.siblings(p))
	}
	isIncomplete := strings.Contains(message, "incomplete") || strings.Contains(message, "non-concrete") ||
		strings.Contains(message, "required")
	queue := []*place{p}
	for _, l := range labels(p) {
		queue = append(queue, t.kid(p, l))
	}
	for i := 0; i < len(queue) && i < mostPlaces; i++ {
		at := queue[i].unalias()
		v, ok := at.value()
		switch {
		case at.of != nil || at.parent == nil:
		case !ok && strings.Contains(message, "undefined field") && strings.Contains(message, at.label.Name):
			return lang.DidYouMean(at.label.Name, t.siblings(at))
		case i > 0 && isIncomplete && at.node == nil && at.top() == t.root &&
			(!ok || v.Err() == nil && !v.IsConcrete()):
			for at.parent != t.root && (len(at.items) == 0 || !at.parent.isReal()) {
				at = at.parent // It is a.#cloud that lacks a value, and not a.#cloud.#Resource.
			}
			return "; " + string(at.name()) + " has no value: set it, or give it a default"
		}
		for _, it := range at.items {
			if !it.isSource() {
				continue
			}
			for _, reference := range t.free(it.expr()) {
				if next := t.resolve(it.scope, reference); next != nil && !slices.Contains(queue, next) {
					queue = append(queue, next)
				}
			}
		}
	}
	return ""
}

func (t *tracer) siblings(p *place) (names []string) {
	if pkg := p.parent.pkg; pkg != nil && pkg.Own && pkg.Source == "" {
		names = append(names, "#Settings")
	}
	for _, k := range p.parent.order {
		if k != p && k.label.Kind == p.label.Kind && len(k.items) > 0 {
			names = append(names, k.label.Name)
		}
	}
	if p.top() == t.root {
		// The slice has only some fields of a plain struct.
		names = append(names, t.program.Fields(p.parent.path())...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == p.label.Name })
	slices.Sort(names)
	return names
}

// position returns where a place gets its value: through plain references to the literal, where there is one.
func (t *tracer) position(p *place) fault.Position {
	t.open(p)
	var found fault.Position
	for _, it := range p.atoms {
		if it.slot == nil || it.soft || !t.isAlive(it) {
			continue
		}
		at := slicing.Position((*it.slot).Pos())
		if isFirm := it.branch == nil && !isType(it.expr()); isFirm && at.Line > 0 {
			return at
		} else if found.Line == 0 {
			found = at
		}
	}
	for _, it := range p.items {
		if found.Line == 0 && it.isSource() {
			found = slicing.Position(it.expr().Pos())
		}
	}
	return found
}
