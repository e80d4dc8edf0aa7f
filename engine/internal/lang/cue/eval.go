package cue

import (
	"context"
	"maps"
	"slices"
	"strings"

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
	ev := &evaluation{valueOf: inputs, inputs: map[addr.Addr]cty.Value{}, surveyed: map[*readList]survey{}}
	q := newQuery(ev, g)
	nodes := make([]*lang.Node, len(addrs))
	for i, a := range addrs {
		node, ok := g.Nodes.Get(a)
		if !ok || lang.IsGroup(a) {
			return nil, fault.New(fault.NotFound, "Plan again.", "the specification does not declare %s", a)
		}
		nodes[i] = node
		if ev.needsCUE(node) {
			q.add(node)
		}
	}
	if err := e.ask(ctx, q); err != nil {
		return nil, err
	}
	const mostRetries = 50
	retries := 0
	configs := make([]lang.Config, len(nodes))
	for i, node := range nodes {
		configs[i] = ev.config(node)
		if len(configs[i].Diagnostics) == 0 || len(q.Targets) < 2 || ev.results[node.Addr] == nil ||
			retries == mostRetries {
			continue
		}
		// The mistake of another node may have spread to this one, or that one's secrets may be withholding its words.
		retries++
		alone, err := e.Eval(ctx, g, addrs[i:i+1], ev.input)
		if err != nil {
			return nil, err
		}
		configs[i] = alone[0]
	}
	return configs, nil
}

// evaluation fills in outlines for one set of inputs.
type evaluation struct {
	valueOf func(addr.Addr) cty.Value
	inputs  map[addr.Addr]cty.Value
	// stranger is set instead for a trial, in which it stands in for the values to come.
	stranger func(outline.Identity) cty.Value
	surveyed map[*readList]survey

	// results holds what CUE gave, and secret says that it was given a secret.
	results outline.Results
	secret  bool
}

func (ev *evaluation) input(a addr.Addr) cty.Value {
	v, ok := ev.inputs[a]
	if !ok {
		v = ev.valueOf(a)
		if v.Type() == cty.NilType {
			v = cty.DynamicVal
		}
		ev.inputs[a] = v
	}
	return v
}

func (r *recipe) values() []*outline.Value {
	if r.importID == nil {
		return []*outline.Value{&r.body}
	}
	return []*outline.Value{&r.body, r.importID}
}

// needsCUE reports whether a node has a gap that CUE can fill on these inputs.
func (ev *evaluation) needsCUE(n *lang.Node) (needed bool) {
	r := recipeOf(n)
	isKnown := func(formula *outline.Formula) bool { return formula != nil && ev.survey(r.lists, formula).known }
	for _, v := range r.values() {
		v.Walk(func(part *outline.Value) {
			isGap := part.Kind != outline.Reference && part.Kind != outline.Unknown
			needed = needed || isGap && (isKnown(part.Formula) || isKnown(part.Check))
		})
	}
	return needed
}

// read returns the part of an input that a read names, with the marks of all around it.
// If there is no such part, it returns a null with those marks.
func (ev *evaluation) read(read outline.Read) (cty.Value, bool) {
	if ev.stranger != nil {
		return follow(ev.stranger(read.Node), read.Path)
	}
	return follow(ev.input(read.Node.Addr), read.Path)
}

