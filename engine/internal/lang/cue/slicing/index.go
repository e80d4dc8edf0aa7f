package slicing

import (
	"crypto/sha256"
	"slices"

	"cuelang.org/go/cue/ast"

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
	// loadKey is the key of the load whose packages the units refer to.
	loadKey [sha256.Size]byte
	// Changes gathers what Update has changed, until its caller clears it.
	Changes []Change
}

func newIndex() index {
	return index{writes: &cell{}, mentions: &cell{}, indexed: map[string]*sourceFile{}, binders: map[outline.Label]int{}}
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
		}
	}
	// A unit that is in both versions cancels out.
	differing := map[[sha256.Size]byte]*unit{}
	bound := map[outline.Label]bool{}
	for i, f := range slices.Concat(removed, added) {
		step := -1
		if i < len(removed) {
			p.remove(f)
		} else {
			step = 1
			p.cut(f)
			p.add(f)
		}
		for _, u := range f.units {
			if differing[u.identity] != nil {
				delete(differing, u.identity)
			} else {
				differing[u.identity] = u
			}
			if binds(u) && u.role != rule {
				name := u.writes[0][0]
				if _, seen := bound[name]; !seen {
					bound[name] = p.binders[name] > 0
				}
				p.binders[name] += step
			}
		}
	}
	for _, u := range differing {
		for _, path := range u.writes {
			p.Changes = append(p.Changes, Change{path, u.role == shell})
		}
	}
	for name, was := range bound {
		if was != (p.binders[name] > 0) {
			p.Changes = append(p.Changes, Change{Path: Path{name}})
		}
		if p.binders[name] == 0 {
			delete(p.binders, name)
		}
	}
	return nil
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
		if units := c.units[r]; len(units) == 0 || units[len(units)-1] != u {
			c.units[r] = append(units, u)
		}
	}
	for _, u := range f.units {
		for _, path := range u.writes {
			enter(p.writes.ensure(path), u.role, u)
		}
		for _, m := range u.mentions {
			enter(p.mentions.ensure(beforeKey(m.path)), writer, u)
		}
	}
}

