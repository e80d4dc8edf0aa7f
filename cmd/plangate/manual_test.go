package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

const repository = "../.."

var (
	shellBlock   = regexp.MustCompile("(?s)```sh\n(.*?)```")
	markdownLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchors = regexp.MustCompile(`[^\w -]`)
)

// runPage runs a page's shell blocks as one script, and checks that the output holds each of want, in order.
func runPage(t *testing.T, page, dir string, env []string, want ...string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(repository, page))
	if err != nil {
		t.Fatal(err)
	}
	var script strings.Builder
	for _, block := range shellBlock.FindAllSubmatch(text, -1) {
		script.Write(block[1])
	}
	cmd := exec.CommandContext(t.Context(), enginetest.Program(t, "sh"), "-exc", script.String())
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "PLANGATE_HOME="+t.TempDir()), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", page, err, out)
	}
	rest := string(out)
	for _, part := range want {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Fatalf("the commands of %s did not print %q where expected:\n%s", page, part, out)
		}
	}
}

func pathWith(dir string) string {
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

func TestCommandsOfTheReadme(t *testing.T) {
	t.Parallel()
	enginetest.PluginDir(t) // So that make test finds its tools, and installs nothing.
	caches, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE", "GOMODCACHE", "GOENV").Output()
	if err != nil {
		t.Fatal(err)
	}
	cache := strings.Split(string(caches), "\n")
	home := t.TempDir()
	env := []string{
		"HOME=" + home, "GOBIN=" + filepath.Join(home, "bin"), pathWith(filepath.Join(home, "bin")),
		"GOCACHE=" + cache[0], "GOMODCACHE=" + cache[1], "GOENV=" + cache[2],
		// As the other tests build, so that the cache is warm.
		"CGO_ENABLED=0",
		"MAKEFLAGS=", "TESTFLAGS=", "PACKAGES=./engine/internal/sys/age", // Every package would include this test.
	}
	runPage(t, "README.md", repository, env, "approval_required", "make test", "engine/internal/sys/age",
		"has been initialised", filepath.Join(home, "estate"))
}

func TestCommandsOfThePKIExample(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(filepath.Join(repository, "examples", "pki"))); err != nil {
		t.Fatal(err)
	}
	runPage(t, "examples/pki/README.md", root,
		[]string{pathWith(filepath.Dir(enginetest.Binary(t))), "PLANGATE_PLUGIN_DIR=" + enginetest.PluginDir(t)},
		"21 added", "No drift.")
}

func TestCommandsOfTheEnvironmentsExample(t *testing.T) {
	t.Parallel()
	module := t.TempDir()
	if err := os.CopyFS(module, os.DirFS(filepath.Join(repository, "examples", "environments"))); err != nil {
		t.Fatal(err)
	}
	runPage(t, "examples/environments/README.md", module, []string{pathWith(filepath.Dir(enginetest.Binary(t)))},
		"3 added", `release: "1.5.0"`, "3 added", `release: "1.5.0"`, "4 added", `release: "1.4.2"`,
		"No changes.", "3 changed", "environment = prod\nrelease = 1.5.0",
		"3 destroyed", "prevent_destroy", "prod is still there")
}

func TestLinksOfTheManualLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob(filepath.Join(repository, "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(repository, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range markdownLink.FindAllSubmatch(text, -1) {
			target := page
			if len(link[1]) > 0 {
				target = filepath.Join(filepath.Dir(page), string(link[1]))
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor := string(link[2]); anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
			}
		}
	}
}

// anchorsOf spells a page's headings as links do: "Clients: --connect" gives "clients---connect".
func anchorsOf(t *testing.T, page string) (anchors []string) {
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range heading.FindAllStringSubmatch(string(text), -1) {
		words := notInAnchors.ReplaceAllString(strings.ToLower(found[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}
