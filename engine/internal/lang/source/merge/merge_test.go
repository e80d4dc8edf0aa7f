package merge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestTexts(t *testing.T) {
	const conflict = "conflict"
	for _, c := range []struct{ name, base, theirs, mine, want string }{
		{"lines that touch", "a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 1\nb: 2\n", "a: 2\nb: 2\n"},
		{"one line", "w: {a: 1, b: 1}\n", "w: {a: 2, b: 1}\n", "w: {a: 1, b: 2}\n", "w: {a: 2, b: 2}\n"},
		{"the same edit", "a: 1\n", "a: 2\n", "a: 2\n", "a: 2\n"},
		{"two additions", "a: 1\n", "a: 1\nb: 1\n", "a: 1\nc: 1\n", "a: 1\nb: 1\nc: 1\n"},
		{"no last line end", "a: 1", "a: 1\nb: 1", "a: 1\nc: 1", "a: 1\nb: 1\nc: 1"},
		{"an addition that has grown", "a: 1\n", "a: 1\nb: 1\n", "a: 1\nb: 1\nc: 1\n", "a: 1\nb: 1\nc: 1\n"},
		{"a removal beside an edit", "a: 1\nb: 1\n", "b: 1\n", "a: 1\nb: 2\n", "b: 2\n"},
		{"one value", "a: 1\n", "a: 2\n", "a: 3\n", conflict},
		{"two halves of one value", `a: "t3.small"`, `a: "t4.small"`, `a: "t3.large"`, conflict},
		{"a removal of what is edited", "a: {\nx: 1\n}\n", "", "a: {\nx: 2\n}\n", conflict},
		{"an addition to what is removed", "a: {\nx: 1\n}\n", "", "a: {\nx: 1\ny: 1\n}\n", conflict},
	} {
		got, conflicts := Texts(c.base, c.theirs, c.mine)
		if conflicts != nil {
			got = conflict
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAConflictIsPlacedInTheirText(t *testing.T) {
	_, got := Texts("a: 1\nb: 1\nc: 1\n", "new: 1\na: 1\nb: 1\nc: 2\n", "a: 1\nb: 1\nc: 3\n")
	want := []Conflict{{Line: 4, Base: "c: 1\n", Theirs: "c: 2\n", Mine: "c: 3\n"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

// declarations maps names to sizes. Their texts differ in little else, so a diff has many ways to align them.
type declarations map[string]int

func declaration(name string, size int) string {
	return fmt.Sprintf("%s: #File & {\n\tzone: \"a\"\n\tsize: %d\n\tmode: \"0644\"\n}\n", name, size)
}

func (d declarations) text() string {
	var texts []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		texts = append(texts, declaration(name, d[name]))
	}
	return "package p\n\n" + strings.Join(texts, "\n")
}

func TestEditsToDifferentDeclarationsAlwaysMerge(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := declarations{}
		for i := range 6 {
			base[fmt.Sprint("d", i)] = random.IntN(2)
		}
		want := maps.Clone(base)
		order := random.Perm(len(base))
		var sides [2]declarations
		for i := range sides {
			sides[i] = maps.Clone(base)
			name := fmt.Sprint("d", order[i])
			added := fmt.Sprintf("d%d_%d", random.IntN(len(base)), i)
			kind := random.IntN(3)
			for _, d := range []declarations{sides[i], want} {
				switch kind {
				case 0:
					d[name] = 1 - base[name]
				case 1:
					d[added] = i
				default:
					delete(d, name)
				}
			}
		}
		got, conflicts := Texts(base.text(), sides[0].text(), sides[1].text())
		missing := conflicts != nil || strings.Count(got, "#File") != len(want)
		for name, size := range want {
			missing = missing || !strings.Contains(got, declaration(name, size))
		}
		if missing {
			t.Fatalf("seed %d: %v and %v give %v in\n%s", seed, sides[0], sides[1], conflicts, got)
		}
	}
}
