package cue

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

var _ lang.Quoter = Language{}

// Locate returns the labels of a node's address, as far as its first index.
func (Language) Locate(node *lang.Node) (labels, callers []string) {
	for _, step := range node.Addr.Steps() {
		if step.IsIndex {
			break
		}
		labels = append(labels, step.Label)
	}
	return labels, nil
}

// ReadFile returns an embedded file.
func (Language) ReadFile(src *snapshot.Snapshot, name string) ([]byte, bool) {
	file, found := src.File(name)
	return file.Data, found
}

// Sketch divides a file into the declarations that plain structs lead to. In
//
//	all: {port: #Port, conf: #File & {content: port.id}}
//
// all is divided, and all.port and all.conf are each quoted whole. So is a comprehension.
func (Language) Sketch(file snapshot.File) *lang.Sketch {
	if path.Ext(file.Path) != ".cue" || strings.HasPrefix(file.Path, "cue.mod/gen/") {
		return nil
	}
	syntax, err := parser.ParseFile(file.Path, file.Data, parser.ParseComments)
	if err != nil {
		return nil
	}
	s := &sketcher{
		Sketch: lang.Sketch{Values: map[lang.Point][]lang.Span{}},
		file:   file,
		plain:  map[ast.Node][]string{syntax: {}},
		locals: map[ast.Node]ast.Node{},
	}
	s.declare(nil, syntax.Decls, -1)
	ast.Walk(syntax, s.noteLocal, nil)
	ast.Walk(syntax, s.visit, nil)
	return &s.Sketch
}

type sketcher struct {
	lang.Sketch
	file snapshot.File
	// plain gives the path of each struct that is divided.
	plain map[ast.Node][]string
	// locals gives the declaration of each node that an identifier may resolve to.
	locals map[ast.Node]ast.Node
}

func spanOf(node ast.Node) lang.Span {
	return lang.Span{Start: node.Pos().Offset(), End: node.End().Offset()}
}

// declare lists the declarations of a plain struct. Without braces, as in a: b: 1, they start where its field does.
func (s *sketcher) declare(at []string, decls []ast.Decl, start int) {
	for _, decl := range decls {
		span := spanOf(decl)
		if start >= 0 {
			span.Start = start
		}
		field, isField := decl.(*ast.Field)
		for _, label := range labelsOf(decl, len(at) == 0) {
			d := lang.Declaration{Span: span, Path: append(slices.Clip(at), label)}
			var inner *ast.StructLit
			if isField && label != lang.AnyLabel && label != unnamed {
				inner, d.Divided = field.Value.(*ast.StructLit)
			}
			s.Declarations = append(s.Declarations, d)
			if !d.Divided {
				continue
			}
			s.plain[inner] = d.Path
			if inner.Lbrace.IsValid() {
				s.declare(d.Path, inner.Elts, -1)
			} else {
				s.declare(d.Path, inner.Elts, span.Start)
			}
		}
	}
}

// unnamed is the label of a declaration at the top of a file whose own labels are computed.
// It belongs only to the nodes that stand in it; as AnyLabel it would be source of every node.
const unnamed = "(computed)"

// labelsOf lists the labels that a declaration may write.
func labelsOf(decl ast.Node, atTop bool) (labels []string) {
	computed := []string{lang.AnyLabel}
	if atTop {
		computed = []string{unnamed}
	}
	switch x := decl.(type) {
	case *ast.Field:
		if _, isPattern := outline.LabelOf(x).(*ast.ListLit); isPattern {
			return []string{lang.AnyLabel}
		}
		if name, _, err := ast.LabelName(x.Label); err == nil {
			return []string{name}
		}
		return computed
	case *ast.LetClause:
		return []string{x.Ident.Name}
	case *ast.Comprehension:
		return labelsOf(x.Value, atTop)
	case *ast.StructLit:
		for _, inner := range x.Elts {
			if _, isLet := inner.(*ast.LetClause); !isLet {
				labels = append(labels, labelsOf(inner, atTop)...)
			}
		}
		slices.Sort(labels)
		return slices.Compact(labels)
	case *ast.EmbedDecl:
		if inner, isStruct := x.Expr.(*ast.StructLit); isStruct {
			return labelsOf(inner, atTop)
		}
		return []string{lang.AnyLabel}
	default:
		return nil
	}
}

func (s *sketcher) noteLocal(node ast.Node) bool {
	switch x := node.(type) {
	case *ast.Field:
		s.locals[x] = x
		s.locals[x.Value] = x
	case *ast.LetClause:
		s.locals[x] = x
	case *ast.ForClause:
		s.locals[x] = x
		s.locals[x.Value] = x
		if x.Key != nil {
			s.locals[x.Key] = x
		}
	}
	return true
}

func (s *sketcher) visit(node ast.Node) bool {
	if expr, ok := node.(ast.Expr); ok && expr.Pos().IsValid() {
		pos := expr.Pos().Position()
		point := lang.Point{Line: pos.Line, Column: pos.Column}
		if s.Values[point] == nil { // The outermost expression that starts here comes first.
			s.Values[point] = []lang.Span{spanOf(expr)}
		}
	}
	switch x := node.(type) {
	case *ast.ImportDecl, *ast.Package:
		return false
	case *ast.Comment:
		span := lang.Span{Start: x.Slash.Offset() + len("//"), End: x.Slash.Offset() + len(x.Text)}
		s.Literals = append(s.Literals, lang.Literal{Span: span, Text: x.Text, IsComment: true})
	case *ast.Field:
		s.field(x)
		return false
	case *ast.BasicLit:
		s.literal(x)
	case *ast.SelectorExpr:
		return !s.mention(x)
	case *ast.Ident:
		s.mention(x)
	}
	return true
}

