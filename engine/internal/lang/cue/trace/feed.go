package trace

import (
	"bytes"
	"cmp"
	"fmt"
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

// A known value reaches CUE in one of three ways:
//
//   - A node with a declaration of its own is left out of the slice, and a stub with its values stands in.
//   - Any other, such as one in an instance of a template, is fed: what its source does not set is unified with it.
//   - What its source does set may differ from the record, as under ignore_changes, and cannot be unified with it.
//     So the node is fed its record as #$state, and an override makes the reader select from that.

// stubOf returns what stands in a slice for a node: its type, and its attributes as far as they are known.
func (r *Run) stubOf(node *outline.Input) ast.Expr {
	marks := slicing.Marks(node.Identity)
	if node.Whole {
		marks = slicing.NodeMark + ": true, " // json.Marshal(p) must not find $kind.
	}
	if r.marks[marks] == nil {
		r.marks[marks] = slicing.MustParseExpr("{" + marks + "...}").(*ast.StructLit)
	}
	var text []byte
	for i, name := range node.Value.Keys {
		if item := &node.Value.Items[i]; item.IsData() {
			text = append(item.AppendCUE(append(literal.String.Append(text, name), ':')), ',')
		}
	}
	stub := *r.marks[marks]
	if len(text) > 0 {
		stub.Elts = slices.Concat(slicing.MustParse(string(text)).Decls, stub.Elts)
	}
	return &stub
}

func (t *tracer) isFed(node *place, l label) bool { return t.fed[node.identity.Addr][l] != "" }

func (r *rewrites) setField(a addr.Addr, l label, text []byte) {
	if r.fed[a] == nil {
		r.fed[a] = map[label]string{}
	}
	r.fed[a][l] = string(text)
}

// feed adds a field to a node, from the next build on.
func (t *tracer) feed(node *place, l label, text []byte) {
	if !t.isFed(node, l) {
		t.setField(node.identity.Addr, l, text)
		t.changed = true
	}
}

// feedUnwritten gives the nodes that are no stubs what their source cannot set, before any trace asks for it.
// That saves most evaluations a second build.
func (r *Run) feedUnwritten() {
	for a, input := range r.Known {
		if r.targets == nil || r.IsStub(a) || r.targets[a] {
			continue
		}
		for i, name := range input.Value.Keys {
			if item := &input.Value.Items[i]; item.IsData() && !slices.Contains(input.Written, name) {
				r.setField(a, outline.Named(name), item.AppendCUE(nil))
			}
		}
	}
}

// needsRecord reports whether a node's values are known, and yet not in the slice.
func (t *tracer) needsRecord(node *place) bool {
	a := node.identity.Addr
	_, known := t.Known[a]
	return known && !t.IsStub(a) && !t.targets[a]
}

func (t *tracer) feedAttribute(view *place) {
	if value := t.known(view); t.needsRecord(view.of) && value.IsData() && !t.isWritten(view.of, view.label) {
		t.feed(view.of, view.label, value.AppendCUE(nil))
	}
}

// feedWhole feeds a node that is read as one value. Making the view of an attribute is what feeds that.
func (t *tracer) feedWhole(node *place) {
	if record := t.Known[node.identity.Addr].Value; record.Kind == outline.Struct {
		t.feed(node, stateLabel, record.AppendOpen(nil))
		for _, name := range record.Keys {
			t.child(t.enter(node), outline.Named(name))
		}
	}
}

// recordOrSource is the record of (A) if that is a node which has been fed one, and else (A) itself.
const recordOrSource = "[if (A).#$state != _|_ {(A).#$state}, if (A).#$state == _|_ {(A)}][0]"

// overrideSelection makes x.a or x[k] select from the record of x, if x may be a node whose source says otherwise.
// The same text may select from plain data in another instance of its template, so it does as before for that.
func (t *tracer) overrideSelection(expr ast.Expr, base *place, l label) {
	for _, node := range t.linked(base) {
		if !t.needsRecord(node) || !t.differs(node, l) {
			continue
		}
		t.feed(node, stateLabel, new(t.Known[node.identity.Addr].Value).AppendOpen(nil))
		switch x := expr.(type) {
		case *ast.IndexExpr:
			t.rewriteOnce(&t.overrides, x, x.Pos(), wrap(&x.X, recordOrSource))
		case *ast.SelectorExpr:
			const text = "[if (A).#$state.%[1]s != _|_ {%[1]s: (A).#$state.%[1]s}, " +
				"if (A).#$state.%[1]s == _|_ {%[1]s: (A).%[1]s}][0]"
			t.rewriteOnce(&t.overrides, x, x.Pos(), wrap(&x.X, fmt.Sprintf(text, literal.String.Quote(l.Name))))
		}
	}
}

// overrideArgument gives a builtin the record of a node, as in json.Marshal(p).
func (t *tracer) overrideArgument(slot *ast.Expr, argument *place) {
	type key struct{ slot *ast.Expr } // The slot itself is the key of its mute.
	for _, node := range t.linked(argument) {
		if node.readWhole && t.needsRecord(node) {
			t.rewriteOnce(&t.overrides, key{slot}, (*slot).Pos(), wrap(slot, recordOrSource))
		}
	}
}

// differs reports whether the source sets an attribute, and CUE would not find its known value there.
func (t *tracer) differs(node *place, l label) bool {
	known, ok := new(t.Known[node.identity.Addr].Value).Field(l.Name)
	if !ok || !known.IsData() || !t.isWritten(node, l) {
		return false
	}
	k := t.child(node, l)
	if !t.isStatic(t.ask(k, wholly)) {
		return true
	}
	written := exportPlace(k)
	recorded := outline.Respell(*known, &written)
	return !bytes.Equal(recorded.AppendCUE(nil), written.AppendCUE(nil))
}

// feeding is the tree of the paths that lead to fed nodes.
type feeding struct {
	kids map[addr.Step]*feeding
	text string
}

// overlay returns a file of patterns that adds the fed fields, such as ["shop"]: ["key"]: hex: "1f".
// A pattern declares no field, so it changes no order.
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
		for _, l := range slices.SortedFunc(maps.Keys(fields), label.Compare) {
			at.text += l.Selector().String() + ": " + fields[l] + "\n"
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
