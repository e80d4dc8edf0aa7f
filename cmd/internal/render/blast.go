package render

import (
	"fmt"
	"slices"

	"github.com/plangate/plangate/engine"
)

// reach is the graph of a plan's changes and the resources that depend on them.
type reach struct {
	changes map[string]engine.Change
	// roots are the changes that depend on no other change.
	roots []string
	// endangered holds the protected resources that may be lost with what the plan destroys.
	endangered map[string]bool
}

func reachOf(changes []engine.Change) reach {
	resources, _ := splitOutputs(changes)
	graph := reach{changes: map[string]engine.Change{}, endangered: map[string]bool{}}
	reached := map[string]bool{}
	for _, c := range resources {
		for _, dependent := range c.Dependents {
			reached[dependent] = true
		}
		for _, protected := range c.Endangers {
			graph.endangered[protected] = true
		}
	}
	for _, c := range resources {
		if _, known := graph.changes[c.Addr]; known {
			continue
		}
		graph.changes[c.Addr] = c
		if !reached[c.Addr] {
			graph.roots = append(graph.roots, c.Addr)
		}
	}
	return graph
}

func (g reach) action(addr string) string {
	action := "not changed"
	if c, ok := g.changes[addr]; ok {
		action = string(c.Action)
	}
	return action + pick(g.endangered[addr], ", protected, may be lost", "")
}

// tree draws a reach, each resource once.
type tree struct {
	reach
	full  bool
	seen  map[string]bool
	lines []string
}

func blastTree(changes []engine.Change, full bool) []string {
	t := &tree{reach: reachOf(changes), full: full, seen: map[string]bool{}}
	var spreading, alone []string
	for _, addr := range t.roots {
		if len(t.changes[addr].Dependents) > 0 {
			spreading = append(spreading, addr)
		} else {
			alone = append(alone, addr)
		}
	}
	shown, rest := t.widest(spreading)
	for _, addr := range shown {
		t.draw(addr, "", "", 0)
	}
	if rest > 0 {
		t.lines = append(t.lines, fmt.Sprintf("and %d more that others depend on", rest))
	}
	if len(alone) > 0 {
		t.lines = append(t.lines, "nothing depends on "+some(alone, few))
	}
	return t.lines
}

// widest chooses the few addresses that have the most dependents, and counts the rest.
func (t *tree) widest(addrs []string) (shown []string, rest int) {
	if t.full || len(addrs) <= few+1 {
		return addrs, 0
	}
	slices.SortStableFunc(addrs, func(a, b string) int {
		return len(t.changes[b].Dependents) - len(t.changes[a].Dependents)
	})
	return addrs[:few], len(addrs) - few
}

func (t *tree) draw(addr, branch, indent string, depth int) {
	const deepest = 3
	t.lines = append(t.lines, fmt.Sprintf("%s%s (%s)", branch, addr, t.action(addr)))
	below := slices.DeleteFunc(slices.Clone(t.changes[addr].Dependents), func(dependent string) bool {
		return t.seen[dependent]
	})
	for _, dependent := range below {
		t.seen[dependent] = true
	}
	shown, rest := t.widest(below)
	if depth == deepest && !t.full {
		shown = nil
		rest = len(below)
	}
	for i, dependent := range shown {
		last := i == len(shown)-1 && rest == 0
		t.draw(dependent, indent+pick(last, "└─ ", "├─ "), indent+pick(last, "   ", "│  "), depth+1)
	}
	if rest > 0 {
		t.lines = append(t.lines, fmt.Sprintf("%s└─ and %d more", indent, rest))
	}
}
