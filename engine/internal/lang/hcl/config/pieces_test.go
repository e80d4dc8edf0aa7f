package config

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// fragments are what edits put in. Some hide the text after them, or join it to the text before.
var fragments = []string{
	"resource \"t_x\" \"a%d\" {\n  name = \"x\"\n}\n", "resource \"t_x\" \"b%d\" {}\n", "  variable \"v%d\" {}\n",
	"locals {\n  l%d = 1\n}\n", "locals {\n  h%d = <<END\nresource \"t_x\" \"hidden\" {}\nEND\n}\r\n",
	"/* %d\nresource \"t_x\" \"hidden\" {}\n*/ ", "# %d\n", "# %d", "/* %d ", "%d */\n", "locals { o%d = <<END\n",
	"x%d = 1\n", "unknown%d {}\n", "\ufeff# %d\n", "output \"o%d\" { value = 1 }", "moved {\n  from = t_x.a%d\n}\n",
}

func describeFile(f *File) (lines []string) {
	for _, it := range f.items {
		start := it.place.Start
		lines = append(lines, fmt.Sprintf("%s %s %d:%d %x", it.kind, it.key, start.Line, start.Column, it.sum))
	}
	return append(lines, fmt.Sprint(f.Problems.Errs()))
}

func describeModule(m *Module) (lines []string) {
	for _, declaration := range m.Named {
		header := m.Get(declaration.Head().Key).Head()
		lines = append(lines, fmt.Sprintf("%T %s %s", declaration, header.Key, header.Range))
	}
	return append(lines, fmt.Sprint(len(m.Moves), m.Problems.Errs()))
}

func TestAnEditedFileEqualsOneParsedWhole(t *testing.T) {
	partly, kept := 0, 0
	for seed := range uint64(25) {
		random := rand.New(rand.NewPCG(seed, 0))
		var parts []string
		file := ParseFile("main.tf", nil, nil)
		for step := range 40 {
			next := slices.Clone(parts)
			at := random.IntN(len(next) + 1)
			fragment := fmt.Sprintf(fragments[random.IntN(1+random.IntN(len(fragments)))], step)
			switch edit := random.IntN(6); {
			case at == len(next) || edit < 2:
				next = slices.Insert(next, at, fragment)
			case edit == 2:
				next[at] = fragment
			case edit == 3:
				next = slices.Delete(next, at, at+1)
			default:
				next[at] = strings.Replace(next[at], `= "x`, `= "xé`, 1)
			}
			data := []byte(strings.Join(next, ""))
			edited, whole := ParseFile("main.tf", data, file), ParseFile("main.tf", data, nil)
			if diff := cmp.Diff(describeFile(whole), describeFile(edited)); diff != "" {
				t.Fatalf("seed %d (-whole +edited):\n%s\nfrom\n%s\nto\n%s", seed, diff, file.data, data)
			}
			if module := Assemble([]*File{file}).Edited(file, edited); module != nil {
				kept++
				if diff := cmp.Diff(describeModule(Assemble([]*File{whole})), describeModule(module)); diff != "" {
					t.Fatalf("seed %d (-assembled +edited):\n%s\nfrom\n%s\nto\n%s", seed, diff, file.data, data)
				}
			}
			if edited.Parsed < len(data) {
				partly++
			}
			if len(edited.Problems) == 0 {
				parts = next
				file = edited
			}
		}
	}
	if partly < 250 || kept < 60 {
		t.Errorf("only %d files were parsed in part, and %d modules kept their outline", partly, kept)
	}
}

func TestAResourceIsReadAgainOnceItsSyntaxIsDropped(t *testing.T) {
	base := ParseFile("main.tf", []byte("\n  resource \"t_x\" \"a\" {\n count = 1\n name = <<END\nx\nEND\n}"), nil)
	places := func(files ...*File) (found []string) {
		text := &schema.Attribute{Type: cty.String, Optional: true}
		block := &schema.Block{Attributes: map[string]*schema.Attribute{"name": text, "note": text}}
		arguments, problems := Assemble(files).Get("resource.t_x.a").(*Resource).Body.Arguments(block)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		for _, argument := range arguments {
			found = append(found, argument.Range.String())
		}
		return found
	}
	override := ParseFile("override.tf", []byte(`resource "t_x" "a" { note = "y" }`), nil)
	got := slices.Concat(places(base), places(base), places(base, override))
	const name = "main.tf:4,9-6,4"
	if diff := cmp.Diff([]string{name, name, name, "override.tf:1,29-32"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
