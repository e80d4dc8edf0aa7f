package term

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// divisible is an operation whose result has parts that can be computed apart.
type divisible interface {
	// part returns the term of one element of whole, or nil. The key is a name, or an index in decimal.
	// The element's static value is given.
	part(whole *Term, key string, static cty.Value) *Term
}

// Follow returns the term of what some steps lead to from t.
func (t *Term) Follow(steps []Step) *Term {
	for _, step := range steps {
		t = t.Select(step)
	}
	return t
}

// Select returns the term of an attribute or element of t. It reads only what that part needs, where that is certain.
func (t *Term) Select(step Step) *Term {
	s := &selection{from: t, step: step}
	static, mistakes := s.evaluate(nil)
	uses := t.Uses
	if step.Key != nil {
		uses = Join(uses, step.Key.Uses)
	}
	if uses.IsConstant() && (mistakes.HasErrors() || static.Type().IsPrimitiveType()) {
		return computed(nil, uses, static, mistakes)
	}
	if key, isFixed := fixedKey(t.Static.Type(), step); isFixed && !mistakes.HasErrors() {
		part := t.part(key, static)
		if part != nil && step.Key != nil {
			return part.With(step.Key.Uses)
		}
		if part != nil {
			return part
		}
	}
	s.from = t.AsWhole()
	uses = s.from.Uses
	if step.Key != nil {
		s.step.Key = step.Key.AsWhole()
		uses = Join(uses, s.step.Key.Uses)
	}
	return computed(s, uses, static, mistakes)
}

// fixedKey spells the key of a step into a container, unless that key is secret or depends on a node.
func fixedKey(container cty.Type, step Step) (string, bool) {
	if step.Key == nil {
		return step.Name, true
	}
	key := step.Key.Static
	if !step.Key.IsConstant() || step.Key.Mistakes != nil || key.IsMarked() || !key.IsKnown() || key.IsNull() {
		return "", false
	}
	if container.IsTupleType() || container.IsListType() {
		index, isIndex := IndexOf(key)
		return strconv.Itoa(index), isIndex
	}
	name, err := convert.Convert(key, cty.String)
	if err != nil {
		return "", false
	}
	return name.AsString(), true
}

// IndexOf returns a known, unmarked value as an index, if it is a whole number that is not negative.
func IndexOf(v cty.Value) (int, bool) {
	number, err := convert.Convert(v, cty.Number)
	if err != nil || number.IsNull() {
		return 0, false
	}
	exact := number.AsBigFloat()
	index, _ := exact.Int64()
	return int(index), exact.IsInt() && index >= 0
}

// part returns nil if the part can only be had from the whole.
func (t *Term) part(key string, static cty.Value) *Term {
	part, known := t.parts[key]
	if known {
		return part
	}
	if op, isDivisible := t.op.(divisible); isDivisible {
		part = op.part(t, key, static)
	}
	if t.op == nil {
		part = computed(nil, t.Uses, static, nil)
	}
	// What is known already cannot change: after merge(x, { a = x.id, b = 1 }), b is 1.
	if part == nil && static.IsWhollyKnown() {
		part = computed(nil, t.AsWhole().Order(), static, nil)
	}
	// One read is as cheap to make again as to keep.
	if _, isReading := t.op.(*reading); !isReading {
		if t.parts == nil {
			t.parts = map[string]*Term{}
		}
		t.parts[key] = part
	}
	return part
}

// element is Select for a key that is spelt as for part. It returns nil if t has no such element.
func (t *Term) element(key string) *Term {
	part := t.Select(Step{Key: Constant(cty.StringVal(key))})
	if part.Mistakes != nil {
		return nil
	}
	return part
}

// hasExactTypes reports whether the types in Static are final. If they are not, then converting the whole
// may change one element because of another: tolist([1, x.dynamic]) starts with "1" if that is a string.
func (t *Term) hasExactTypes() bool {
	if t.exactTypes == nil {
		t.exactTypes = new(!t.Static.Type().HasDynamicTypes())
	}
	return *t.exactTypes
}

func (o *ordered) part(_ *Term, key string, _ cty.Value) *Term {
	if part := o.inner.element(key); part != nil {
		return part.With(o.order)
	}
	return nil
}

func (r *reading) part(whole *Term, key string, static cty.Value) *Term {
	if r.Attribute != "" {
		return nil
	}
	return read(lang.Reference{Addr: r.Addr, Attribute: key}, static)
}

// selection takes one step into a value.
type selection struct {
	from *Term
	step Step
}

func (s *selection) evaluate(run *Run) (cty.Value, hcl.Diagnostics) {
	from, mistakes := run.evaluate(s.from)
	if mistakes.HasErrors() {
		return cty.DynamicVal, mistakes
	}
	if s.step.Key == nil {
		return hcl.GetAttr(from, s.step.Name, &s.step.Range)
	}
	key, mistakes := run.evaluate(s.step.Key)
	if mistakes.HasErrors() {
		return cty.DynamicVal, mistakes
	}
	v, mistakes := hcl.Index(from, key, &s.step.Range)
	if mistakes.HasErrors() && values.Marked(key) {
		return v, withoutValues(mistakes)
	}
	return v, mistakes
}

func (s *selection) spell(text []byte) []byte {
	if s.step.Key == nil {
		return packed.AppendText(spell(text, "attribute", s.from), s.step.Name)
	}
	return spell(text, "index", s.from, s.step.Key)
}
