package cue

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Eval returns the configurations of nodes, given the values of the nodes that they read. Each input
// is whole and marked, and may be unknown in parts or altogether. A node that does not evaluate on
// these inputs has Diagnostics; an error means that nothing was evaluated.
func (e *Evaluator) Eval(
	ctx context.Context, g *lang.Graph, addrs []addr.Addr, inputs func(addr.Addr) cty.Value,
) ([]lang.Config, error) {
	ev := &evaluation{inputs: map[addr.Addr]cty.Value{}}
	nodes := make([]*lang.Node, len(addrs))
	for i, a := range addrs {
		node, ok := g.Nodes.Get(a)
		if !ok {
			return nil, fault.New(fault.NotFound, "Plan again.", "the specification does not declare %s", a)
		}
		nodes[i] = node
		ev.prepare(node, inputs)
	}
	if len(ev.program.Roots) > 0 {
		var err error
		ev.results, err = call[[]outline.Value](ctx, e.process, outline.MethodRun, ev.program)
		if err != nil {
			return nil, err
		}
		e.count(outline.Work{Expressions: len(ev.results)}, 0)
	}
	configs := make([]lang.Config, len(nodes))
	for i, node := range nodes {
		configs[i] = ev.config(node)
	}
	return configs, nil
}

// evaluation fills in outlines for one set of inputs.
type evaluation struct {
	inputs map[addr.Addr]cty.Value
	// trial says that the inputs only stand in for values to come.
	trial bool

	// program holds the expressions whose inputs are all known, and results their values.
	program outline.Program
	numbers map[*outline.Term]int
	roots   map[*outline.Formula]int
	results []outline.Value
}

func (ev *evaluation) prepare(n *lang.Node, inputs func(addr.Addr) cty.Value) {
	if len(n.Reads) == 0 {
		return
	}
	for _, a := range n.Reads {
		if _, ok := ev.inputs[a]; !ok {
			ev.inputs[a] = inputs(a)
			if ev.inputs[a].Type() == cty.NilType {
				ev.inputs[a] = cty.DynamicVal
			}
		}
	}
	gather := func(v *outline.Value) {
		if v.Kind != outline.Expression {
			return
		}
		if known, _ := ev.survey(v.Formula.Reads); known {
			if ev.roots == nil {
				ev.roots = map[*outline.Formula]int{}
				ev.numbers = map[*outline.Term]int{}
			}
			ev.roots[v.Formula] = len(ev.program.Roots)
			if v.Formula.Asserted {
				ev.program.Asserted = append(ev.program.Asserted, len(ev.program.Roots))
			}
			ev.program.Roots = append(ev.program.Roots, ev.addTerm(recipeOf(n).terms, v.Formula.Term))
		}
	}
	recipeOf(n).body.Walk(gather)
	if recipeOf(n).importID != nil {
		recipeOf(n).importID.Walk(gather)
	}
}

// addTerm copies a term and those it depends on into the program, with literals for its inputs.
func (ev *evaluation) addTerm(terms []outline.Term, i int) int {
	if number, ok := ev.numbers[&terms[i]]; ok {
		return number
	}
	number := len(ev.program.Terms)
	t := terms[i]
	ev.numbers[&terms[i]] = number
	ev.program.Terms = append(ev.program.Terms, t)
	if t.Read != nil {
		value, found := ev.read(*t.Read)
		data := outline.Value{Kind: outline.Absent, Text: string(t.Read.Node.Addr.Append(t.Read.Path...))}
		if found {
			value, _ = value.UnmarkDeep()
			data = toOutline(value)
		}
		t.Fill(&data)
	}
	t.Deps = slices.Clone(t.Deps)
	for j, dep := range t.Deps {
		t.Deps[j] = ev.addTerm(terms, dep)
	}
	ev.program.Terms[number] = t
	return number
}

// read returns the part of an input that a read names, with the marks of all around it.
// If there is no such part, it returns a null with those marks.
func (ev *evaluation) read(read outline.Read) (cty.Value, bool) {
	v := ev.inputs[read.Node.Addr]
	for _, step := range read.Path {
		container, marks := v.Unmark()
		var found bool
		v, found = partOf(container, step)
		if !found {
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks), false
		}
		v = v.WithMarks(marks)
	}
	return v, true
}

func partOf(v cty.Value, step addr.Step) (cty.Value, bool) {
	t, ok := typeAt(v.Type(), step)
	switch {
	case !ok || v.IsNull():
		return v, false
	case !v.IsKnown() || v.Type().IsSetType() && !v.IsWhollyKnown():
		return cty.UnknownVal(t), true
	case v.Type().IsObjectType():
		return v.GetAttr(step.Label), true
	case step.IsIndex && step.Index >= v.LengthInt():
		return v, false
	case v.Type().IsSetType():
		return v.AsValueSlice()[step.Index], true
	case step.IsIndex:
		return v.Index(cty.NumberIntVal(int64(step.Index))), true
	}
	if key := cty.StringVal(step.Label); v.HasIndex(key).True() {
		return v.Index(key), true
	}
	return v, false
}

// survey reports whether all that is read is known, and returns all its marks.
func (ev *evaluation) survey(reads []outline.Read) (known bool, marks cty.ValueMarks) {
	known = true
	marks = cty.ValueMarks{}
	for _, read := range reads {
		v, _ := ev.read(read)
		v, more := v.UnmarkDeep()
		for mark := range more {
			marks[mark] = struct{}{}
		}
		known = known && v.IsWhollyKnown()
	}
	return known, marks
}

func (ev *evaluation) config(n *lang.Node) lang.Config {
	if n.Kind == lang.Assertion {
		return ev.assertion(n)
	}
	c := newChecker(n.Addr, n.Pos, &recipeOf(n).body)
	c.schema = recipeOf(n).block
	c.secret = isSecretOutput(n)
	root := lang.Place{Ephemeral: n.Kind == lang.Provider || n.Kind == lang.Ephemeral || n.Kind == lang.Call}
	value, _ := ev.fill(c, c.source, c.schema.ImpliedType(), root)
	if len(c.Problems) == 0 && c.source.Kind != outline.Struct {
		value = c.withoutMeta(value, recipeOf(n).meta)
	}
	var out lang.Config
	if len(c.Problems) == 0 {
		out.Value = c.Object(value, c.schema, root)
	}
	if len(c.Problems) == 0 {
		out.Value = c.finish(n, out.Value)
	}
	if recipeOf(n).importID != nil {
		out.Import = ev.importID(c, recipeOf(n).importID)
	}
	out.Diagnostics = c.Problems
	if len(c.Problems) > 0 {
		out.Value = cty.NilVal
	}
	return out
}

func isSecretOutput(n *lang.Node) bool {
	sensitive, ok := recipeOf(n).body.Field("sensitive")
	return n.Kind == lang.Output && ok && sensitive.Text != "false"
}

func (ev *evaluation) importID(c *checker, source *outline.Value) string {
	c.source = &outline.Value{Kind: outline.Struct, Keys: []string{"$import"}, Items: []outline.Value{*source}}
	p := lang.At("$import")
	id, _ := ev.fill(c, source, cty.String, p)
	id = c.Typed(id, cty.String, p)
	switch {
	case id.IsMarked():
		c.Fail(p, "may not be made from a secret, since the id is shown in the plan")
	case !id.IsKnown() && !ev.trial && len(c.Problems) == 0:
		c.Fail(p, "is not known until apply; apply what it reads first with `only`, then plan again")
	case id.IsKnown() && !id.IsNull():
		return id.AsString()
	}
	return ""
}
