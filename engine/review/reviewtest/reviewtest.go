// Package reviewtest makes plans in which one edit is easy to overlook, for the tests of every form of the review.
package reviewtest

import (
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// Case is a plan with one edit that a review must show.
type Case struct {
	Name string
	Plan *report.Document
	// Mark is a word that is in the edit and nowhere else in the plan. No form has to escape it.
	Mark string
	// Addr is the change that has the edit.
	Addr string
}

// Cases yields one case for each seed from 1 to n.
func Cases(n int) iter.Seq[Case] {
	return func(yield func(Case) bool) {
		for seed := 1; seed <= n; seed++ {
			g := generator{rand.New(rand.NewPCG(uint64(seed), 14))} //nolint:gosec // It must be repeatable.
			if !yield(g.newCase(seed)) {
				return
			}
		}
	}
}

type generator struct{ *rand.Rand }

// editor gives a value before and after an edit that puts the mark somewhere in it.
type editor func(g generator, size int, mark string) (before, after any)

var editors = []struct {
	name string
	edit editor
}{
	{"nested value", generator.nested},
	{"JSON", encoded(json.Marshal)},
	{"indented JSON", encoded(func(v any) ([]byte, error) { return json.MarshalIndent(v, "", "  ") })},
	{"YAML", encoded(yaml.Marshal)},
	{"JSON in JSON", generator.twiceEncoded},
	{"duplicate key", generator.duplicateKey},
	{"YAML comment", generator.comment},
	{"lines", text("\n")},
	{"one line", text(" ")},
	{"one word", text("")},
	{"set", generator.set},
}

func (g generator) newCase(seed int) Case {
	kind := editors[seed%len(editors)]
	c := Case{Mark: fmt.Sprintf("MARK%dQ", seed)}
	c.Plan = &report.Document{PlanID: "plan-1", Status: report.NeedsApproval}
	layout := seed / len(editors) % 4
	c.Name = fmt.Sprintf("seed %d, %s, %s", seed, kind.name,
		[]string{"put in", "taken out", "among like updates", "among like creations"}[layout])
	size := 50 + g.IntN(400)
	if layout >= 2 {
		size = 3 + g.IntN(12)
	}
	before, after := kind.edit(g, size, c.Mark)
	if layout == 1 {
		before, after = after, before
	}
	changes := 1
	if layout >= 2 {
		changes = 11 + g.IntN(120)
	}
	odd := g.IntN(changes)
	scattered := g.IntN(2) == 0
	for i := range changes {
		change := report.Change{
			Addr: fmt.Sprintf("fleet.host%d", i), Mode: report.Managed, Type: "thing", Action: report.Update,
		}
		was := map[string]any{"name": fmt.Sprintf("host%d.example", i), "stage": "test", "port": 80, "body": before}
		is := map[string]any{"name": was["name"], "stage": "live", "port": 80, "body": before}
		change.Changed = []string{"stage"}
		if scattered {
			is["port"] = 1024 + g.IntN(60000)
			change.Changed = append(change.Changed, "port")
		}
		if i == odd {
			c.Addr = change.Addr
			is["body"] = after
			change.Changed = append(change.Changed, "body")
		}
		if kind.name == "set" {
			change.Detail.Sets = []string{"body"}
		}
		change.Before = attributes(was)
		change.After = attributes(is)
		if layout == 3 {
			change.Action = report.Create
			change.Before = nil
		}
		c.Plan.Changes = append(c.Plan.Changes, change)
	}
	return c
}

func attributes(members map[string]any) report.Attributes {
	out := report.Attributes{}
	for name, member := range members {
		out[name], _ = json.Marshal(member) // It holds only plain data.
	}
	return out
}

func (g generator) word() string {
	words := []string{"allow", "bucket", "cache", "deny", "edge", "fleet", "größe", "host", "queue", "role"}
	return words[g.IntN(len(words))] + fmt.Sprint(g.IntN(30))
}

// tree returns a value with that many leaves.
func (g generator) tree(leaves int) any {
	if leaves == 1 {
		return g.word()
	}
	var items []any
	for left := leaves; left > 0; {
		share := 1 + g.IntN(min(left, max(leaves/3, 1)))
		items = append(items, g.tree(share))
		left -= share
	}
	if g.IntN(2) == 0 {
		return items
	}
	fields := map[string]any{}
	for i, item := range items {
		fields[fmt.Sprintf("key%d", i)] = item
	}
	return fields
}

// edited returns a copy of a tree with a leaf changed, or an element or a field added, at any depth.
func (g generator) edited(tree any, mark string) any {
	switch tree := tree.(type) {
	case []any:
		at := g.IntN(len(tree))
		if g.IntN(5) == 0 {
			return slices.Insert(slices.Clone(tree), at, any(mark))
		}
		return slices.Concat(tree[:at], []any{g.edited(tree[at], mark)}, tree[at+1:])
	case map[string]any:
		fields := map[string]any{}
		for name, field := range tree {
			fields[name] = field
		}
		name := fmt.Sprintf("key%d", g.IntN(len(tree)))
		if g.IntN(5) == 0 {
			fields[mark] = true
		} else {
			fields[name] = g.edited(tree[name], mark)
		}
		return fields
	default:
		return mark
	}
}

func (g generator) nested(size int, mark string) (before, after any) {
	before = g.tree(size)
	return before, g.edited(before, mark)
}

func encoded(marshal func(any) ([]byte, error)) editor {
	return func(g generator, size int, mark string) (before, after any) {
		before, after = g.nested(size, mark)
		was, _ := marshal(before) // They hold only plain data.
		is, _ := marshal(after)
		return string(was), string(is)
	}
}

func (g generator) twiceEncoded(size int, mark string) (before, after any) {
	before, after = encoded(json.Marshal)(g, size, mark)
	was, _ := json.Marshal(map[string]any{"version": 1, "inner": before})
	is, _ := json.Marshal(map[string]any{"version": 2, "inner": after})
	return string(was), string(is)
}

// duplicateKey adds a member that a parser would drop for the later one of its name.
func (g generator) duplicateKey(size int, mark string) (before, after any) {
	rest, _ := json.Marshal(g.tree(size))
	return fmt.Sprintf(`{"rest":%s,"effect":"deny","version":1}`, rest),
		fmt.Sprintf(`{"effect":%q,"rest":%s,"effect":"deny","version":2}`, mark, rest)
}

// comment adds a comment to a document whose structure changes too.
func (g generator) comment(size int, mark string) (before, after any) {
	rest, _ := yaml.Marshal(map[string]any{"rest": g.tree(size)})
	lines := strings.SplitAfter(string(rest), "\n")
	lines = slices.Insert(lines, g.IntN(len(lines)), "# "+mark+"\n")
	return "version: 1\n" + string(rest), "version: 2\n" + strings.Join(lines, "")
}

func text(separator string) editor {
	return func(g generator, size int, mark string) (before, after any) {
		words := make([]string, 4*size)
		for i := range words {
			words[i] = g.word()
		}
		at := g.IntN(len(words))
		changed := slices.Concat(words[:at], []string{mark}, words[at+g.IntN(2):])
		return strings.Join(words, separator), strings.Join(changed, separator)
	}
}

// set changes one member, which then stands elsewhere.
func (g generator) set(size int, mark string) (before, after any) {
	members := make([]any, size)
	for i := range members {
		members[i] = map[string]any{"key0": i, "key1": g.word(), "key2": []any{g.word(), g.word()}}
	}
	at := g.IntN(size)
	others := slices.Delete(slices.Clone(members), at, at+1)
	return members, slices.Insert(others, g.IntN(size), g.edited(members[at], mark))
}
