package slicing

import (
	"crypto/sha256"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// cell is a path, with the units that write it or mention it.
type cell struct {
	parent *cell
	label  outline.Label
	kids   map[outline.Label]*cell
	// units holds them by role. In the tree of mentions all are writers.
	units [loop + 1][]*unit
}

func (c *cell) kid(l outline.Label) *cell {
	if c == nil {
		return nil
	}
	return c.kids[l]
}

func (c *cell) find(path Path) *cell {
	for _, l := range path {
		c = c.kid(l)
	}
	return c
}

func (c *cell) ensure(path Path) *cell {
	for _, l := range path {
		if c.kids[l] == nil {
			if c.kids == nil {
				c.kids = map[outline.Label]*cell{}
			}
			c.kids[l] = &cell{parent: c, label: l}
		}
		c = c.kids[l]
	}
	return c
}

// drop removes the units of a file, and then the cell if nothing is left in it.
func (c *cell) drop(f *sourceFile) {
	for r := range c.units {
		c.units[r] = slices.DeleteFunc(c.units[r], func(u *unit) bool { return u.file == f })
	}
	for ; c.parent != nil && len(c.kids) == 0 && c.isEmpty(); c = c.parent {
		delete(c.parent.kids, c.label)
	}
}

func (c *cell) isEmpty() bool {
	return !slices.ContainsFunc(c.units[:], func(units []*unit) bool { return len(units) > 0 })
}

// Change is a path whose writers have changed.
type Change struct {
	Path Path
	// Shallow says that only a plain struct came, went or moved, so that what is beneath it stays as it was.
	Shallow bool
}

// index knows which units write and mention each path.
type index struct {
	writes, mentions *cell
	indexed          map[string]*sourceFile
	// binders counts the fields at the top of a file that declare each name.
	binders map[outline.Label]int
	// orderings holds the $depends_on of each plain struct.
	orderings map[*unit]bool
	// loadKey is the key of the load whose packages the units refer to.
	loadKey [sha256.Size]byte
	// Changes gathers what Update has changed, until its caller clears it.
	Changes []Change
}

func newIndex() index {
	return index{writes: &cell{}, mentions: &cell{}, indexed: map[string]*sourceFile{},
		binders: map[outline.Label]int{}, orderings: map[*unit]bool{}}
}

func (p *Program) reindex(files map[*file]*ast.File) (problems []fault.Diagnostic) {
	var added, removed []*sourceFile
	kept := map[string]bool{}
	for f, syntax := range files {
		old := p.indexed[f.Path]
		if old != nil && old.syntax == syntax && (p.loadKey == p.loaded.key || !p.importsLibrary(syntax)) {
			kept[f.Path] = true
			continue
		}
		problems = append(problems, prepare(syntax)...)
		added = append(added, &sourceFile{file: f, syntax: syntax})
	}
	if len(problems) > 0 {
		return problems
	}
	p.loadKey = p.loaded.key
	for name, old := range p.indexed {
		if !kept[name] {
			removed = append(removed, old)
			delete(p.indexed, name)
		}
	}
	wasBound := map[outline.Label]bool{}
	// The new version comes first, so that the cells which both have are not made again.
	for _, f := range added {
		p.cut(f)
		p.add(f)
		p.countBinders(f, 1, wasBound)
	}
	for _, f := range removed {
		p.remove(f)
		p.countBinders(f, -1, wasBound)
	}
	p.noteChanges(slices.Concat(removed, added))
	for name, was := range wasBound {
		if was != (p.binders[name] > 0) {
			p.Changes = append(p.Changes, Change{Path: Path{name}})
		}
		if p.binders[name] == 0 {
			delete(p.binders, name)
		}
	}
	return nil
}

func (p *Program) countBinders(f *sourceFile, step int, wasBound map[outline.Label]bool) {
	for _, u := range f.units {
		if binds(u) && u.role != rule {
			name := u.writes[0][0]
			if _, seen := wasBound[name]; !seen {
				wasBound[name] = p.binders[name] > 0
			}
			p.binders[name] += step
		}
	}
}

// noteChanges takes the old and the new versions of some files. A unit that is in both cancels out.
func (p *Program) noteChanges(files []*sourceFile) {
	differing := map[[sha256.Size]byte]*unit{}
	for _, f := range files {
		for _, u := range f.units {
			if differing[u.identity] != nil {
				delete(differing, u.identity)
			} else {
				differing[u.identity] = u
			}
		}
	}
	for _, u := range differing {
		for _, path := range u.writes {
			p.Changes = append(p.Changes, Change{path, u.role == shell})
		}
	}
}

func (p *Program) importsLibrary(syntax *ast.File) bool {
	for spec := range syntax.ImportSpecs() {
		if pkg := p.Imported(nil, spec); pkg != nil && !pkg.Own {
			return true
		}
	}
	return false
}

// beforeKey returns the part of a path that does not depend on a loop's key.
func beforeKey(path Path) Path {
	if i := slices.Index(path, keyed); i >= 0 {
		return path[:i]
	}
	return path
}

func (p *Program) add(f *sourceFile) {
	p.indexed[f.Path] = f
	enter := func(c *cell, r role, u *unit) {
		u.cells = append(u.cells, c)
		if units := c.units[r]; len(units) == 0 || units[len(units)-1] != u {
			c.units[r] = append(units, u)
		}
	}
	for _, u := range f.units {
		if field, ok := u.decl.(*ast.Field); ok && u.role == rule {
			if _, ok := Ordering(field); ok {
				p.orderings[u] = true
			}
		}
		for _, path := range u.writes {
			enter(p.writes.ensure(path), u.role, u)
		}
		for _, m := range u.mentions {
			enter(p.mentions.ensure(beforeKey(m.path)), writer, u)
		}
	}
}

func (p *Program) remove(f *sourceFile) {
	cells := make(map[*cell]bool, len(f.units))
	for _, u := range f.units {
		delete(p.orderings, u)
		for _, c := range u.cells {
			cells[c] = true
		}
	}
	for c := range cells {
		c.drop(f)
	}
}

// Names lists the fields that any file can refer to.
func (p *Program) Names() (names []string) {
	for l := range p.binders {
		names = append(names, l.Name)
	}
	slices.Sort(names)
	return names
}

// Orderings visits the plain structs that have a $depends_on, and where each is written.
func (p *Program) Orderings(visit func(group Path, at token.Pos)) {
	for u := range p.orderings {
		visit(u.writes[0], u.decl.Pos())
	}
}
