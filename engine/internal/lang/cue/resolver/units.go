package resolver

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

type path []label

// What a declaration may depend on beside the fields of its package. No let clause has these names.
var (
	tagsPath  = path{{"@tags", binding}}
	filesPath = path{{"@files", binding}}
)

// unit is the smallest part of a file that is told apart when the file changes: a
// declaration, other than a plain struct, that is reached through plain structs alone.
type unit struct {
	// key is equal for units that are written alike, at the same place.
	key digest
	// writes holds the paths that it may declare something at or beneath.
	writes   []path
	mentions []mention
	// targets is set for a keyed loop, whose first mention is its source.
	targets []target
	// orders says that the unit stands only for the order of the fields at its one path.
	orders bool
}

// mention is a reference, as far as its path is written out.
type mention struct {
	path path
	// unbound is set if the file does not declare the first label.
	unbound *ast.Ident
}

// scanner finds the units of one file, and the mistakes that its syntax alone shows.
type scanner struct {
	file     *file
	units    []*unit
	problems []fault.Diagnostic
	// places gives the path of each open scope whose fields the index knows.
	places map[ast.Node]path
	// around holds the enclosing fields and structs.
	around []ast.Node
	// orders lists the labels of each plain struct as they come.
	orders map[string]*ordering
	unit   *unit
}

type ordering struct {
	path   path
	labels []byte
}

func (p path) with(l label) path { return append(slices.Clip(p), l) }

func (p path) appendTo(b []byte) []byte {
	for _, l := range p {
		b = append(appendString(b, l.name), byte(l.kind))
	}
	return append(b, 0xff)
}

func scan(f *file) ([]*unit, []fault.Diagnostic) {
	s := &scanner{file: f, places: map[ast.Node]path{}, orders: map[string]*ordering{}}
	s.spine(f.syntax, f.syntax.Decls, nil)
	for key, o := range s.orders {
		s.units = append(s.units, &unit{key: sha256.Sum256(append([]byte(key), o.labels...)), writes: []path{o.path}, orders: true})
	}
	return s.units, s.problems
}

func (s *scanner) spine(scope ast.Node, decls []ast.Decl, at path) {
	s.places[scope], s.around = at, append(s.around, scope)
	for _, decl := range decls {
		switch x := decl.(type) {
		case *ast.Package, *ast.ImportDecl, *ast.CommentGroup, *ast.Attribute:
		case *ast.LetClause:
			s.addUnit(decl, []path{at.with(label{x.Ident.Name, binding})})
		case *ast.Field:
			s.field(x, at)
		default:
			s.dynamic(decl, at)
		}
	}
	delete(s.places, scope)
	s.around = s.around[:len(s.around)-1]
}

func (s *scanner) field(x *ast.Field, at path) {
	l, static := staticLabel(x.Label, "")
	if !static {
		s.dynamic(x, at)
		return
	}
	s.order(at, l)
	if inner, ok := plainStruct(x, l); ok {
		s.spine(inner, inner.Elts, at.with(l))
	} else {
		s.addUnit(x, []path{at.with(l)})
	}
}

func (s *scanner) order(at path, l label) {
	if len(at) == 0 {
		return
	}
	key := string(at.appendTo(nil))
	if s.orders[key] == nil {
		s.orders[key] = &ordering{path: at}
	}
	s.orders[key].labels = path{l}.appendTo(s.orders[key].labels)
}

// dynamic adds a comprehension, embedding, pattern or computed field.
func (s *scanner) dynamic(decl ast.Decl, at path) {
	t := newTask(decl, "")
	writes := []path{at}
	if !t.heads.any && !t.embeds {
		writes = nil
		for _, l := range t.heads.labels {
			s.order(at, l)
			writes = append(writes, at.with(l))
		}
	}
	// The fields of a comprehension's body are fields of the struct that holds it.
	var bodies func(ast.Decl)
	bodies = func(decl ast.Decl) {
		if x, ok := decl.(*ast.Comprehension); ok {
			if body, ok := x.Value.(*ast.StructLit); ok {
				s.places[body] = at
				for _, inner := range body.Elts {
					bodies(inner)
				}
			}
		}
	}
	bodies(decl)
	targets := keyedTargets(decl)
	for i, t := range targets {
		for depth, scope := range t.scopes {
			s.places[scope] = slices.Concat(at, t.path[:depth])
		}
		targets[i].path = slices.Concat(at, t.path)
	}
	s.addUnit(decl, writes)
	s.unit.targets = targets
}

