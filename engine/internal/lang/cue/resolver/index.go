package resolver

import "slices"

// index is what a session knows of the root's package without evaluating it.
type index struct {
	files map[string]*file
	spine cell
	// mentions leads from a path to the units that mention it.
	mentions mentionTree
}

type mentionTree struct {
	children map[label]*mentionTree
	units    map[*unit]struct{}
}

func (t *mentionTree) add(p path, u *unit) {
	for _, l := range p {
		if t.children == nil {
			t.children = map[label]*mentionTree{}
		}
		if t.children[l] == nil {
			t.children[l] = &mentionTree{}
		}
		t = t.children[l]
	}
	if t.units == nil {
		t.units = map[*unit]struct{}{}
	}
	t.units[u] = struct{}{}
}

func (t *mentionTree) remove(p path, u *unit) {
	if len(p) == 0 {
		delete(t.units, u)
	} else if child := t.children[p[0]]; child != nil {
		if child.remove(p[1:], u); len(child.units) == 0 && len(child.children) == 0 {
			delete(t.children, p[0])
		}
	}
}

// above visits the units that mention p or a struct around it, and returns the tree at p.
func (t *mentionTree) above(p path, visit func(*unit)) *mentionTree {
	for i := 0; t != nil; i++ {
		for u := range t.units {
			visit(u)
		}
		if i == len(p) {
			break
		}
		t = t.children[p[i]]
	}
	return t
}

// overlapping visits the units that mention p, a struct around it or anything within it.
func (t *mentionTree) overlapping(p path, visit func(*unit)) {
	if at := t.above(p, visit); at != nil {
		for _, child := range at.children {
			child.overlapping(nil, visit)
		}
	}
}

// replace swaps one version of a file for another, either of which may be nil, and returns the units that differ.
func (ix *index) replace(old, next *file) (changed []*unit) {
	var before, after file
	if old != nil {
		before = *old
		delete(ix.files, old.Path)
	}
	if next != nil {
		after, ix.files[next.Path] = *next, next
	}
	ix.spine.replace(before.spine, after.spine)
	kept := make(map[digest]bool, len(before.units))
	for _, u := range before.units {
		kept[u.key] = false
		for _, m := range u.mentions {
			ix.mentions.remove(m.path, u)
		}
	}
	for _, u := range after.units {
		if _, known := kept[u.key]; known {
			kept[u.key] = true
		} else {
			changed = append(changed, u)
		}
		for _, m := range u.mentions {
			ix.mentions.add(m.path, u)
		}
	}
	for _, u := range before.units {
		if !kept[u.key] {
			changed = append(changed, u)
		}
	}
	return changed
}

// declares reports whether an identifier that its file does not bind is a field of the package.
func (ix *index) declares(name string) bool {
	c := ix.spine.children[identLabel(name, "")]
	return c != nil && slices.ContainsFunc(c.parts, (*part).binds)
}
