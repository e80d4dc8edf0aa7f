package trace

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

func (t *tracer) isFed(node *place, l label) bool {
	return t.fed[node.identity.Addr][literal.String.Quote(l.Name)] != ""
}

func (r *rewrites) setField(a addr.Addr, name, text string) (isNew bool) {
	if r.fed[a] == nil {
		r.fed[a] = map[string]string{}
	}
	isNew = r.fed[a][name] == ""
	if isNew {
		r.fed[a][name] = text
	}
	return isNew
}

func (t *tracer) feedField(a addr.Addr, name, text string) {
	if t.setField(a, name, text) {
		t.changed = true
	}
}

// feedUnwritten gives the nodes that are no stubs what their source cannot set, before any trace asks for it.
func (r *Run) feedUnwritten() {
	for a, input := range r.Known {
		if _, stubbed := r.Stubs[a]; stubbed || r.targets[a] {
			continue
		}
		for i, name := range input.Value.Keys {
			if item := &input.Value.Items[i]; item.Kind <= outline.Struct && !slices.Contains(input.Written, name) {
				r.setField(a, literal.String.Quote(name), string(item.AppendCUE(nil)))
			}
		}
	}
}

// needsRecord reports whether a node's values are known, and yet not in the slice.
func (t *tracer) needsRecord(node *place) bool {
	_, known := t.Known[node.identity.Addr]
	_, stubbed := t.Stubs[node.identity.Addr]
	return known && !stubbed && !t.targets[node.identity.Addr]
}

// feed hands CUE the known values that were read. One that the source does not set is unified with the node.
// One that it sets may differ from the record, as under ignore_changes, so the reader is sent to the record.
func (t *tracer) feed() {
	for node := range t.wholeNodes {
		if input, ok := t.Known[node.identity.Addr]; ok && input.Value.Kind == outline.Struct {
			t.feedRecord(node)
			for _, name := range input.Value.Keys {
				t.child(t.enter(node), outline.Named(name))
			}
		}
	}
	for i := 0; i < len(t.viewed); i++ { //nolint:intrange // The list can grow during the loop.
		view := t.viewed[i]
		if value := t.known(view); t.needsRecord(view.of) && value.Kind <= outline.Struct &&
			!t.isWritten(view.of, view.label) {
			t.feedField(view.of.identity.Addr, literal.String.Quote(view.label.Name), string(value.AppendCUE(nil)))
		}
	}
	for i := 0; i < len(t.selections); i++ { //nolint:intrange // The list can grow during the loop.
		s := t.selections[i]
		for _, node := range t.linked(s.base) {
			if t.needsRecord(node) && t.differs(node, s.label) {
				t.feedRecord(node)
				t.rewriteOnce(&t.overrides, s.expr, s.expr.Pos(), overrideSelection(s))
			}
		}
	}
	for _, a := range t.arguments {
		if slices.ContainsFunc(t.linked(a.place), func(node *place) bool {
			return t.wholeNodes[node] && t.needsRecord(node)
		}) {
			t.rewriteOnce(&t.overrides, argument{slot: a.slot}, (*a.slot).Pos(), func() func() {
				return set(a.slot, recordOr(*a.slot))
			})
		}
	}
}