func (p *Program) remove(f *sourceFile) {
	delete(p.indexed, f.Path)
	cells := map[*cell]bool{}
	for _, u := range f.units {
		for _, path := range u.writes {
			cells[p.writes.find(path)] = true
		}
		for _, m := range u.mentions {
			cells[p.mentions.find(beforeKey(m.path))] = true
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

// entries returns the struct that a loop ranges over, if that is plain and so can be given one entry at a time.
func (p *Program) entries(u *unit) *cell {
	c := p.writes
	for i := 0; c != nil && len(c.units[writer])+len(c.units[loop]) == 0; i++ {
		if i < len(u.source) {
			if p.patterns(c) > 0 {
				return nil // The pattern may add entries.
			}
			c = c.kid(u.source[i])
			continue
		}
		for l := range c.kids {
			if l.Kind == outline.Regular && len(c.units[shell]) > 0 && len(c.units[rule]) == p.patterns(c) {
				return c
			}
		}
		break
	}
	return nil
}

// patterns counts the rules of a struct that add no field to it.
func (*Program) patterns(c *cell) (count int) {
	for _, u := range c.units[rule] {
		if field, ok := u.decl.(*ast.Field); !ok || isPattern(field) {
			count++
		}
	}
	return count
}

// isSite reports whether a path that is within no site is one. c is its cell, and parent that of its struct.
func (p *Program) isSite(c, parent *cell, l outline.Label) bool {
	switch {
	case parent != nil && len(parent.units[loop])+p.patterns(parent) > 0 && l.Kind == outline.Regular:
		return true
	case c == nil:
		return false
	case len(c.units[writer]) > 0 || c.parent != nil && len(c.kids)+len(c.units[loop]) == 0:
		return true
	}
	return slices.ContainsFunc(c.units[loop], func(u *unit) bool { return p.entries(u) == nil })
}

// Site returns the site that holds a path. If there is none, the path is a plain struct or is not declared.
func (p *Program) Site(path Path) (Path, bool) {
	var parent *cell
	var label outline.Label
	c := p.writes
	for i := 0; ; i++ {
		if p.isSite(c, parent, label) {
			return path[:i:i], true
		}
		if i == len(path) || c == nil {
			return path, false
		}
		label = path[i]
		parent = c
		c = c.kid(label)
	}
}

// fields visits the labels of a plain struct.
func (p *Program) fields(c *cell, visit func(outline.Label)) {
	for l := range c.kids {
		visit(l)
	}
	seen := map[outline.Label]bool{}
	for _, u := range c.units[loop] {
		for l := range p.entries(u).kids {
			if l.Kind == outline.Regular && c.kids[l] == nil && !seen[l] {
				seen[l] = true
				visit(l)
			}
		}
	}
}

// Fields names those of a plain struct.
func (p *Program) Fields(path Path) (names []string) {
	if _, isSite := p.Site(path); !isSite && p.writes.find(path) != nil {
		p.fields(p.writes.find(path), func(l outline.Label) { names = append(names, l.Name) })
	}
	return names
}

// Sites visits the sites at and beneath a path that is within no site.
func (p *Program) Sites(path Path, visit func(Path)) {
	if _, ok := p.Site(path); ok {
		if len(path) == 0 || p.writes.find(path) != nil || p.isLooped(path) {
			visit(path)
		}
	} else if c := p.writes.find(path); c != nil {
		p.fields(c, func(l outline.Label) { p.Sites(extend(path, l), visit) })
	}
}

func (p *Program) isLooped(path Path) bool {
	last := len(path) - 1
	writes := func(u *unit) bool { return p.entries(u).kid(path[last]) != nil }
	return slices.ContainsFunc(p.writes.find(path[:last]).units[loop], writes)
}

// Readers visits the paths that are written by the units which mention a changed path.
func (p *Program) Readers(change Change, visit func(Path)) {
	c := p.mentions
	for i := 0; c != nil; i++ {
		if i == len(change.Path) && !change.Shallow {
			c.each(func(u *unit) { p.affected(u, change, visit) })
			return
		}
		for _, u := range c.units[writer] {
			p.affected(u, change, visit)
		}
		if i == len(change.Path) {
			return
		}
		c = c.kid(change.Path[i])
	}
}

func (c *cell) each(visit func(*unit)) {
	for _, units := range c.units {
		for _, u := range units {
			visit(u)
		}
	}
	for _, kid := range c.kids {
		kid.each(visit)
	}
}

// affected visits what a unit writes: for a loop that meets the change only under its key, just that entry.
func (p *Program) affected(u *unit, change Change, visit func(Path)) {
	var keys []outline.Label
	whole := u.role != loop
	for _, m := range u.mentions {
		before := beforeKey(m.path)
		common := min(len(before), len(change.Path))
		switch {
		case whole || !slices.Equal(before[:common], change.Path[:common]):
		case len(before) < len(m.path) && len(change.Path) > len(before):
			keys = append(keys, change.Path[len(before)])
		default:
			whole = true
		}
	}
	for _, path := range u.writes {
		if whole {
			visit(path)
			continue
		}
		for _, key := range keys {
			visit(extend(path, key))
		}
	}
}

// IsLiteral reports whether a site is one scalar that is written once, so that CUE can find nothing wrong with it.
func (p *Program) IsLiteral(site Path) bool {
	if len(site) > 0 && site[len(site)-1].Kind == outline.Let {
		return true // It is evaluated where it is used.
	}
	c := p.writes.find(site)
	if !p.StandsAlone(site) || len(c.kids) > 0 || len(c.units[writer]) != 1 || len(c.units[shell]) > 0 {
		return false
	}
	field := c.units[writer][0].decl.(*ast.Field)
	_, ok := field.Value.(*ast.BasicLit)
	return ok && !site[len(site)-1].IsMeta() && len(field.Attrs) == 0 && field.Constraint == 0
}

// StandsAlone reports whether a site has declarations of its own, and no others: no loop, guard or pattern adds to it.
func (p *Program) StandsAlone(site Path) bool {
	c := p.writes.find(site)
	if c == nil || len(site) == 0 {
		return false
	}
	for outer := c.parent; outer != nil; outer = outer.parent {
		if len(outer.units[loop])+p.patterns(outer) > 0 {
			return false
		}
	}
	alone := true
	c.each(func(u *unit) {
		depth := 0
		for outer := u.parent; outer != nil; outer = outer.parent {
			depth++
		}
		field, isField := u.decl.(*ast.Field)
		if depth < len(site) {
			alone = alone && isField && u.role != rule && len(u.writes[0]) == depth+1 && isWritten(field)
		}
	})
	return alone
}

func isWritten(field *ast.Field) bool {
	_, written := outline.Written(field.Label, "")
	return written
}

// units visits the units that a site needs for itself, each with the key under which it does.
func (p *Program) units(site Path, visit func(u *unit, key *outline.Label)) {
	c := p.writes
	for i := range site {
		for _, u := range c.units[rule] {
			visit(u, nil)
		}
		for _, u := range c.units[loop] {
			if site[i].Kind == outline.Regular {
				visit(u, &site[i])
			}
		}
		if c = c.kid(site[i]); c == nil {
			return
		}
	}
	c.each(func(u *unit) { visit(u, nil) })
}

// under returns the path of a mention for one key of its loop, or for all.
func (m mention) under(key *outline.Label) Path {
	if key == nil || !slices.Contains(m.path, keyed) {
		return beforeKey(m.path)
	}
	path := slices.Clone(m.path)
	for i := range path {
		if path[i] == keyed {
			path[i] = *key
		}
	}
	return path
}

// Mentions visits the paths that a site's own units mention, and reports whether they name a type of node.
func (p *Program) Mentions(site Path, visit func(Path)) (declares bool) {
	p.units(site, func(u *unit, key *outline.Label) {
		declares = declares || u.declares
		for _, m := range u.mentions {
			visit(m.under(key))
		}
	})
	return declares
}

// Position returns where a site is first declared.
func (p *Program) Position(site Path) (first fault.Position) {
	p.units(site, func(u *unit, _ *outline.Label) {
		at := Position(u.decl.Pos())
		if first.Line == 0 || outline.ComparePositions(at, first) < 0 {
			first = at
		}
	})
	return first
}