func (s *scanner) addUnit(decl ast.Decl, writes []path) {
	s.unit = &unit{writes: writes}
	s.walk(decl)
	start := position(decl.Pos())
	b := binary.AppendVarint(binary.AppendVarint(nil, int64(start.Line)), int64(start.Column))
	b = append(b, s.file.text(decl)...)
	for _, p := range writes {
		b = p.appendTo(b)
	}
	for _, m := range s.unit.mentions {
		b = m.path.appendTo(b)
	}
	s.unit.key = sha256.Sum256(b)
	s.units = append(s.units, s.unit)
}

func (s *scanner) walk(node ast.Node) { ast.Walk(node, s.visit, nil) }

// visit finds the mentions in a unit, and refuses any syntax that the resolver does not know.
func (s *scanner) visit(node ast.Node) bool {
	switch x := node.(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		s.reference(x, nil)
		return false
	case *ast.Field:
		s.innerField(x)
		return false
	case *ast.StructLit:
		s.around = append(s.around, x)
		for _, decl := range x.Elts {
			s.walk(decl)
		}
		s.around = s.around[:len(s.around)-1]
		return false
	case *ast.Alias:
		s.walk(x.Expr)
		return false
	case *ast.LetClause:
		s.walk(x.Expr)
		return false
	case *ast.ForClause:
		if ident, ok := x.Source.(*ast.Ident); ok && s.loopsOverItself(ident) {
			s.refuseHiding(ident, "... "+ident.Name+" ...")
		}
		s.walk(x.Source)
		return false
	case *ast.BasicLit, *ast.BottomLit, *ast.Interpolation, *ast.ListLit, *ast.Ellipsis, *ast.IfClause, *ast.Comprehension,
		*ast.ParenExpr, *ast.SliceExpr, *ast.CallExpr, *ast.UnaryExpr, *ast.BinaryExpr, *ast.EmbedDecl,
		*ast.Attribute, *ast.CommentGroup, *ast.Comment:
		return true
	}
	s.refuse(node.Pos(), "%s", unsupported(node))
	return false
}

func (s *scanner) refuse(pos token.Pos, format string, args ...any) {
	s.problems = append(s.problems, outline.Diagnose(position(pos), "", format, args...))
}

func (s *scanner) innerField(x *ast.Field) {
	if x.Alias != nil {
		s.refuse(x.Alias.Pos(), "%s", unsupported(x.Alias))
	}
	if _, static := staticLabel(x.Label, ""); !static {
		s.walk(bareLabel(x.Label))
	}
	for _, attribute := range x.Attrs {
		switch attribute.Name() {
		case "tag":
			s.file.tags = append(s.file.tags, attribute)
			s.mention(mention{path: tagsPath})
		case "embed":
			s.mention(mention{path: filesPath})
		}
	}
	s.around = append(s.around, x)
	s.walk(x.Value)
	s.around = s.around[:len(s.around)-1]
}

func (s *scanner) mention(m mention) { s.unit.mentions = append(s.unit.mentions, m) }

// reference notes the path of a chain of selections, of which rest is the end.
func (s *scanner) reference(node ast.Node, rest path) {
	switch x := node.(type) {
	case *ast.SelectorExpr:
		l, _ := staticLabel(x.Sel, "")
		s.reference(x.X, append(path{l}, rest...))
	case *ast.IndexExpr:
		s.walk(x.Index)
		if lit, ok := x.Index.(*ast.BasicLit); ok && lit.Kind == token.STRING {
			l, _ := staticLabel(lit, "")
			s.reference(x.X, append(path{l}, rest...))
		} else {
			s.reference(x.X, nil)
		}
	case *ast.Ident:
		s.ident(x, rest)
	default:
		s.walk(node)
	}
}

func (s *scanner) ident(x *ast.Ident, rest path) {
	l := identLabel(x.Name, "")
	at, known := s.places[x.Scope]
	switch node := x.Node.(type) {
	case nil:
		if x.Name != "_" {
			s.mention(mention{append(path{l}, rest...), x})
		}
		return
	case *ast.ImportSpec:
		s.mention(mention{path: filesPath.with(label{importPath(node), binding})})
		return
	case *ast.LetClause:
		l, rest = label{x.Name, binding}, nil
	case *ast.Field:
		var static bool
		if l, static = staticLabel(node.Label, ""); !static && known {
			s.mention(mention{path: at})
			return
		}
	}
	if known {
		s.mention(mention{path: slices.Concat(at, path{l}, rest)})
	}
	s.checkHiding(x)
}
