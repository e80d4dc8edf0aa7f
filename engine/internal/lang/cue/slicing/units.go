package slicing

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// Path leads from the root to a field.
type Path = []outline.Label

// keyed stands, in the paths of a loop, for the key of the entry at hand.
var keyed = outline.Label{Kind: outline.Any}

type role uint8

const (
	// writer declares the paths that it writes.
	writer role = iota
	// shell is a plain struct. Its declarations are units of their own.
	shell
	// rule bears on every field of the struct that it stands in, and declares none: a pattern, or a group's $from.
	rule
	// loop is `for k, v in m {out: (k): …}`, which writes out.a from m.a alone.
	loop
)

// unit is a declaration that is reached through plain structs alone.
type unit struct {
	file   *sourceFile
	parent *unit
	order  int
	decl   ast.Decl
	role   role
	// writes holds, for a rule, the path of its struct, and for a loop, the paths before the key.
	writes   []Path
	mentions []mention
	// source is what a loop ranges over.
	source  Path
	imports []*ast.ImportSpec
	// aliases holds the fields outside the unit that it refers to by an alias.
	aliases []*ast.Field
	// declares says that it names a provider's type, or a package that may.
	declares bool
	// identity differs if the unit's text, place or bindings do.
	identity [sha256.Size]byte
	// cells holds those of its writes, and then those of its mentions.
	cells []*cell
}

// sourceFile is a file of the root's package, cut into units.
type sourceFile struct {
	*file
	syntax *ast.File
	units  []*unit
}

// cutter finds the units of one file.
type cutter struct {
	program *Program
	file    *sourceFile
	// paths holds the path of each struct whose fields have a path.
	paths map[ast.Node]Path

	unit *unit
	// key is that of the loop being cut.
	key      *ast.Ident
	ordering bool
	scratch  []byte
}

func extend(path Path, l outline.Label) Path { return slices.Concat(path, Path{l}) }

func (p *Program) cut(f *sourceFile) {
	c := &cutter{program: p, file: f, paths: map[ast.Node]Path{f.syntax: nil}}
	c.cutAll(f.syntax.Decls[len(f.syntax.Preamble()):], nil, nil, len(f.Data))
}

// cutAll cuts declarations whose text ends before limit. Their own End is not reliable.
func (c *cutter) cutAll(decls []ast.Decl, path Path, parent *unit, limit int) {
	for i, decl := range decls {
		end := limit
		if i+1 < len(decls) {
			end = decls[i+1].Pos().Offset()
		}
		if _, isComment := decl.(*ast.CommentGroup); isComment {
			continue
		}
		if attribute, ok := decl.(*ast.Attribute); ok && attribute.Name() != "embed" {
			continue
		}
		u := &unit{file: c.file, parent: parent, order: len(c.file.units), decl: decl}
		c.file.units = append(c.file.units, u)
		c.unit = u
		c.key = nil
		if label, body := plainStruct(decl, path); body != nil {
			u.role = shell
			u.writes = []Path{extend(path, label)}
			c.identify(u, nil)
			c.paths[body] = u.writes[0]
			c.cutAll(body.Elts, u.writes[0], u, end)
			continue
		}
		c.findWrites(u, path)
		WalkUses(decl, c.findMentions)
		c.identify(u, c.text(decl, end))
	}
}

// plainStruct returns the body of `label: {…}`. A definition is not plain, since its closedness is that of the whole.
func plainStruct(decl ast.Decl, path Path) (outline.Label, *ast.StructLit) {
	field, ok := decl.(*ast.Field)
	if !ok || field.Constraint != token.ILLEGAL || len(field.Attrs) > 0 {
		return outline.Label{}, nil
	}
	label, written := outline.Written(field.Label, "")
	_, aliased := field.Label.(*ast.Alias)
	body, _ := field.Value.(*ast.StructLit)
	isDefinition := label.Kind == outline.Definition ||
		label.Kind == outline.Hidden && len(label.Name) > 1 && label.Name[1] == '#'
	if !written || aliased || isDefinition || len(path) == 0 && label == outline.Named("$settings") {
		return label, nil
	}
	return label, body
}

func letLabel(clause *ast.LetClause) outline.Label {
	return outline.Label{Kind: outline.Let, Name: clause.Ident.Name, Package: clause.Pos().Filename()}
}

