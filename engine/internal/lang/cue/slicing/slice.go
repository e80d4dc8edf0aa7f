package slicing

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// Slice is the units that decide some sites.
type Slice struct {
	*Program
	// Stub is asked about each site that is mentioned. If it returns a struct, that takes the place of the site.
	Stub func(site Path) ast.Expr
	// SkipOrdering leaves out what only $depends_on mentions.
	SkipOrdering bool

	kept  map[*unit]bool
	taken map[use]bool
	asked map[string]bool
	stubs map[*unit]ast.Expr
	queue []Path
	// names holds the top-level names that the units refer to.
	names map[outline.Label]bool
	// loops holds how many entries of its source each loop has been taken for, and entered those that are kept.
	loops   map[*unit]int
	entered map[*cell][]outline.Label
	cells   map[*cell]bool
}

type use struct {
	unit *unit
	key  outline.Label
}

// NewSlice returns an empty slice.
func (p *Program) NewSlice() *Slice {
	return &Slice{
		Program: p, kept: map[*unit]bool{}, taken: map[use]bool{}, asked: map[string]bool{},
		stubs: map[*unit]ast.Expr{}, names: map[outline.Label]bool{},
		loops: map[*unit]int{}, entered: map[*cell][]outline.Label{}, cells: map[*cell]bool{},
	}
}

// Size counts the units so far.
func (s *Slice) Size() int { return len(s.taken) + len(s.stubs) }

// Add adds a site, and all that it needs.
func (s *Slice) Add(site Path) {
	s.asked[Key(site)] = true
	s.units(site, s.take)
	for len(s.queue) > 0 {
		for ; len(s.queue) > 0; s.queue = s.queue[1:] {
			s.need(s.queue[0])
		}
		// CUE runs a loop for every entry that the slice has, so each must have what it mentions.
		for u, done := range s.loops {
			keys := s.entered[s.writes.find(u.source)]
			s.loops[u] = len(keys)
			for _, key := range keys[done:] {
				s.take(u, &key)
			}
		}
	}
}

func (s *Slice) need(path Path) {
	path, isSite := s.Site(path)
	id := Key(path)
	if s.asked[id] {
		return
	}
	s.asked[id] = true
	c := s.writes.find(path)
	switch {
	case isSite:
		if stub := s.Stub(path); stub != nil {
			s.replace(c, stub)
		} else {
			s.units(path, s.take)
		}
	case c != nil:
		for _, u := range slices.Concat(c.units[shell], c.units[rule]) {
			s.take(u, nil)
		}
		s.fields(c, func(l outline.Label) { s.queue = append(s.queue, extend(path, l)) })
	}
	if c == nil && len(path) > 0 {
		s.keepAround(path)
	}
}

// keepAround keeps the struct that lacks a path, so that CUE misses the field and not the struct.
func (s *Slice) keepAround(path Path) {
	c := s.writes
	for _, l := range path {
		if c.kid(l) == nil {
			break
		}
		c = c.kid(l)
	}
	if shells := c.units[shell]; len(shells) > 0 {
		s.keep(slices.MinFunc(shells, compareUnits))
	}
}

func compareUnits(a, b *unit) int {
	if a.file == b.file {
		return cmp.Compare(a.order, b.order)
	}
	// CUE reads the directories above the root first.
	depth := cmp.Compare(strings.Count(a.file.Path, "/"), strings.Count(b.file.Path, "/"))
	return cmp.Or(depth, cmp.Compare(a.file.Path, b.file.Path))
}

// replace keeps the labels of a site, so that its struct keeps its order, with a stub in place of their values.
func (s *Slice) replace(c *cell, stub ast.Expr) {
	units := slices.Concat(c.units[writer], c.units[shell])
	slices.SortFunc(units, compareUnits)
	for _, u := range units {
		s.keep(u)
		s.stubs[u] = stub
		stub = &ast.StructLit{}
	}
}

func (s *Slice) keep(u *unit) {
	for ; u != nil && !s.kept[u]; u = u.parent {
		s.kept[u] = true
		for _, c := range u.cells[:len(u.writes)] {
			for ; c.parent != nil && !s.cells[c]; c = c.parent {
				s.cells[c] = true
				if c.label.Kind == outline.Regular {
					s.entered[c.parent] = append(s.entered[c.parent], c.label)
				}
			}
		}
	}
}

