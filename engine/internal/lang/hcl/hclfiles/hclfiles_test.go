package hclfiles

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

func writeAll(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestWhichDirectoriesAreOpenTofuRoots(t *testing.T) {
	const initialised, specification = GeneratedDir + "/.lock", `import "pravo.dev/providers/plangate/builtin"`
	for _, c := range []struct {
		files map[string]string
		want  bool
	}{
		{nil, false},
		{map[string]string{"main.tf": ""}, true},
		{map[string]string{"main.tofu.json": ""}, true},
		{map[string]string{".main.tf": "", "sub/main.tf": ""}, false},
		{map[string]string{"main.tf": "", "main.cue": ""}, false},
		{map[string]string{"main.tf": "", "given.cue": "", "policy/other.cue": ""}, true},
		{map[string]string{"main.tf": "", initialised: "", "policy.cue": "auto_approve: true"}, true},
		{map[string]string{"main.tf": "", initialised: "", "main.cue": specification}, false},
		{map[string]string{initialised: ""}, true},
	} {
		dir := writeAll(t, c.files)
		if got := IsRoot(dir, filepath.Join(dir, "given.cue")); got != c.want {
			t.Errorf("%v: got %v", c.files, got)
		}
	}
}

func TestWhichFilesArePrivate(t *testing.T) {
	for _, name := range strings.Fields(`terraform.tfstate terraform.tfstate.backup terraform.tfstate.1700.backup
		a/prod.tfvars x.auto.tfvars.json PROD.TFVARS prod.tfvars. prod.tfvars~ prod.tfvars::$DATA .terraform.lock.hcl
		plangate.lock.json .terraform/environment /home/a/.terraformrc credentials.tfrc.json .tfvars out.tfplan`) {
		if !IsPrivate(name) {
			t.Errorf("%s is not private", name)
		}
	}
	for _, name := range strings.Fields("main.tf . tfvars.json a.tfvars.tftpl .terraform/modules/vpc/policy.json") {
		if IsPrivate(name) {
			t.Errorf("%s is private", name)
		}
	}
}

func TestSourcesAreSpeltAsOpenTofuNotesThem(t *testing.T) {
	for written, want := range map[string]string{
		"acme/vpc/aws":                         "registry.opentofu.org/acme/vpc/aws",
		"Example.com:8443/acme/vpc/aws//a/b":   "example.com:8443/acme/vpc/aws//a/b",
		"github.com/acme/vpc":                  "git::https://github.com/acme/vpc.git",
		"github.com/acme/vpc/sub?ref=v1":       "git::https://github.com/acme/vpc.git//sub?ref=v1",
		"github.com/acme/vpc.git//sub":         "git::https://github.com/acme/vpc.git//sub",
		"git@example.com:acme/vpc.git?ref=v1":  "git::ssh://git@example.com/acme/vpc.git?ref=v1",
		"git::https://example.com/vpc.git//a":  "git::https://example.com/vpc.git//a",
		"git::ssh://git@example.com:22/v.git":  "git::ssh://git@example.com:22/v.git",
		"https://example.com/vpc.zip//*?a=b/c": "https://example.com/vpc.zip//*?a=b/c",
		"modules/vpc":                          "",
		"acme/vpc/aws//../up":                  "",
	} {
		got, err := ParseSource(written)
		if (err != nil) != (want == "") || (err == nil && (got.String() != want || !sameSource(want, written))) {
			t.Errorf("%s: got %v, %v", written, got, err)
		}
	}
	if !sameSource("registry.terraform.io/acme/vpc/aws", "acme/vpc/aws") || sameSource("a/b/c", "a/b/d") {
		t.Error("Terraform's registry does not stand for OpenTofu's alone")
	}
}

func TestASnapshotHoldsWhatIsCalledAndThenWhatIsAsked(t *testing.T) {
	const crlf = "\ufeffmodule \"a\" {\r\n  source = \"../lib/a\" # remark\r\n}\r\n"
	dir := writeAll(t, map[string]string{
		"root/main.tf": crlf + "# module \"b\" { source = \"../lib/unused\" }\n", "root/terraform.tfvars": "",
		"root/prod.tfvars": "", "root/terraform.tfstate": "", "root/data/a.json": "1", "root/data/deep/b.json": "2",
		"root/.plangate/c.json": "", "root/.git/d.json": "", "lib/unused/main.tf": "", "lib/b/main.tf": "",
		"lib/a/main.tf.json": `{"module": [{"b": {"source": "../b"}}]}`,
	})
	reader := source.NewReader(Layout{}, filepath.Join(dir, "root"))
	src, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, file := range src.Files {
		paths = append(paths, file.Path)
	}
	want := []string{"../lib/a/main.tf.json", "../lib/b/main.tf", "main.tf", "terraform.tfvars"}
	if !slices.Equal(paths, want) {
		t.Fatalf("the snapshot holds %q", paths)
	}
	if main, _ := src.File("main.tf"); !strings.HasPrefix(string(main.Data), crlf) {
		t.Errorf("the bytes were changed to %q", main.Data)
	}

	var text, sum []byte
	var names []string
	var exists bool
	var hidden, tooMany error
	ask := func(view *View) []snapshot.Lookup {
		text, _ = view.ReadFile("./data/../data/a.json")
		sum, _ = view.Checksum("data/deep/b.json", "md5")
		names, _ = view.Glob(".", "**/*.json")
		exists, _ = view.Exists("data/none")
		_, hidden = view.ReadFile(".plangate/c.json")
		_, tooMany = view.Glob(".", strings.Repeat("{a,b}", 30))
		return view.Wanted()
	}
	extended, err := reader.Extend(src, nil, ask(NewView(src)))
	if err != nil || len(ask(NewView(extended))) > 0 {
		t.Fatalf("questions are left, or %v", err)
	}
	if string(text) != "1" || len(sum) != 16 || exists || hidden == nil || tooMany == nil {
		t.Errorf("got %q, %x, %v, %v, %v", text, sum, exists, hidden, tooMany)
	}
	if !slices.Equal(names, []string{"data/a.json", "data/deep/b.json"}) {
		t.Errorf("the listing is %q", names)
	}
	if added := len(extended.Files) - len(src.Files); added != 2 {
		t.Errorf("%d files were added, and not just the answers and one content", added)
	}
}

func TestAFileThatIsSavedAfterTheMergeIsNotWrittenOver(t *testing.T) {
	dir := writeAll(t, map[string]string{"a.tf": "# a\n", "b.tf": "# b\n"})
	reader := source.NewReader(Layout{}, dir)
	proposed, err := reader.Propose(snapshot.DraftsOf(map[string]*string{"a.tf": new("# 1\n"), "b.tf": new("# 2\n")}))
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "b.tf"), []byte("# saved\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	err = reader.WriteEdits(proposed.Edits)
	a, _ := os.ReadFile(filepath.Join(dir, "a.tf"))
	b, _ := os.ReadFile(filepath.Join(dir, "b.tf"))
	if !fault.Is(err, fault.StalePlan) || string(a) != "# a\n" || string(b) != "# saved\n" {
		t.Errorf("got %q and %q, with %v", a, b, err)
	}
}

func TestAMergedFileKeepsItsLineEnds(t *testing.T) {
	reader := source.NewReader(Layout{}, writeAll(t, map[string]string{"a.tf": "# theirs\r\n# a\r\n"}))
	const base = "# a\r\n"
	proposed, err := reader.Propose([]snapshot.Draft{{
		Path: "a.tf", Text: new(base + "# mine\n"),
		Base: &snapshot.Version{Hash: snapshot.Hash([]byte(base)), Text: new(base)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	if got := *proposed.Edits[0].Text; got != "# theirs\r\n# a\r\n# mine\r\n" {
		t.Errorf("got %q", got)
	}
}
