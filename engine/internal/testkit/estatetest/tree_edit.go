package estatetest

import (
	"fmt"
	"maps"
	"slices"
)

// EditNodes is [Estate.Edit]. The one before it must have been applied.
func (t *Tree) EditNodes() {
	t.estate.Edit()
	t.placeNodes()
}

// AddFile adds a file with a new node.
func (t *Tree) AddFile() {
	t.parts = append(t.parts, &partFile{name: t.estate.newName() + ".cue", nodes: []*node{t.estate.add()}})
}

// RemoveFile removes a file with its nodes. The last but one is replaced, so that two can be reordered.
func (t *Tree) RemoveFile() {
	gone := pick(t.estate, t.parts)
	t.parts = slices.DeleteFunc(t.parts, func(p *partFile) bool { return p == gone })
	for _, n := range gone.nodes {
		t.estate.remove(n)
	}
	if len(t.parts) < 2 {
		t.parts = append(t.parts, &partFile{name: t.estate.newName() + ".cue"})
	}
	t.placeNodes()
}

// ReorderFiles has two files swap names.
func (t *Tree) ReorderFiles() {
	order := t.estate.random.Perm(len(t.parts))
	a, b := t.parts[order[0]], t.parts[order[1]]
	a.name, b.name = b.name, a.name
}

// ReorderDeclarations reverses the nodes of each file.
func (t *Tree) ReorderDeclarations() {
	for _, p := range t.parts {
		slices.Reverse(p.nodes)
	}
}

// EditImport edits the package that the root imports.
func (t *Tree) EditImport() { t.words[importedWords] = t.newWord() }

// EditIndirectImport edits a package that only another package imports.
func (t *Tree) EditIndirectImport() { t.words[indirectWords] = t.newWord() }

// EditKeepingSize edits a file of the root, of a package or an embedded one, and keeps its size.
func (t *Tree) EditKeepingSize() {
	t.words[pick(t.estate, slices.Sorted(maps.Keys(t.words)))] = t.newWord()
}

// ChangeValueTag sets, changes or drops the tag that gives a field its value.
func (t *Tree) ChangeValueTag() {
	t.tier = pick(
		t.estate,
		slices.DeleteFunc([]string{"", "dev", "prod"}, func(tier string) bool { return tier == t.tier }),
	)
}

// ToggleFileTag sets or drops the tag that selects a file.
func (t *Tree) ToggleFileTag() { t.extra = !t.extra }

// TightenAssertion makes the assertion false of the recorded value.
func (t *Tree) TightenAssertion() { t.limit = 0 }

// RaiseGauge makes the assertion false of the value that the next apply computes.
func (t *Tree) RaiseGauge() { t.gauge = 200 }

// BreakSyntax leaves a file of the root or of a package unfinished.
func (t *Tree) BreakSyntax() {
	t.unparsable = pick(t.estate, []string{rootWords, importedWords, indirectWords})
}

// Mend undoes TightenAssertion, RaiseGauge and BreakSyntax.
func (t *Tree) Mend() { t.gauge, t.limit, t.unparsable = 5, 100, "" }

func (t *Tree) newWord() string { return fmt.Sprintf("w%06d", t.estate.next()) }

// placeNodes makes the files hold the estate's nodes, each new one in any of them.
func (t *Tree) placeNodes() {
	var placed []*node
	for _, p := range t.parts {
		p.nodes = slices.DeleteFunc(p.nodes, func(n *node) bool { return !slices.Contains(t.estate.nodes, n) })
		placed = append(placed, p.nodes...)
	}
	for _, n := range t.estate.nodes {
		if !slices.Contains(placed, n) {
			p := pick(t.estate, t.parts)
			p.nodes = append(p.nodes, n)
		}
	}
}
