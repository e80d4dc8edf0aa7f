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

// fold keeps a few grounds of each kind, and at most a screenful in all. It counts the rest.
func fold(grounds engine.Grounds) engine.Grounds {
	const most = 12
	var kept []engine.Ground
	for _, group := range groupBy(grounds.Listed, engine.Ground.Kind) {
		if len(group) > few+1 {
			group = group[:few]
		}
		kept = append(kept, group...)
	}
	kept = kept[:min(len(kept), most)]
	return engine.Grounds{Listed: kept, Omitted: grounds.Omitted + len(grounds.Listed) - len(kept)}
}

// longestPlainList is the longest list of plain sentences that is shown whole. The engine
// cuts its own lists to this, the line that counts the rest included, so they are never cut twice.
const longestPlainList = 21

// cutList shortens a list of sentences, of which nothing says which are alike.
func cutList(lines []string) []string {
	if len(lines) <= longestPlainList {
		return lines
	}
	kept := slices.Clone(lines[:longestPlainList-1])
	return append(kept, fmt.Sprintf("and %d more", len(lines)-len(kept)))
}

// verdictReasons returns a verdict's reasons in short, and whether that left any out.
// A verdict that came from a daemon has only its sentences.
func verdictReasons(verdict engine.Verdict) (lines []string, shortened bool) {
	if len(verdict.Grounds.Listed) == 0 {
		return cutList(verdict.Reasons), len(verdict.Reasons) > longestPlainList
	}
	folded := fold(verdict.Grounds)
	return folded.Lines(), folded.Omitted > 0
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
