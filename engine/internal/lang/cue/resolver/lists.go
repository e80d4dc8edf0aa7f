package resolver

import (
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// rearrangers are the builtins that only rearrange a list, with the number of their arguments.
// They are followed here, so that the elements may be nodes, or read them.
var rearrangers = map[string]int{"list.Concat": 1, "list.FlattenN": 2, "list.Repeat": 2}

// rearrange gives v the elements of a call's result, if the structure of its argument tells them.
func (r *resolver) rearrange(v *vertex, c conjunct, name string, call *ast.CallExpr) bool {
	arcs, ok := r.rearranged(name, call.Args, &c)
	if !ok {
		return false
	}
	elements := make([]conjunct, len(arcs))
	for i, arc := range arcs {
		elements[i] = c.sub(nil)
		elements[i].ref, elements[i].field = arc, nil
	}
	v.grow().isList = true
	v.trail = v.trail.merge(c.env.trail)
	r.setElements(v, c, elements, nil)
	return true
}

func (r *resolver) rearranged(name string, args []ast.Expr, c *conjunct) ([]*vertex, bool) {
	if len(args) != rearrangers[name] {
		return nil, false
	}
	list := r.valueOf(args[0], c.env)
	if !r.isPlainList(list) {
		return nil, false
	}
	if name == "list.Concat" {
		if slices.ContainsFunc(r.fields(list), func(inner *vertex) bool { return !r.isPlainList(inner) }) {
			return nil, false
		}
		return r.flatten(list, 1)
	}
	// CUE is left to do what holds no node and reads none.
	if !r.holdsNodes(list) && !r.declared(list).has(marked|dynamic) {
		return nil, false
	}
	number, owed := r.constantOf(r.valueOf(args[1], c.env))
	count, err := strconv.Atoi(number.Text)
	c.env = c.env.with(owed)
	switch {
	case number.Kind != outline.Number || err != nil:
		return nil, false
	case name == "list.FlattenN":
		return r.flatten(list, count)
	case count < 0 || count > r.request.MaxNodes:
		return nil, false
	}
	return slices.Repeat(r.fields(list), count), true
}

func (r *resolver) isPlainList(v *vertex) bool {
	return r.transparent(v, nil) && v.isList && r.allCertain(v)
}

// flatten opens the lists within a list to a depth, or to any if that is negative.
// It fails where it cannot be told whether an element is a list.
func (r *resolver) flatten(list *vertex, depth int) (elements []*vertex, ok bool) {
	for _, arc := range r.fields(list) {
		switch {
		case depth == 0 || r.isNoList(arc):
			elements = append(elements, arc)
		case !r.isPlainList(arc):
			return nil, false
		default:
			inner, ok := r.flatten(arc, depth-1)
			if !ok {
				return nil, false
			}
			elements = append(elements, inner...)
		}
	}
	return elements, true
}

func (r *resolver) isNoList(v *vertex) bool {
	if value, ok := r.simplify(v); ok {
		return value.Kind != outline.Reference || len(value.Formula.Reads[0].Path) == 0
	}
	r.all(v)
	return !v.isList && (v.isStruct || v.marker != nil)
}

func (r *resolver) addList(v *vertex, c conjunct, list *ast.ListLit) {
	v.grow().isList = true
	v.write(c, valueWeight)
	if !slices.ContainsFunc(list.Elts, func(e ast.Expr) bool { _, ok := e.(*ast.Comprehension); return ok }) {
		r.addElements(v, c, list, nil)
		return
	}
	v.computed = true
	r.schedule(v, c, &task{heads: anyHead}, func(c conjunct, t *task) { r.addElements(v, c, list, t) })
}

func (r *resolver) addElements(v *vertex, c conjunct, list *ast.ListLit, t *task) {
	var elements []conjunct
	var rest *ast.Ellipsis
	c.field = nil
	for _, expr := range list.Elts {
		switch x := expr.(type) {
		case *ast.Ellipsis:
			rest = x
		case *ast.Comprehension:
			l := loop{r: r, host: v, task: t, source: x, list: true}
			if l.run(0, c, func(c conjunct) { elements = append(elements, c.sub(x.Value)) }); l.stuck {
				return
			}
		default:
			elements = append(elements, c.sub(x))
		}
	}
	r.setElements(v, c, elements, rest)
}

func (r *resolver) setElements(v *vertex, c conjunct, elements []conjunct, rest *ast.Ellipsis) {
	count := len(elements)
	if v.bounded && (count > v.length || rest == nil && count != v.length) ||
		rest == nil && v.find(elementLabel(count)) != nil && v.find(elementLabel(count)).exists() {
		v.addAtom(c, 0)
	}
	for i, e := range elements {
		r.addArc(v, elementLabel(i), e)
	}
	switch {
	case rest == nil:
		v.length, v.bounded = count, true
	case rest.Type != nil:
		r.addPattern(v, pattern{c.sub(rest.Type), func(l label) bool { return l.kind == element && l.step().Index >= count }})
	}
}