func (c *cutter) findWrites(u *unit, path Path) {
	switch x := u.decl.(type) {
	case *ast.LetClause:
		u.writes = []Path{extend(path, letLabel(x))}
		return
	case *ast.Ellipsis:
		u.role = rule
	case *ast.Field:
		if isPattern(x) || len(path) > 0 && isGroupMeta(x) {
			u.role = rule
		}
	case *ast.Comprehension:
		if first, ok := x.Clauses[0].(*ast.ForClause); ok && first.Key != nil {
			c.key = first.Key
			if source, whole := c.follow(first.Source); whole && !slices.Contains(source, keyed) {
				u.source = source
			}
		}
	}
	if u.role == rule {
		u.writes = []Path{path}
		return
	}
	c.addWrites(u, u.decl, path)
	isKeyed := func(p Path) bool { return len(p) > 0 && p[len(p)-1] == keyed }
	if u.source != nil && !slices.ContainsFunc(u.writes, func(p Path) bool { return !isKeyed(p) }) {
		u.role = loop
	} else {
		c.key = nil
	}
	for i, p := range u.writes {
		if isKeyed(p) {
			u.writes[i] = p[:len(p)-1]
		}
	}
}

func isPattern(field *ast.Field) bool {
	_, ok := outline.LabelOf(field).(*ast.ListLit)
	return ok
}

func isGroupMeta(field *ast.Field) bool {
	label, _ := outline.Written(field.Label, "")
	return label == outline.Named("$from") || label == outline.Named("$depends_on") || label.Name == OrderingLabel
}

func (c *cutter) addWrites(u *unit, decl ast.Decl, path Path) {
	var body *ast.StructLit
	switch x := decl.(type) {
	case *ast.LetClause:
		return
	case *ast.Comprehension:
		body, _ = x.Value.(*ast.StructLit)
	case *ast.Field:
		label, written := outline.Written(x.Label, "")
		switch {
		case written && (len(path) == 0 || !isGroupMeta(x)):
			_, body = plainStruct(x, path)
			path = extend(path, label)
		case c.isKey(x.Label):
			path = extend(path, keyed)
		}
	}
	before := len(u.writes)
	if body != nil {
		c.paths[body] = path
		for _, inner := range body.Elts {
			c.addWrites(u, inner, path)
		}
	}
	if len(u.writes) == before {
		u.writes = append(u.writes, path)
	}
}

// text returns the text of a unit that ends before an offset, with what the loader may inject into it.
func (c *cutter) text(decl ast.Decl, end int) []byte {
	text := c.file.Data[decl.Pos().Offset():end:end]
	if c.file.injected && injection.Match(text) {
		_, embedded := c.program.Embedded(c.file.name)
		return fmt.Appendf(text, "%q %q %q", c.program.source.Tags, c.program.source.System, embedded)
	}
	return text
}

func (c *cutter) identify(u *unit, text []byte) {
	at := u.decl.Pos().Position()
	data := c.scratch[:0]
	data = append(data, at.Filename...)
	for _, number := range []int{at.Line, at.Column, int(u.role)} {
		data = strconv.AppendInt(append(data, 0), int64(number), 10)
	}
	data = strconv.AppendBool(data, binds(u))
	for _, path := range u.writes {
		data = appendPath(data, path)
	}
	for _, m := range u.mentions {
		data = appendPath(data, m.path)
	}
	for _, spec := range u.imports {
		data = append(data, spec.Path.Value...)
		if pkg := c.program.Imported(nil, spec); pkg != nil {
			data = append(data, pkg.Digest...)
			u.declares = u.declares || pkg.Declares
		}
	}
	data = append(data, text...)
	u.identity = sha256.Sum256(data)
	c.scratch = data
}

// Key returns a text that differs for any two paths of sites.
func Key(path Path) string { return string(appendPath(nil, path)) }

func appendPath(data []byte, path Path) []byte {
	for _, l := range path {
		data = append(append(append(data, byte(l.Kind)), l.Name...), 0)
		data = append(append(data, l.Package...), 0)
	}
	return append(data, 0xff)
}

// binds reports whether a unit is a field that other files can refer to by its name.
func binds(u *unit) bool {
	field, ok := u.decl.(*ast.Field)
	if !ok || u.parent != nil {
		return false
	}
	_, ok = outline.LabelOf(field).(*ast.Ident)
	return ok
}
