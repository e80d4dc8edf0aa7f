package cuefiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files into a new directory with a space and an accent in its name.
func tree(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "my café")
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func read(t *testing.T, r *source.Reader) *snapshot.Snapshot {
	t.Helper()
	s, err := r.Read()
	must(t, err)
	return s
}

func paths(s *snapshot.Snapshot) string {
	var names []string
	for _, file := range s.Files {
		names = append(names, file.Path)
	}
	return strings.Join(names, " ")
}

func TestSnapshotHoldsWhatTheRootUsesAndNoMore(t *testing.T) {
	module := tree(t, map[string]string{
		"cue.mod/module.cue":                        `module: "example.com/infra@v0"`,
		"cue.mod/gen/pravo.dev/providers/a/b/b.cue": "package b",
		"cue.mod/pkg/other.org/util/util.cue":       "package util",
		"shared.cue":                                "package prod",
		"stranger.cue":                              "package stranger",
		"lib/lib.cue":                               "package lib\nimport u \"other.org/util\"",
		"unused/unused.cue":                         "package unused",
		"envs/test/main.cue":                        "package test",
		"envs/prod/a.json":                          "{}",
		"envs/prod/texts/b.txt":                     "b",
		"envs/prod/texts/.hidden.txt":               "",
		"envs/prod/.plangate/state.db":              "secret",
		"envs/prod/elsewhere/state.db":              "secret",
		"envs/prod/policy.cue":                      "auto_approve: true",
		"envs/prod/main.cue~":                       "",
		"envs/prod/#main.cue#":                      "",
		"envs/prod/.main.cue.swp":                   "",
		"envs/prod/._main.cue":                      "\x00",
		"envs/prod/x_tool.cue":                      "package prod",
		"envs/prod/main.cue": `@extern(embed)
package prod
import (
	"strings"
	"example.com/infra/lib"
	"pravo.dev/providers/a/b"
)
a: _ @embed(file="a.json")
b: _ @embed(glob=texts/*.txt, type=text)
c: _ @embed(file=".plangate/state.db", type=binary)
d: _ @embed(glob="elsewhere/*.db", type=binary)`,
	})
	root := filepath.Join(module, "envs", "prod")
	must(t, os.Symlink("someone@host.1234", filepath.Join(root, ".#main.cue")))
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(root, link))

	s := read(t, source.NewReader(Layout{}, link, filepath.Join(link, "elsewhere"), filepath.Join(root, "policy.cue")))
	want := "cue.mod/module.cue cue.mod/pkg/other.org/util/util.cue envs/prod/a.json envs/prod/main.cue envs/prod/texts/b.txt lib/lib.cue shared.cue"
	if got := paths(s); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if s.Dir != "envs/prod" || s.Rel("lib/lib.cue") != "../../lib/lib.cue" {
		t.Errorf("Dir is %q, and lib is at %q", s.Dir, s.Rel("lib/lib.cue"))
	}
}

func TestLinksAreFollowedOnlyInsideTheModule(t *testing.T) {
	root := tree(t, map[string]string{"kept/a.cue": "package p"})
	must(t, os.Symlink("kept/a.cue", filepath.Join(root, "a.cue")))
	if got := paths(read(t, source.NewReader(Layout{}, root))); got != "a.cue" {
		t.Errorf("got %s", got)
	}
	outside := filepath.Join(tree(t, map[string]string{"b.cue": "package p"}), "b.cue")
	for target, mention := range map[string]string{outside: "leads outside", "missing.cue": "cannot be read"} {
		link := filepath.Join(root, "b.cue")
		must(t, os.Symlink(target, link))
		if _, err := source.NewReader(Layout{}, root).Read(); !fault.Is(err, fault.InvalidSpec) || !strings.Contains(err.Error(), mention) {
			t.Errorf("a link to %s gives %v", target, err)
		}
		must(t, os.Remove(link))
	}
}

