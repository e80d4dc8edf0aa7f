package slicing

import (
	"slices"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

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
// It is one if anything but a plain struct is written there. So is each field that a loop or a pattern may add to:
// beside `svc: [string]: #App`, svc.a is a site even if it is written as a plain struct.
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