func (s *Slice) take(u *unit, key *outline.Label) {
	id := use{unit: u, key: keyed}
	if key != nil {
		id.key = *key
		s.loops[u] += 0
	}
	if s.taken[id] {
		return
	}
	s.taken[id] = true
	s.keep(u)
	for _, m := range u.mentions {
		if len(m.path) > 0 {
			s.names[m.path[0]] = true
		}
		if !m.ordering || !s.SkipOrdering {
			s.queue = append(s.queue, m.under(key))
		}
	}
}

// Cut hides from the parsed files all that the slice leaves out, until restore is called.
func (s *Slice) Cut() (files []*ast.File, restore func()) {
	var undo []func()
	units := slices.SortedFunc(maps.Keys(s.kept), compareUnits)
	aliased := map[*ast.Field]bool{}
	for _, u := range units {
		if binds(u) && u.role != rule {
			delete(s.names, u.writes[0][0])
		}
		if s.stubs[u] == nil {
			for _, field := range u.aliases {
				aliased[field] = true
			}
		}
	}
	empty := func(decls *[]ast.Decl) {
		all := *decls
		undo = append(undo, func() { *decls = all })
		*decls = nil
	}
	var imports *ast.ImportDecl
	for i, u := range units {
		syntax := u.file.syntax
		if i == 0 || u.file != units[i-1].file {
			files = append(files, syntax)
			head := preamble(syntax)
			imports = &ast.ImportDecl{}
			empty(&syntax.Decls)
			head = append(head, imports)
			syntax.Decls = head
			syntax.Unresolved = nil
		}
		into := &syntax.Decls
		if u.parent != nil {
			into = &u.parent.decl.(*ast.Field).Value.(*ast.StructLit).Elts
		}
		*into = append(*into, s.declaration(u, aliased))
		switch {
		case s.stubs[u] != nil:
		case u.role == shell:
			empty(&u.decl.(*ast.Field).Value.(*ast.StructLit).Elts)
		default:
			for _, spec := range u.imports {
				if !slices.Contains(imports.Specs, spec) {
					imports.Specs = append(imports.Specs, spec)
				}
			}
		}
	}
	return append(files, s.binderFile()...), func() {
		for _, step := range undo {
			step()
		}
	}
}

// preamble returns a file's attributes and package clause. Without one, files would not see each other's fields.
func preamble(syntax *ast.File) []ast.Decl {
	isImport := func(decl ast.Decl) bool { _, ok := decl.(*ast.ImportDecl); return ok }
	head := slices.DeleteFunc(slices.Clone(syntax.Preamble()), isImport)
	if syntax.PackageName() == "" {
		head = append(head, &ast.Package{Name: ast.NewIdent("estate")})
	}
	return head
}

// declaration returns a unit as the slice has it. CUE refuses an alias that nothing uses, so one such is left out.
func (s *Slice) declaration(u *unit, aliased map[*ast.Field]bool) ast.Decl {
	field, ok := u.decl.(*ast.Field)
	if !ok {
		return u.decl
	}
	alias, hasAlias := field.Label.(*ast.Alias)
	switch stub := s.stubs[u]; {
	case hasAlias && !aliased[field] && u.role != rule && alias.Ident.Name != "_":
		label, _ := alias.Expr.(ast.Label)
		return &ast.Field{Label: label, Constraint: field.Constraint, Value: cmp.Or(stub, field.Value),
			Attrs: field.Attrs}
	case stub != nil:
		return &ast.Field{Label: field.Label, Constraint: field.Constraint, Value: stub}
	}
	return field
}

// binderFile declares the names that the units refer to, and that only other units declare.
func (s *Slice) binderFile() []*ast.File {
	syntax := &ast.File{Decls: []ast.Decl{&ast.Package{Name: ast.NewIdent("estate")}}}
	for name := range s.names {
		if s.binders[name] > 0 {
			field := &ast.Field{Label: ast.NewIdent(name.Name), Constraint: token.OPTION, Value: ast.NewIdent("_")}
			syntax.Decls = append(syntax.Decls, field)
		}
	}
	if len(syntax.Decls) == 1 {
		return nil
	}
	return []*ast.File{syntax}
}

// Instance returns the root's package with only those files.
func (p *Program) Instance(files []*ast.File) *build.Instance {
	instance := build.NewContext().NewInstance("", nil)
	_ = instance.Complete() // It has no files yet. The loader has resolved the imports.
	root := p.loaded.root
	instance.Files = files
	instance.Imports = root.Imports
	instance.CanonicalImportPath = root.CanonicalImportPath
	instance.CanonicalID = outline.RootPackage
	instance.Module = root.Module
	instance.Root = root.Root
	return instance
}
