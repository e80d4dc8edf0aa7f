package term

import (
	"maps"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// part finds an element in the text of the formula. It gives it up unless it is what HCL found for that element.
func (f *formula) part(whole *Term, key string, static cty.Value) *Term {
	var part *Term
	switch source := f.expr.source.(type) {
	case *hclsyntax.TupleConsExpr:
		if i, err := strconv.Atoi(key); err == nil && i < len(source.Exprs) {
			part = f.bind(source.Exprs[i])
		}
	case *hclsyntax.ObjectConsExpr:
		if item := f.items(source)[key]; item != nil {
			part = f.bind(item)
		}
	case *hclsyntax.ForExpr:
		part = f.unrolled(source).element(key)
	case *hclsyntax.SplatExpr:
		part = f.partOfSplat(source, key)
	case *hclsyntax.ConditionalExpr:
		part = f.partOfBranch(whole, source, key, static)
	case *hclsyntax.FunctionCallExpr:
		part = f.partOfCall(whole, source, key, static)
	}
	if part == nil || part.Mistakes != nil || !part.Static.RawEquals(static) {
		return nil
	}
	return part
}

// bind returns the term of a piece of the formula's text.
func (f *formula) bind(piece hclsyntax.Expression) *Term {
	if f.pieces == nil {
		f.pieces = map[hclsyntax.Expression]*Term{}
	}
	if f.pieces[piece] == nil {
		f.pieces[piece] = f.binder.bind(f.expr.child(piece))
	}
	return f.pieces[piece]
}

// items returns the expressions of an object by their keys, or nothing if a key depends on a node.
func (f *formula) items(object *hclsyntax.ObjectConsExpr) map[string]hclsyntax.Expression {
	if f.byKey != nil {
		return f.byKey
	}
	f.byKey = map[string]hclsyntax.Expression{}
	for _, item := range object.Items {
		key, isFixed := fixedKey(cty.EmptyObject, Step{Key: f.binder.bind(f.expr.child(item.KeyExpr))})
		if !isFixed {
			clear(f.byKey)
			break
		}
		f.byKey[key] = item.ValueExpr
	}
	return f.byKey
}

// unrolled returns a loop as a group, or else as something that has no elements.
func (f *formula) unrolled(loop *hclsyntax.ForExpr) *Term {
	if f.loop == nil {
		f.loop = f.binder.unroll(f.expr, loop)
	}
	if f.loop == nil {
		f.loop = Constant(cty.EmptyObjectVal)
	}
	return f.loop
}

func (f *formula) partOfSplat(splat *hclsyntax.SplatExpr, key string) *Term {
	source := f.bind(splat.Source)
	path := splatPath(splat)
	if path == nil || !source.Static.Type().IsTupleType() {
		return nil
	}
	return followPath(source.element(key), path)
}

func followPath(t *Term, path hcl.Traversal) *Term {
	for i := 0; t != nil && i < len(path); i++ {
		t = t.Select(stepOf(path[i]))
	}
	return t
}

func (f *formula) partOfBranch(whole *Term, choice *hclsyntax.ConditionalExpr, key string, static cty.Value) *Term {
	condition, isFixed := fixedBool(f.bind(choice.Condition))
	if !isFixed {
		return nil
	}
	taken, other := f.bind(choice.TrueResult), f.bind(choice.FalseResult)
	if !condition {
		taken, other = other, taken
	}
	// The other branch has a say in the type of the result, and lends it its marks.
	if !other.IsConstant() || !whole.hasExactTypes() {
		return nil
	}
	return cast(taken.element(key), static.Type())
}

func fixedBool(t *Term) (value, isFixed bool) {
	v := t.Static
	if !t.IsConstant() || t.Mistakes != nil || v.IsMarked() || !v.IsKnown() || v.IsNull() || v.Type() != cty.Bool {
		return false, false
	}
	return v.True(), true
}

func (f *formula) partOfCall(whole *Term, call *hclsyntax.FunctionCallExpr, key string, static cty.Value) *Term {
	if call.ExpandFinal {
		return nil
	}
	switch CalleeOf(call) {
	case "merge":
		for _, argument := range slices.Backward(call.Args) {
			merged := f.bind(argument)
			if !merged.Static.IsKnown() {
				return nil
			}
			if part := merged.element(key); part != nil {
				return part
			}
		}
	case "tomap", "tolist":
		if whole.hasExactTypes() {
			return cast(f.bind(call.Args[0]).element(key), static.Type())
		}
	}
	return nil
}

// isElementOfSplat reports whether a call has the form element(x[*].id, i).
func isElementOfSplat(call *hclsyntax.FunctionCallExpr) bool {
	if CalleeOf(call) != "element" || len(call.Args) != 2 || call.ExpandFinal {
		return false
	}
	splat, isSplat := unwrap(call.Args[0]).(*hclsyntax.SplatExpr)
	return isSplat && splatPath(splat) != nil
}

// elementOfSplat returns the term of element(x[*].id, i) as that of x[i % length(x)].id, or else nil.
func (b binder) elementOfSplat(e *Expr, call *hclsyntax.FunctionCallExpr) *Term {
	if !isElementOfSplat(call) {
		return nil
	}
	splat := unwrap(call.Args[0]).(*hclsyntax.SplatExpr)
	source := b.bind(e.child(splat.Source))
	position := b.bind(e.child(call.Args[1]))
	t := source.Static.Type()
	key, isFixed := fixedKey(t, Step{Key: position})
	// A longer path could fail for another element, and that would fail the call.
	if !isFixed || source.Mistakes != nil || !t.IsTupleType() || t.Length() == 0 || len(splatPath(splat)) > 1 {
		return nil
	}
	index, _ := strconv.Atoi(key)
	element := followPath(source.element(strconv.Itoa(index%t.Length())), splatPath(splat))
	if element == nil || source.IsConstant() {
		return nil
	}
	return element.With(position.Uses)
}

// selectsByLoopVariable reports whether a loop has something like x[name] in it, where it defines name.
func selectsByLoopVariable(loop *hclsyntax.ForExpr) bool {
	variables := []string{loop.KeyVar, loop.ValVar}
	found := false
	_ = hclsyntax.VisitAll(loop.ValExpr, func(node hclsyntax.Node) hcl.Diagnostics {
		index, isIndex := node.(*hclsyntax.IndexExpr)
		if isIndex && startsAtName(index) && mentions(index.Key, variables) {
			found = true
		}
		return nil
	})
	return found
}

// unrolledToNarrow makes [for name in ["a"] : x[name].id] read one instance of x. It returns nil for other loops.
func (b binder) unrolledToNarrow(e *Expr, loop *hclsyntax.ForExpr) *Term {
	if !selectsByLoopVariable(loop) {
		return nil
	}
	return b.unroll(e, loop)
}

// unroll returns a loop as a group with a term for each turn. It returns nil unless the keys and the conditions
// are plain constants and nothing is amiss, which leaves all other cases to HCL.
func (b binder) unroll(e *Expr, loop *hclsyntax.ForExpr) *Term {
	collection := b.bind(e.child(loop.CollExpr))
	all := collection.Static
	iterable := collection.Mistakes == nil && !all.IsMarked() && all.IsKnown() && !all.IsNull() &&
		all.CanIterateElements()
	if loop.Group || !iterable || (all.Type().IsSetType() && !all.IsWhollyKnown()) {
		return nil
	}
	var listed []*Term
	keyed := map[string]*Term{}
	for key, value := range all.Elements() {
		element := computed(nil, collection.AsWhole().Order(), value, nil)
		if !all.Type().IsSetType() {
			element = collection.Select(Step{Key: Constant(key)})
		}
		turn := b.with(loop.KeyVar, Constant(key)).with(loop.ValVar, element)
		if loop.CondExpr != nil {
			included, isFixed := fixedBool(turn.bind(e.child(loop.CondExpr)))
			if !isFixed {
				return nil
			}
			if !included {
				continue
			}
		}
		// Even a turn that uses only the key comes after what it is a turn of.
		member := turn.bind(e.child(loop.ValExpr)).With(element.AsWhole().Order())
		if loop.KeyExpr == nil {
			listed = append(listed, member)
			continue
		}
		name, isFixed := fixedKey(cty.EmptyObject, Step{Key: turn.bind(e.child(loop.KeyExpr))})
		if !isFixed || keyed[name] != nil {
			return nil
		}
		keyed[name] = member
	}
	// With no turn at all, the names in the loop would go unchecked.
	if len(listed)+len(keyed) == 0 {
		return nil
	}
	if loop.KeyExpr == nil {
		return Tuple(listed)
	}
	names := slices.Sorted(maps.Keys(keyed))
	for _, name := range names {
		listed = append(listed, keyed[name])
	}
	return Object(names, listed)
}