func follow(v cty.Value, path []addr.Step) (cty.Value, bool) {
	for _, step := range path {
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

// survey says whether all that is read is known, and has all its marks.
type survey struct {
	known bool
	marks cty.ValueMarks
}

func (ev *evaluation) survey(lists []*readList, formula *outline.Formula) survey {
	all := ev.surveyReads(formula.Reads)
	for _, i := range formula.Shared {
		one, ok := ev.surveyed[lists[i]]
		if ev.stranger != nil {
			one = lists[i].trial
		} else if !ok {
			one = ev.surveyReads(lists[i].reads)
			ev.surveyed[lists[i]] = one
		}
		all.known = all.known && one.known
		maps.Copy(all.marks, one.marks)
	}
	return all
}

func (ev *evaluation) surveyReads(reads []outline.Read) survey {
	all := survey{known: ev.stranger == nil, marks: cty.ValueMarks{}}
	for _, read := range reads {
		v, _ := ev.read(read)
		v, marks := v.UnmarkDeep()
		maps.Copy(all.marks, marks)
		all.known = all.known && v.IsWhollyKnown()
	}
	return all
}

func (ev *evaluation) config(n *lang.Node) lang.Config {
	config := ev.evaluate(n)
	for i, d := range config.Diagnostics {
		config.Diagnostics[i] = atDeclaration(d, n)
	}
	return config
}

// atDeclaration starts a mistake at the node's declaration if all its places lie in dependencies,
// as when cidr.#Host is given a number that is too large. The user could edit none of those.
func atDeclaration(d fault.Diagnostic, n *lang.Node) fault.Diagnostic {
	places := append([]fault.Position{d.Position()}, d.Related...)
	isOwn := func(at fault.Position) bool { return !strings.Contains(at.File, "cue.mod/pkg/") }
	if slices.ContainsFunc(places, isOwn) || !isOwn(n.Pos) {
		return d
	}
	return movedTo(d, n.Pos, places)
}

func movedTo(d fault.Diagnostic, pos fault.Position, related []fault.Position) fault.Diagnostic {
	moved := lang.Diagnose(pos, addr.Addr(d.Addr), "%s", d.Message)
	moved.Related = related
	return moved
}

func (ev *evaluation) evaluate(n *lang.Node) lang.Config {
	r := recipeOf(n)
	c := newChecker(n.Addr, n.Pos, &r.body)
	c.schema = r.block
	c.secret = isSecretOutput(n)
	c.lists = r.lists
	c.result = ev.results[n.Addr]
	if n.Kind == lang.Assertion {
		c.Addr = outline.Spell(r.path)
		if c.result != nil && c.result.Kind == outline.Invalid {
			c.invalid(c.result, lang.Place{Secret: ev.secret})
			return lang.Config{Diagnostics: c.Problems}
		}
		return lang.Config{Value: cty.EmptyObjectVal}
	}
	root := lang.Place{Ephemeral: n.Kind == lang.Provider || n.Kind == lang.Ephemeral || n.Kind == lang.Call}
	value, _ := ev.fill(c, c.source, withoutImport(c.result), c.schema.ImpliedType(), root)
	var out lang.Config
	if len(c.Problems) == 0 {
		out.Value = c.Object(value, c.schema, root)
	}
	if len(c.Problems) == 0 {
		out.Value = c.finish(n, out.Value)
	}
	if r.importID != nil {
		out.Import = ev.importID(c, r.importID)
	}
	out.Diagnostics = c.Problems
	if len(c.Problems) > 0 {
		out.Value = cty.NilVal
	}
	return out
}

func withoutImport(result *outline.Value) *outline.Value {
	if result == nil || !slices.ContainsFunc(result.Keys, isMeta) {
		return result
	}
	out := *result
	i := slices.IndexFunc(out.Keys, isMeta)
	out.Keys = slices.Delete(slices.Clone(out.Keys), i, i+1)
	out.Items = slices.Delete(slices.Clone(out.Items), i, i+1)
	return &out
}

func isSecretOutput(n *lang.Node) bool {
	sensitive, ok := recipeOf(n).body.Field("sensitive")
	return n.Kind == lang.Output && ok && sensitive.Text != "false"
}

func (ev *evaluation) importID(c *checker, source *outline.Value) string {
	c.source = &outline.Value{Kind: outline.Struct, Keys: []string{"$import"}, Items: []outline.Value{*source}}
	p := lang.At("$import")
	id, _ := ev.fill(c, source, part(c.result, addr.Step{Label: "$import"}), cty.String, p)
	id = c.Typed(id, cty.String, p)
	switch {
	case id.IsMarked():
		c.Fail(p, "may not be made from a secret, since the id is shown in the plan")
	case !id.IsKnown() && ev.stranger == nil && len(c.Problems) == 0:
		c.Fail(p, "is not known until apply; apply what it reads first with `only`, then plan again")
	case id.IsKnown() && !id.IsNull():
		return id.AsString()
	}
	return ""
}
