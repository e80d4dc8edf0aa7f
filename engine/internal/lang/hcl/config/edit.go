package config

import "slices"

// Outline is all of a module but the bodies of its resources, calls and named values. Versions of a module that
// have the same *Outline have the same keys in the same order, and the same problems, providers, imports and moves.
type Outline struct {
	// places finds a declaration in Named by its key.
	places       map[string]int
	hasOverrides bool
}

// Edited returns the module with one of its files in another version, at the cost of that file.
// It returns nil unless the Outline stays; the module must then be assembled again.
func (m *Module) Edited(before, after *File) *Module {
	if m.hasOverrides || len(m.Problems)+len(after.Problems) > 0 || len(before.items) != len(after.items) {
		return nil
	}
	next := *m
	next.Named = slices.Clone(m.Named)
	for i, it := range after.items {
		if it == before.items[i] {
			continue
		}
		if it.key != before.items[i].key {
			return nil
		}
		it.decode()
		switch it.declaration.(type) {
		case *Resource, *Call, *Variable, *Local, *Output:
			next.Named[m.places[it.key]] = it.declaration
		default:
			return nil
		}
		if len(it.problems) > 0 {
			return nil
		}
	}
	return &next
}

// Since returns the keys for which Get gives something else than in an earlier version. It may repeat a key.
func (m *Module) Since(earlier *Module) (keys []string) {
	for _, pair := range [][2]*Module{{m, earlier}, {earlier, m}} {
		one, other := pair[0], pair[1]
		for i, declaration := range one.Named {
			if m.Outline == earlier.Outline && declaration == other.Named[i] {
				continue
			}
			if key := declaration.Head().Key; one.Get(key) != other.Get(key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}
