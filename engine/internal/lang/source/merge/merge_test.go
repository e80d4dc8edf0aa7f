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

		{"two additions without a line end", "a\n", "a\n// b", "a\nc\n", "a\n// b\nc"},
		{"two additions to one line", "{a: 1}\n", "{a: 1, b: 1}\n", "{a: 1, c: 1}\n", "{a: 1, b: 1, c: 1}\n"},
		{"two additions to an empty block", "w: {\n}\n", "w: {\n\ta\n}\n", "w: {\n\tb\n}\n", "w: {\n\ta\n\tb\n}\n"},
		{"two additions that would run together", "a,,c\n", "a,1,c\n", "a,2,c\n", conflict},
		{"an addition after a comment", "w: {}\n", "w: {} // w\n", "w: {}, v: 1\n", conflict},
		{"an addition that both make", "a: 1\n", "a: 2\nb: 1\n", "a: 1\nb: 1\n", "a: 2\nb: 1\n"},
		{"an addition of theirs that has grown", "a\n", "a\nb\nc\n", "a\nb\n", "a\nb\nc\n"},
		{"an edit that both make", "a: 1\nb: 1\n", "a: 2\nb: 1\n", "a: 2\nb: 2\n", "a: 2\nb: 2\n"},
		{"an edit that both make, and a removal", "a: 1\nb: 1\n", "a: 2\n", "a: 2\nb: 2\n", conflict},
		{"two halves of one string", `w: {a: "x,y"}`, `w: {a: "p,y"}`, `w: {a: "x,q"}`, conflict},
		{"an edit of what is commented out", "w: {a: 1}\n", "// w: {a: 1}\n", "w: {a: 2}\n", conflict},
		{"two removals beside one blank line", "a\n\nb\n", "b\n", "a\n", ""},
		{"blank lines in an addition", "a\n\nb\n", "a\n", "a\n\nx\n\ny\n\nb\n", "a\nx\n\ny\n\n"},
		{"a blank line in one of two edits", "a\n", "x\ny\n", "x\n\ny\n", conflict},
		{"an addition to a removed key", "a:\n x\nb:\n x\n", "a:\n x\n", "a:\n x\nb:\n x\n y\n", conflict},
		{
			"an edit of a block that has another in its place",
			"a: {\n\tx: 1\n}\nb: {\n\tx: 1\n}\n", "b: {\n\tx: 1\n}\nc: {\n\tx: 1\n}\n",
			"a: {\n\tx: 1\n}\nb: {\n\tx: 2\n}\n", "b: {\n\tx: 2\n}\nc: {\n\tx: 1\n}\n",
		},
		{"an edit of a replaced block", "a: {\n\tx: 1\n}\n", "c: {\n\tx: 1\n}\n", "a: {\n\tx: 2\n}\n", conflict},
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

func TestAChangeOfOneSideIsTakenExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	words := []string{"a", "b", "\n", "\n", "\r\n", "\t", " ", "{", "}", ",", `"`, "//"}
	text := func() (text string) {
		for range random.IntN(14) {
			text += words[random.IntN(len(words))]
		}
		return text
	}
	for range 3000 {
		base, changed := text(), text()
		for _, sides := range [][2]string{{base, changed}, {changed, base}, {changed, changed}} {
			if got, conflicts := Texts(base, sides[0], sides[1]); got != changed || conflicts != nil {
				t.Fatalf("%q and %q give %q, %v", base, sides, got, conflicts)
			}
		}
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

// One edit on each side always merges. Of several, an addition may fall within what the other side rewrites.
func TestEditsToDifferentDeclarationsAreAllKept(t *testing.T) {
	refused := 0
	for seed := range uint64(4000) {
		editsEach := []int{1, 2, 1, 3}[seed%4]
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
			for _, own := range order[3*i:][:editsEach] {
				name := fmt.Sprint("d", own)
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
		}
		got, conflicts := Texts(base.text(), sides[0].text(), sides[1].text())
		if conflicts != nil && editsEach > 1 {
			refused++
			continue
		}
		missing := conflicts != nil || strings.Count(got, "#File") != len(want)
		for name, size := range want {
			missing = missing || !strings.Contains(got, declaration(name, size))
		}
		if missing {
			t.Fatalf("seed %d: %v and %v give %v in\n%s", seed, sides[0], sides[1], conflicts, got)
		}
	}
	if refused > 20 {
		t.Errorf("%d merges were refused", refused)
	}
}
