package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// few is how many things of a kind are shown before the rest are counted.
const few = 3

// groupBy gathers the items that share a key, in order of first appearance.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		at, seen := index[k]
		if !seen {
			at, index[k] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// leftOut is the line that ends a list which was cut.
const leftOut = "and %d more"

// foldLines keeps a few of the lines "subject: remark" that differ only in their subject, and at most
// a screenful in all. It counts the rest, together with any that the list itself ends by counting.
func foldLines(lines []string) (folded []string, more int) {
	const most = 12
	if last := len(lines) - 1; last > 0 {
		if _, err := fmt.Sscanf(lines[last]+"\n", leftOut+"\n", &more); err == nil {
			lines = lines[:last]
		} else {
			more = 0
		}
	}
	for _, group := range groupBy(lines, remark) {
		folded = append(folded, group[:pick(len(group) > few+1, few, len(group))]...)
	}
	folded = folded[:min(len(folded), most)]
	if more += len(lines) - len(folded); more > 0 {
		folded = append(folded, fmt.Sprintf(leftOut, more))
	}
	return folded, more
}

func remark(line string) string {
	subject, rest, ok := strings.Cut(line, ": ")
	if !ok {
		return line
	}
	return strings.ReplaceAll(rest, subject, "")
}

// member is a change with the values that it sets.
type member struct {
	engine.Change
	sets map[string]string
}

// alike gathers the changes that one example can stand for. Changes are alike when they do the
// same to the same attributes of one type, and none sets a value that breaks the others' pattern:
// the one file in eighty that becomes world-writable is a group of its own.
func alike(changes []engine.Change) (groups [][]member) {
	members := make([]member, len(changes))
	for i, c := range changes {
		members[i] = member{c, map[string]string{}}
		for _, a := range attributesOf(c) {
			if a.differs && c.After != nil {
				members[i].sets[a.name] = a.after.String()
			}
		}
	}
	for _, family := range groupBy(members, familyOf) {
		var traits []func(member) string
		for name := range family[0].sets {
			if trait := commonTrait(family, name); trait != nil {
				traits = append(traits, trait)
			}
		}
		groups = append(groups, groupBy(family, func(m member) string {
			key := make([]string, len(traits))
			for i, trait := range traits {
				key[i] = trait(m)
			}
			return strings.Join(key, "\n")
		})...)
	}
	return groups
}

func familyOf(m member) string {
	return fmt.Sprint(glyphOf(m.Change), m.Mode, m.Type, sortedKeys(m.sets), m.RequiresReplace, cautions(m.Change),
		m.From != "", m.ImportID != "", m.Deposed != "", m.Applied)
}

// commonTrait finds what most of a family have in common in one attribute: its value, or else its pattern.
func commonTrait(family []member, name string) func(member) string {
	exact := func(m member) string { return m.sets[name] }
	patterned := func(m member) string { return pattern(m.Addr, m.sets[name]) }
	for _, trait := range []func(member) string{exact, patterned} {
		groups := groupBy(family, trait)
		if len(groups) <= few+2 || slices.ContainsFunc(groups, func(g []member) bool { return 2*len(g) > len(family) }) {
			return trait
		}
	}
	return nil
}

var (
	word   = regexp.MustCompile(`[\p{L}\p{N}]+`)
	digits = regexp.MustCompile(`[0-9]+`)
)

// pattern blanks what one rule varies between its resources: words of the address, and numbers.
func pattern(addr, spelt string) string {
	own := word.FindAllString(addr, -1)
	return word.ReplaceAllStringFunc(spelt, func(w string) string {
		if slices.Contains(own, w) {
			return "0"
		}
		return digits.ReplaceAllString(w, "0")
	})
}

// varying lists the attributes whose values are not the same throughout a group.
func varying(group []member) (names []string) {
	for _, name := range sortedKeys(group[0].sets) {
		if slices.ContainsFunc(group, func(m member) bool { return m.sets[name] != group[0].sets[name] }) {
			names = append(names, name)
		}
	}
	return names
}