var embeddedFile = regexp.MustCompile(`\bfile\s*=\s*"?([^",)]+)`)

// field visits all but a plain label, which is neither a literal nor a mention.
func (s *sketcher) field(x *ast.Field) {
	name, _, err := ast.LabelName(x.Label)
	if err != nil {
		ast.Walk(x.Label, s.visit, nil)
	}
	for _, comments := range ast.Comments(x) {
		ast.Walk(comments, s.visit, nil)
	}
	ast.Walk(x.Value, s.visit, nil)
	if lang.NamesSecret(name) && isPlainValue(x.Value) {
		s.Secrets = append(s.Secrets, spanOf(x.Value))
	}
	for _, attribute := range x.Attrs {
		if name, arguments := attribute.Split(); name == "tag" {
			tag, _, _ := strings.Cut(arguments, ",")
			s.Mentions = append(s.Mentions, lang.Mention{At: x.Value.Pos().Offset(), Tag: strings.Trim(tag, `" `)})
		}
		named := embeddedFile.FindStringSubmatch(attribute.Text)
		if attribute.Name() != "embed" || named == nil {
			continue
		}
		name := path.Join(path.Dir(s.file.Path), named[1])
		at := x.Value.Pos().Offset() // A position points at the value, so the mention stands in that.
		s.Mentions = append(s.Mentions, lang.Mention{At: at, File: name, Template: s.runsTemplates(name)})
	}
}

// runsTemplates guesses that an embedded file is a template from its name, and from what the file beside it imports.
func (s *sketcher) runsTemplates(name string) bool {
	isTemplate := slices.Contains([]string{".tmpl", ".tpl", ".gotmpl", ".tftpl"}, path.Ext(name))
	isText := !slices.Contains([]string{".json", ".yaml", ".yml", ".toml", ".pem", ".key", ".env"}, path.Ext(name))
	return isTemplate || isText && bytes.Contains(s.file.Data, []byte(`"text/template"`))
}

// isPlainValue reports whether an expression is a literal or a name, perhaps as a default.
func isPlainValue(expr ast.Expr) bool {
	switch x := expr.(type) {
	case *ast.BasicLit, *ast.Ident, *ast.SelectorExpr:
		return !declaresNode(expr)
	case *ast.UnaryExpr:
		return isPlainValue(x.X)
	case *ast.BinaryExpr:
		return isPlainValue(x.X) && isPlainValue(x.Y)
	default:
		return false
	}
}

var quotes = []string{`"""`, `'''`, `"`, `'`}

// withoutOpening strips what starts a string, such as #", or the ) that starts its part after an interpolation.
func withoutOpening(text string) string {
	for _, quote := range quotes {
		if inner, found := strings.CutPrefix(strings.TrimLeft(text, "#"), quote); found {
			return inner
		}
	}
	return strings.TrimPrefix(text, ")")
}

// withoutClosing strips what ends a string, such as "#, or the \#( that ends its part before an interpolation.
func withoutClosing(text string) string {
	if before, found := strings.CutSuffix(text, "("); found {
		return strings.TrimSuffix(strings.TrimRight(before, "#"), `\`)
	}
	for _, quote := range quotes {
		if inner, found := strings.CutSuffix(strings.TrimRight(text, "#"), quote); found {
			return inner
		}
	}
	return text
}

func (s *sketcher) literal(x *ast.BasicLit) {
	found := lang.Literal{Span: spanOf(x), Text: x.Value}
	switch x.Kind {
	case token.INT, token.FLOAT:
	case token.STRING:
		inner := withoutOpening(x.Value)
		found.Start += len(x.Value) - len(inner)
		found.Text = withoutClosing(inner)
		found.End = found.Start + len(found.Text)
		if text, err := literal.Unquote(x.Value); err == nil {
			found.Text = text
		}
	default:
		return
	}
	s.Literals = append(s.Literals, found)
}

// mention notes a name with the fields that are selected from it. It reports false if expr is not just that.
func (s *sketcher) mention(expr ast.Expr) bool {
	ident, labels := slicing.Chain(expr)
	if ident == nil {
		return false
	}
	m := lang.Mention{At: ident.Pos().Offset()}
	at, isPlain := s.plain[ident.Scope]
	local := s.locals[ident.Node]
	switch _, imported := ident.Node.(*ast.ImportSpec); {
	case imported && len(labels) > 0:
		m.Path = labels
	case imported:
		return true
	case isPlain || ident.Node == nil:
		m.Path = slices.Concat(at, []string{ident.Name}, labels)
		m.MayBeNode = true
	case local == nil || declaresNode(local):
		return true
	default:
		m.Local = spanOf(local)
		_, m.Loops = local.(*ast.ForClause)
	}
	s.Mentions = append(s.Mentions, m)
	return true
}

// declaresNode reports whether a field's value selects a provider's type, as $local.#Resource.local_file does.
func declaresNode(node ast.Node) bool {
	switch x := node.(type) {
	case *ast.Field:
		return declaresNode(x.Value)
	case *ast.BinaryExpr:
		return x.Op == token.AND && (declaresNode(x.X) || declaresNode(x.Y))
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(x.Sel)
		return slices.Contains([]string{"#Resource", "#Data", "#Ephemeral", "#Provider"}, name) || declaresNode(x.X)
	default:
		return false
	}
}
