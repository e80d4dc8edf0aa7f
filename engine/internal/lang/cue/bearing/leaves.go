package bearing

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// anyLabel stands in a path for a label that is computed, or for a pattern.
const anyLabel = "\x00"

// leaf is one value that the source gives to one path. It is immutable.
type leaf struct {
	path []string
	context
	// identity covers its path and its guards, and digest also its value.
	identity, digest [sha256.Size]byte
	lines            lineRange

	reads []mention
	// isName is set if the value is only a name, such as a.b, so that a part of it is a part of what that names.
	isName bool
	// isScalar is set if the value is a literal or an interpolation, which cannot decide what fields exist.
	isScalar bool
	// attribute is "tag" or "embed" if the value comes from outside.
	attribute string
}

type lineRange struct{ first, last int }

func (r lineRange) holds(line int) bool { return r.first <= line && line <= r.last }

func linesOf(node ast.Node) lineRange { return lineRange{node.Pos().Line(), node.End().Line()} }

// context is what decides whether a leaf exists, and where: the guards, loops and computed labels around it.
type context struct {
	guards     []mention
	guardLines []lineRange
	// ifLine is the line of the file's @if attribute, or 0.
	ifLine int
	// text spells it all.
	text string
	// variables gives what the variables of the loops stand for.
	variables map[string][]mention
}

var leavesByHash, _ = lru.New[string, []*leaf](1024) // Only a size below one is an error.

func leavesOf(file snapshot.File) ([]*leaf, error) {
	if leaves, known := leavesByHash.Get(file.Hash); known {
		return leaves, nil
	}
	syntax, err := parser.ParseFile(file.Path, file.Data)
	if err != nil {
		return nil, err
	}
	around := context{text: syntax.PackageName()}
	for _, decl := range syntax.Decls {
		if attribute, ok := decl.(*ast.Attribute); ok {
			around.text += attribute.Text
			if attribute.Name() == "if" {
				around.ifLine = attribute.Pos().Line()
			}
		}
	}
	d := &divider{data: file.Data}
	d.declarations(nil, around, syntax.Decls)
	leavesByHash.Add(file.Hash, d.leaves)
	return d.leaves, nil
}

// divider finds the leaves of one file.
type divider struct {
	data   []byte
	leaves []*leaf
}

func (d *divider) text(node ast.Node) string {
	end := min(node.End().Offset(), len(d.data))
	return string(d.data[min(node.Pos().Offset(), end):end])
}

func beneath(path []string, label string) []string { return append(slices.Clip(path), label) }

func (d *divider) declarations(path []string, around context, decls []ast.Decl) {
	for _, decl := range decls {
		switch x := decl.(type) {
		case *ast.Package, *ast.ImportDecl, *ast.Attribute, *ast.CommentGroup:
		case *ast.Field:
			d.field(path, around, x)
		case *ast.LetClause:
			d.value(beneath(path, x.Ident.Name), around, x.Expr)
		case *ast.EmbedDecl:
			d.value(path, around, x.Expr)
		case *ast.Comprehension:
			d.comprehension(path, around, x)
		default:
			d.add(&leaf{path: path, context: around}, decl)
		}
	}
}

func (d *divider) field(path []string, around context, x *ast.Field) {
	name, _, err := ast.LabelName(x.Label)
	if err != nil {
		name = anyLabel
		around = around.with(x.Label, d.text(x.Label), around.mentionsIn(x.Label).names)
	}
	at := beneath(path, name)
	around.text += x.Constraint.String()
	for _, alias := range aliasesOf(x) {
		other := &leaf{path: beneath(path, alias.Name), context: around, isName: true, reads: []mention{{path: at}}}
		d.list(other, alias)
	}
	for _, attribute := range x.Attrs {
		if kind := attribute.Name(); kind == "tag" || kind == "embed" {
			d.list(&leaf{path: at, context: around, attribute: kind, isScalar: kind == "tag"}, attribute)
		}
	}
	d.value(at, around, x.Value)
}

// aliasesOf returns the other names that a field has.
func aliasesOf(x *ast.Field) (names []*ast.Ident) {
	for _, part := range []ast.Node{x.Label, x.Value} {
		if alias, ok := part.(*ast.Alias); ok {
			names = append(names, alias.Ident)
		}
	}
	if x.Alias != nil && x.Alias.Field != nil {
		names = append(names, x.Alias.Field)
	}
	return names
}

func (d *divider) value(path []string, around context, value ast.Expr) {
	switch x := value.(type) {
	case *ast.Alias:
		d.value(path, around, x.Expr)
		return
	case *ast.ParenExpr:
		d.value(path, around, x.X)
		return
	case *ast.BinaryExpr:
		if x.Op == token.AND {
			d.value(path, around, x.X)
			d.value(path, around, x.Y)
			return
		}
	case *ast.StructLit:
		if len(x.Elts) > 0 {
			d.declarations(path, around, x.Elts)
			return
		}
	}
	_, _, isName := nameOf(value)
	d.add(&leaf{path: path, context: around, isName: isName, isScalar: isScalar(value)}, value)
}

func isScalar(value ast.Expr) bool {
	switch x := value.(type) {
	case *ast.BasicLit, *ast.Interpolation:
		return true
	case *ast.UnaryExpr:
		return isScalar(x.X)
	}
	return false
}

func (d *divider) comprehension(path []string, around context, x *ast.Comprehension) {
	if x.Fallback != nil {
		d.add(&leaf{path: path, context: around}, x)
		return
	}
	for _, clause := range x.Clauses {
		if loop, isLoop := clause.(*ast.ForClause); isLoop {
			around = around.looping(loop, d.text(loop))
		} else {
			around = around.with(clause, d.text(clause), around.mentionsIn(clause).names)
		}
	}
	d.value(path, around, x.Value)
}

func (c context) with(node ast.Node, text string, reads []mention) context {
	c.guards = slices.Concat(c.guards, reads)
	c.guardLines = append(slices.Clip(c.guardLines), linesOf(node))
	c.text += fmt.Sprintf("%q%v", text, reads)
	return c
}

// looping adds a loop. Over a name, as in "for k, v in services", the body exists for each label of services,
// and reads only the parts of v that it mentions.
func (c context) looping(loop *ast.ForClause, text string) context {
	source := c.mentionsIn(loop.Source).names
	var elements []mention
	if _, _, isName := nameOf(loop.Source); isName {
		for i, m := range source {
			elements = append(elements, m.then([]string{anyLabel}))
			source[i].onlyLabels = true
		}
	}
	c = c.with(loop, text, source)
	c.variables = maps.Clone(c.variables)
	if c.variables == nil {
		c.variables = map[string][]mention{}
	}
	c.variables[loop.Value.Name] = slices.Concat(c.variables[loop.Value.Name], elements)
	return c
}

// add lists a leaf with all that its syntax mentions.
func (d *divider) add(l *leaf, syntax ast.Node) {
	found := l.mentionsIn(syntax)
	l.attribute = found.attribute
	if !slices.Contains(l.path, "$depends_on") { // That reads no value.
		l.reads = found.names
	}
	l.text += found.imports
	d.list(l, syntax)
}

func (d *divider) list(l *leaf, syntax ast.Node) {
	l.lines = linesOf(syntax)
	l.identity = sha256.Sum256(fmt.Appendf(nil, "%q%s", l.path, l.text))
	l.digest = sha256.Sum256(fmt.Appendf(l.identity[:len(l.identity):len(l.identity)], "%q%v", d.text(syntax), l.reads))
	l.text = ""
	l.variables = nil
	d.leaves = append(d.leaves, l)
}
