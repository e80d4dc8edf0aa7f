package estatetest

import (
	"fmt"
	"slices"
)

// Step is what happens between two plans, besides the changes to the source.
type Step struct {
	// Edits describes it.
	Edits []string
	// Replace lists the resources whose replacement the next plan asks for.
	Replace []Target
	// Lost lists the managed files that someone deletes by hand.
	Lost []string
	// Partial is set when a part of the step is to be applied before the rest is planned.
	Partial bool
}

// Target is one resource, spelt for each language.
type Target struct{ CUE, HCL string }

// Edit makes one to three random changes.
func (e *Estate) Edit() Step {
	for _, n := range e.nodes {
		n.movedFrom = ""
		n.neededFragile = n.reaches((*node).isFragile)
	}
	step := Step{Partial: e.serial%3 == 0}
	// Each resource is edited once at most, so that it has one former address.
	untouched := e.resources()
	for range 1 + e.random.IntN(3) {
		if len(untouched) < 2 || e.oneIn(6) {
			step.Edits = append(step.Edits, "add "+e.add().name)
			continue
		}
		n := pick(e, untouched)
		untouched = slices.DeleteFunc(untouched, func(other *node) bool { return other == n })
		name := n.name
		step.Edits = append(step.Edits, e.change(n, &step)+" "+name)
	}
	return step
}

// Two of the choices of change.
const (
	move           = 5
	toggleIgnoring = 7
)

func (e *Estate) change(n *node, step *Step) string {
	earlier := e.nodes[:slices.Index(e.nodes, n)]
	choice := e.random.IntN(16)
	forced := len(e.firstChoices) > 0
	if forced {
		choice = e.firstChoices[0]
		e.firstChoices = e.firstChoices[1:]
	}
	isParent := slices.ContainsFunc(e.nodes, func(other *node) bool { return other.parent == n })
	switch {
	case !forced && isParent && e.oneIn(2):
		step.Replace = append(step.Replace, Target{CUE: n.name, HCL: n.hclAddress("")})
		return "replace the parent"
	case choice < 2:
		e.remove(n)
		return "remove"
	case choice < 4:
		n.text = e.newText(earlier)
		return "rewire"
	case choice == 4:
		n.name, n.id = e.newName(), e.next()
		return "rename"
	case choice == move:
		n.movedFrom, n.name = n.name, e.newName()
		if e.oneIn(2) {
			n.size = n.size%3 + 1
		}
		return "move"
	case choice == 6:
		n.createBeforeDestroy = !n.createBeforeDestroy
		return "toggle create_before_destroy of"
	case choice == toggleIgnoring:
		n.ignoreInput, n.text[0].literal = !n.ignoreInput, fmt.Sprint("v", e.next())
		return "toggle ignore_changes of"
	case choice == 8 && len(earlier) > 0:
		if n.after = pick(e, earlier); !n.after.isResource() {
			n.after = nil
		}
		return "reorder"
	case choice == 9:
		n.form = (n.form + 1) % forms
		return "reword"
	case choice == 10:
		key := pick(e, n.instances())
		step.Replace = append(step.Replace, Target{CUE: Address(n.name, key), HCL: n.hclAddress(key)})
		return "replace"
	case n.keys != nil && e.oneIn(2):
		n.keys = append(slices.Clone(n.keys[e.random.IntN(2):]), fmt.Sprintf("k%04d", e.next()))
		return "change the keys of"
	case n.kind == file && e.oneIn(2):
		step.Lost = append(step.Lost, n.filename(pick(e, n.instances())))
		return "lose the file of"
	case choice < 13:
		n.text[0].literal = fmt.Sprint("v", e.next())
		return "change the text of"
	}
	n.size = n.size%3 + 1
	return "resize"
}

// remove takes out a node, the readings and calls that need it, and every reference to them.
func (e *Estate) remove(gone *node) {
	e.nodes = slices.DeleteFunc(e.nodes, func(n *node) bool { return n == gone })
	for _, n := range slices.Clone(e.nodes) {
		n.text = slices.DeleteFunc(n.text, func(p part) bool { return p.node == gone })
		if n.after == gone {
			n.after = nil
		}
		if n.parent == gone {
			n.parent = nil
		}
		if n.subject == gone {
			e.remove(n)
		}
	}
}
