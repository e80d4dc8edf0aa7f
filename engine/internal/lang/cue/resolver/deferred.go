package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A constraint on what a provider computes cannot be checked while loading, and may lie in a field that
// no node reads. It becomes a node of its own, which a plan evaluates whenever what it reads has changed.

// assert sees to it that a term of v is checked, now or once its inputs are known, and reports whether it will be.
func (r *resolver) assert(v *vertex, t *term) bool {
	return r.assertOnConstants(v, t) || r.assertLater(v, t)
}

func (r *resolver) assertLater(v *vertex, t *term) bool {
	// Of a node within the term CUE would see only the source, and no plan opens an ephemeral just to check it.
	if !v.anchored(r.root) || !t.has(reading) || t.has(open|unfinished|flawed|marked) || slices.ContainsFunc(t.inputs(), (*input).isEphemeral) {
		return false
	}
	if r.inAttribute(v) {
		return true
	}
	// A plain struct is not visited again when a field beside its computed labels moves, so its own position would not do.
	key, pos := check{v, r.current}, v.pos()
	if i := slices.IndexFunc(v.grow().hazes, func(h haze) bool { return h.label != nil }); i >= 0 {
		pos = v.hazes[i].value.field.Pos()
	}
	if r.deferred[key] == nil {
		r.deferred[key] = &outline.Node{
			Identity: outline.Identity{Addr: v.assertionAddr(), Kind: kindAssertion}, Subject: v.addr(),
			Pos: position(pos), Body: outline.Value{Kind: outline.List},
		}
		r.addDraft(r.deferred[key])
	}
	value := r.leaf(t, false, pos)
	value.Formula.Asserted = true
	r.deferred[key].Body.Items = append(r.deferred[key].Body.Items, value)
	return true
}

func (in *input) isEphemeral() bool {
	return in.node.Kind == kindEphemeral || in.node.Kind == kindSecretEnv
}

// inAttribute reports whether v is part of a node's configuration, and so is evaluated with it.
func (r *resolver) inAttribute(v *vertex) bool {
	return v.parent != nil && v.label.visible() && (r.isNode(v.parent) || r.inAttribute(v.parent))
}

// assertionAddr lies beneath the address of the group that holds v, so that a plan of that group covers it.
func (v *vertex) assertionAddr() addr.Addr {
	var steps []addr.Step
	for ; v.parent != nil; v = v.parent {
		steps = append(steps, v.label.step())
	}
	slices.Reverse(steps)
	return outline.Append("", steps...).Field("$assertion")
}

// onlyTyped reports whether all that the source demands of a scalar is a type, perhaps with a default.
func (v *vertex) onlyTyped() bool {
	values := len(v.links) + len(v.validators)
	for _, c := range v.atoms {
		if !slices.ContainsFunc(disjuncts(c.expr), isTypeName) {
			values++
		}
	}
	return !v.isStruct && !v.isList && values <= 1
}

func isTypeName(expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Node == nil && slices.Contains([]string{"_", "string", "bytes", "bool", "int", "float", "number"}, ident.Name)
}

// refersToNodes reports whether v stands for a node or a group, which has its own checks.
func (v *vertex) refersToNodes() bool { return v.marker != nil || v.isAlias() }

// computedLabels returns a struct of the fields of v whose labels read inputs, so that two which come to share
// a label must agree. Unlike the loop that yields them, it reads no more than the labels and the values do.
func (r *resolver) computedLabels(v *vertex) *term {
	t := compose("{")
	for _, h := range v.hazes {
		if h.label != nil {
			t.write("for _, x in ")
			t.refer(r.boxed(anonymous(*h.value)))
			t.write(" {(")
			t.refer(h.label)
			t.write("): x},")
		}
	}
	t.write("}")
	return t
}