func TestEncodings(t *testing.T) {
	s := read(t, source.NewReader(Layout{}, tree(t, map[string]string{"a.cue": "\xef\xbb\xbfpackage p\r\na: 1"})))
	if got := string(s.Files[0].Data); got != "package p\na: 1" {
		t.Errorf("got %q", got)
	}
	for text, mention := range map[string]string{
		"\xff\xfep\x00": "UTF-16", "\xfe\xff\x00p": "UTF-16", "p\x00a\x00": "UTF-16", "\xff\xfe\x00\x00": "UTF-32", "a: 1\nb: \"caf\xe9\"": "line 2 is not valid UTF-8",
	} {
		_, err := source.NewReader(Layout{}, tree(t, map[string]string{"a.cue": text})).Read()
		if !fault.Is(err, fault.InvalidSpec) || !strings.Contains(err.Error(), "a.cue") || !strings.Contains(err.Error(), mention) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestWarmReadSeesAnEditThatKeepsSizeAndTime(t *testing.T) {
	root := tree(t, map[string]string{"a.cue": "a: 1"})
	path, r := filepath.Join(root, "a.cue"), source.NewReader(Layout{}, root)
	info, err := os.Stat(path)
	must(t, err)
	for i, age := range []time.Duration{0, 80 * time.Millisecond} {
		time.Sleep(age) // A file that is no longer fresh is trusted by its status.
		before := read(t, r)
		if read(t, r) != before {
			t.Error("an unchanged root gave a new snapshot")
		}
		text := "a: " + string(rune('2'+i))
		must(t, os.WriteFile(path, []byte(text), 0o644))
		must(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
		if after := read(t, r); string(after.Files[0].Data) != text || after.Digest == before.Digest {
			t.Errorf("the edit to %q was missed", text)
		}
	}
}

func TestProviderImportsOfFilesThatDoNotParse(t *testing.T) {
	s := snapshot.New(".", []snapshot.File{
		{Path: "a.cue", Data: []byte("// c\npackage p\nimport r \"pravo.dev/providers/hashicorp/random\"\nimport (\n\"list\"\n\"pravo.dev/providers/hashicorp/null:null_\"\n)\na: {{{")},
		{Path: "b.cue", Data: []byte("package p\nb: \"pravo.dev/providers/not/imported\"")},
	})
	if got := ImportedProviders(s); !slices.Equal(got, []string{"hashicorp/null", "hashicorp/random"}) {
		t.Errorf("got %v", got)
	}
}

func TestAFileWithABrokenHeadStaysInItsPackage(t *testing.T) {
	for _, rest := range []string{"import (\n" + strings.Repeat("a: {b: 1}\n", 30), `import "`, "import 5", "@a(", "\x01"} {
		if head := (Layout{}).Scan([]byte("package p\n" + rest)); head.Package != "p" {
			t.Errorf("with %q, the package is %q", rest, head.Package)
		}
	}
}

func TestAttributesAreFoundOutsideStringsAndComments(t *testing.T) {
	const text = `// @tag(a)
		a: "@tag(b) \(f("@tag(c)")) \({x: 1 @tag(d)}.x) @tag(e)"
		b: 1 @tagged(f) @tag(g,short=h|i)`
	if got := ScanTags([]byte(text)); strings.Join(slices.Concat(got.Keys, got.Shorthands), " ") != "d g h i" {
		t.Errorf("got %+v", got)
	}
}

func TestProposalPaths(t *testing.T) {
	root := tree(t, map[string]string{"main.cue": "package p", "rules.cue": "", "cue.mod/module.cue": "", "other/main.cue": "package o", "dir.cue/x": ""})
	must(t, os.Symlink("cue.mod", filepath.Join(root, "link")))
	r := source.NewReader(Layout{}, root, filepath.Join(root, "rules.cue"))
	for _, path := range []string{
		"", "../x.cue", "a/../../x.cue", "/tmp/x.cue", `..\x.cue`, "C:x.cue", "a//x.cue", "x.txt", "x\n.cue", ".x.cue", "x_tool.cue", "cue.mod/module.cue",
		"CUE.MOD/x.cue", "a/cue.mod/module.cue", ".plangate/x.cue", "link/module.cue", "rules.cue", "other/main.cue", "dir.cue", "main.cue/x.cue",
	} {
		if _, err := r.Propose(snapshot.DraftsOf(map[string]*string{path: new("package p\na: 1")})); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q gives %v", path, err)
		}
	}
	if _, err := r.Propose([]snapshot.Draft{{Path: "other/main.cue"}}); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("removing another root's file gives %v", err)
	}
}

func TestProposalIsWrittenAndTakenBack(t *testing.T) {
	root := tree(t, map[string]string{
		"cue.mod/module.cue": `module: "example.com/m"`, "lib/lib.cue": "package lib",
		"main.cue": "package p\n", "old.cue": "package p\n", "same.cue": "package p\r\n",
	})
	r := source.NewReader(Layout{}, root)
	before := read(t, r)
	made, err := r.Propose(snapshot.DraftsOf(map[string]*string{
		"./main.cue": new("package p\nimport (\"example.com/m/lib\", \"example.com/m/new/n\")\n"), "new/n/n.cue": new("package n\n"),
		"old.cue": nil, "never.cue": nil, "same.cue": new("package p\n"),
	}))
	must(t, err)
	proposed, edits := made.Source, made.Edits
	if got := paths(proposed); got != "cue.mod/module.cue lib/lib.cue main.cue new/n/n.cue same.cue" || len(edits) != 3 {
		t.Fatalf("got %s, with %d edits", got, len(edits))
	}
	if !strings.Contains(edits[0].Diff, "+import") || read(t, r) != before || source.CheckEdits(root, edits) != nil {
		t.Fatalf("proposing changed the root, or the diff is wrong:\n%s", edits[0].Diff)
	}
	old, err := os.ReadFile(filepath.Join(root, "old.cue"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(root, "old.cue"), []byte("package p\nb: 2"), 0o644))
	must(t, os.WriteFile(filepath.Join(root, "new"), nil, 0o644))
	if got := source.CheckEdits(root, edits); !slices.Equal(got, []string{"new/n/n.cue", "old.cue"}) {
		t.Errorf("changed meanwhile: %v", got)
	}
	before = read(t, r)
	if err := r.WriteEdits(edits); err == nil || read(t, r).Digest != before.Digest {
		t.Errorf("a failed write left part of its work: %v", err)
	}

	must(t, os.Remove(filepath.Join(root, "new")))
	before = read(t, r)
	err = r.WriteEdits(edits) // It gets as far as old.cue.
	if _, missing := os.Stat(filepath.Join(root, "new")); err == nil || missing == nil || read(t, r).Digest != before.Digest {
		t.Errorf("a failed write left a directory or a file: %v", err)
	}

	must(t, os.WriteFile(filepath.Join(root, "old.cue"), old, 0o644))
	must(t, r.WriteEdits(edits))
	if read(t, r).Digest != proposed.Digest || source.CheckEdits(root, edits) != nil {
		t.Error("the root is not what was proposed")
	}
}