// linked returns the nodes that a place stands for.
func (t *tracer) linked(p *place) (nodes []*place) {
	for _, it := range p.atoms {
		if it.link != nil && isContainer(it) {
			node := it.link.of
			if original := t.original(node); original != nil {
				node = original.link.of
			}
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// differs reports whether the source sets an attribute, and CUE would not find its known value there.
func (t *tracer) differs(node *place, l label) bool {
	input := t.Known[node.identity.Addr]
	known, ok := input.Value.Field(l.Name)
	if !ok || known.Kind > outline.Struct || !t.isWritten(node, l) {
		return false
	}
	k := t.child(node, l)
	if !t.isStatic(t.ask(k, wholly)) {
		return true
	}
	written := t.exportPlace(k)
	recorded := outline.Respell(*known, &written)
	return !bytes.Equal(recorded.AppendCUE(nil), written.AppendCUE(nil))
}

func (t *tracer) feedRecord(node *place) {
	record := t.Known[node.identity.Addr].Value
	t.feedField(node.identity.Addr, stateLabel.Name, string(record.AppendOpen(nil)))
}

func recordOf(x ast.Expr) ast.Expr {
	return &ast.SelectorExpr{X: x, Sel: ast.NewIdent(stateLabel.Name)}
}

func recordOr(x ast.Expr) ast.Expr { return choose(recordOf(x), recordOf(x), x) }

// overrideSelection makes x.a select from the record of x where that has an a, and from x as before elsewhere.
func overrideSelection(s selection) rewrite {
	return func() func() {
		x, isSelector := s.expr.(*ast.SelectorExpr)
		if !isSelector {
			index := s.expr.(*ast.IndexExpr)
			return set(&index.X, recordOr(index.X))
		}
		holding := func(from ast.Expr) ast.Expr {
			value := &ast.SelectorExpr{X: from, Sel: x.Sel}
			return &ast.StructLit{Elts: []ast.Decl{&ast.Field{Label: ast.NewString(s.label.Name), Value: value}}}
		}
		recorded := &ast.SelectorExpr{X: recordOf(x.X), Sel: x.Sel}
		return set(&x.X, choose(recorded, holding(recordOf(x.X)), holding(x.X)))
	}
}

// Stub returns what stands in a slice for a node: its type, and its attributes as far as they are known.
func (r *Run) Stub(node outline.Input) ast.Expr {
	r.Stubs[node.Addr] = node
	text := []byte("x: {" + slicing.Marks(node.Identity))
	if node.Whole {
		text = []byte("x: {" + slicing.NodeMark + ": true, ")
	}
	for i, name := range node.Value.Keys {
		if item := &node.Value.Items[i]; item.Kind <= outline.Struct {
			text = append(item.AppendCUE(append(literal.String.Append(text, name), ':')), ',')
		}
	}
	return slicing.MustParse(string(text) + "...}").Decls[0].(*ast.Field).Value
}

// feeding is the tree of the paths that lead to fed nodes.
type feeding struct {
	kids map[addr.Step]*feeding
	text string
}

// overlay returns a file of patterns that adds the fed fields. A pattern declares no field, so it changes no order.
func (r *rewrites) overlay() []*ast.File {
	if len(r.fed) == 0 {
		return nil
	}
	root := &feeding{kids: map[addr.Step]*feeding{}}
	for a, fields := range r.fed {
		at := root
		for _, step := range a.Steps() {
			if at.kids[step] == nil {
				at.kids[step] = &feeding{kids: map[addr.Step]*feeding{}}
			}
			at = at.kids[step]
		}
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			at.text += name + ": " + fields[name] + "\n"
		}
	}
	var tables []string
	text := root.write(&tables)
	return []*ast.File{slicing.MustParse("package estate\n" + text + "\n" + strings.Join(tables, "\n"))}
}

// write returns the declarations of a struct. A wide one gets one pattern and a table, since
// CUE matches every pattern against every field.
func (f *feeding) write(tables *[]string) string {
	const narrow = 8
	steps := slices.SortedFunc(maps.Keys(f.kids), func(a, b addr.Step) int {
		return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.Label, b.Label))
	})
	if len(steps) > 0 && steps[0].IsIndex {
		elements := slices.Repeat([]string{"_"}, steps[len(steps)-1].Index+1)
		for _, step := range steps {
			elements[step.Index] = "{" + f.kids[step].write(tables) + "}"
		}
		return "[" + strings.Join(elements, ", ") + ", ...]"
	}
	var text strings.Builder
	var names []string
	for _, step := range steps {
		key := literal.String.Quote(step.Label)
		if len(steps) <= narrow {
			key = "[" + key + "]"
		}
		text.WriteString(key + ": {" + f.kids[step].write(tables) + "}\n")
		names = append(names, regexp.QuoteMeta(step.Label))
	}
	if len(steps) <= narrow {
		return f.text + text.String()
	}
	table := "table$" + strconv.Itoa(len(*tables))
	*tables = append(*tables, "let "+table+" = {"+text.String()+"}")
	return "[key$= =~" + literal.String.Quote("^(?:"+strings.Join(names, "|")+")$") + "]: " + table + "[key$]\n"
}
