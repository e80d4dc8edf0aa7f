package trace

import (
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// item may contribute to a place. It is one of five things:
//
//	x + 1          an expression, in the slot of the syntax tree that holds it
//	p.result       a link, once that expression is resolved to a view
//	m[k]           a copy, from the place that the index leads to
//	len(x)         an opaque value, once it is clear that the expression cannot be taken apart
//	$p.#Data.file  a marker, once it is resolved
type item struct {
	scope *scope
	slot  *ast.Expr
	// link is a view.
	link *place
	from *place
	// opaque is a value that the tracer does not look into. All within the place may come of it.
	opaque *condition
	marker *marker

	guard *guard
	// optional says that the item constrains the place, and does not make it exist.
	optional bool
	// soft says that an opaque item counts only if it reads something.
	soft   bool
	branch *branch
	field  *ast.Field
	// via is the regular field that the item was copied from, and origin the reference that did so.
	via    *place
	origin *origin
	copies int
}

// reference is an item that was a reference, and where it led.
type reference struct {
	item
	source *place
}

type origin struct {
	into, from *place
	pos        token.Pos
}

// marker is what a definition of a provider or of pravo makes of a struct.
type marker struct {
	outline.Identity
	instance *place
	// family is set for the step between a provider and its types, such as #Resource.
	family bool
	// owner is set for an attribute, to the struct that has the type.
	owner *place
}

func (m *marker) isNode() bool { return m != nil && !m.family && m.owner == nil }

func (it item) under(c *condition) item {
	it.guard = &guard{c, it.guard}
	return it
}

func (it item) with(s *scope, slot *ast.Expr) item {
	it.scope = s
	it.slot = slot
	it.link = nil
	it.from = nil
	it.opaque = nil
	it.marker = nil
	it.soft = false
	return it
}

// expr returns the expression that the item is, or nil.
func (it item) expr() ast.Expr {
	if it.slot == nil || it.link != nil || it.from != nil || it.opaque != nil || it.marker != nil {
		return nil
	}
	return *it.slot
}

// isSource reports whether the item is written in the source, and not derived by the tracer.
func (it item) isSource() bool { return it.expr() != nil }

// declares reports whether the item makes its place exist, if its guards hold.
func (it item) declares() bool { return !it.optional }

// isWholeNode reports whether the item links to a node, and not to an attribute.
func (it item) isWholeNode() bool {
	return it.link != nil && len(it.link.steps) == 0 && it.link.label != anyLabel
}

// isContainer reports whether an atom makes its place a struct or a list.
func (it item) isContainer() bool {
	switch it.expr().(type) {
	case *ast.StructLit, *ast.ListLit, *ast.CallExpr:
		return !isFailure(it.expr())
	}
	return it.marker.isNode() || it.isWholeNode()
}
