package trace

import (
	"crypto/sha256"
	"reflect"
	"strconv"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// syntaxDigest is what is kept of an expression's syntax: no layout, and no comments.
type syntaxDigest struct {
	sum    [sha256.Size]byte
	embeds []*ast.Attribute
}

func (t *tracer) noteSyntax(c *cell, expr ast.Expr) {
	if t.targets != nil {
		return // Only an outline has a fingerprint and files.
	}
	digest, ok := t.digests[expr]
	if !ok {
		digest = digestSyntax(expr)
		t.digests[expr] = digest
	}
	c.text = append(c.text, digest.sum[:]...)
	t.noteFile(c, expr)
	for _, attribute := range digest.embeds {
		t.noteEmbedded(c, attribute)
	}
}

func (t *tracer) noteFile(c *cell, node ast.Node) {
	if file := t.fileOf(node); file != "" {
		t.emit(c, fact{kind: drawsOn, file: file})
	}
}

// fileOf returns the snapshot's path of the file that some syntax stands in, or "" if no user wrote it.
func (t *tracer) fileOf(node ast.Node) string {
	name := node.Pos().Filename()
	if name != "" && name != slicing.Generated && t.paths[name] == "" {
		t.paths[name] = t.program.PathOf(name)
	}
	return t.paths[name]
}

func (t *tracer) noteEmbedded(c *cell, attribute *ast.Attribute) {
	paths, digest := t.program.Embedded(attribute.Pos().Filename())
	c.note(attribute.Text + digest)
	for _, path := range paths {
		t.emit(c, fact{kind: drawsOn, file: path})
	}
}

func digestSyntax(expr ast.Expr) (digest syntaxDigest) {
	var text []byte
	ast.Walk(expr, func(node ast.Node) bool {
		switch x := node.(type) {
		case *ast.CommentGroup:
			return false
		case *ast.Ident:
			text = append(text, x.Name...)
			if spec, ok := x.Node.(*ast.ImportSpec); ok {
				text = append(text, spec.Path.Value...)
			}
		case *ast.BasicLit:
			text = strconv.AppendQuote(text, x.Value)
		case *ast.BinaryExpr:
			text = append(text, "binary "+x.Op.String()...)
		case *ast.UnaryExpr:
			text = append(text, "unary "+x.Op.String()...)
		case *ast.Field:
			text = append(text, "field "+x.Constraint.String()...)
		case *ast.SliceExpr:
			text = strconv.AppendBool(append(text, "slice "...), x.Low == nil)
		case *ast.Attribute:
			if x.Name() == "embed" {
				digest.embeds = append(digest.embeds, x)
			}
		default:
			text = append(text, reflect.TypeOf(node).String()...)
		}
		text = append(text, '(')
		return true
	}, func(ast.Node) { text = append(text, ')') })
	digest.sum = sha256.Sum256(text)
	return digest
}
