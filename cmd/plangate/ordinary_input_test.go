//go:build linux

package main_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
)

const (
	menuSpecification = `package cafe

import "pravo.dev/providers/plangate/builtin"

$builtin: builtin.#Provider

_dish: *"soupe" | string @tag(dish)

menu: $builtin.#Resource.builtin_file & {
	path: "menu du jour.txt"
	content: """
		entrée
		\(_dish)
		"""
}
`
	askAlwaysPolicy = `// Someone looks at everything.
changes: _
for c in changes {
	require_approval: (c.addr): "touché"
}
`
)

var planIDPattern = regexp.MustCompile(`plan-\w+`)

// keyPair returns the texts of a new SSH key and of its public half.
func keyPair(t *testing.T) (private, public string) {
	t.Helper()
	keys := &estate{t: t, dir: newSSHKeys(t, "key")}
	return keys.read("key"), keys.read("key.pub")
}

func TestFilesAsPeopleSaveThemBehaveLikeCleanOnes(t *testing.T) {
	t.Parallel()
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, saved := range map[string]func(string) string{
		"byte-order mark":  func(text string) string { return "\ufeff" + text },
		"CRLF":             crlf,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"no final newline": strings.TrimSpace,
		"Notepad":          func(text string) string { return "\ufeff" + crlf(strings.TrimSpace(text)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			private, public := keyPair(t)
			e := newEstate(t, map[string]string{"main.cue": saved(menuSpecification)})
			e.write("rules/ask.cue", saved(askAlwaysPolicy))
			e.write("keys/zoé", saved(private))
			e.write("keys/zoé.pub", saved(public))
			tag := strings.TrimSuffix(saved("dish=crêpe\n"), "\n")

			e.run("policy", "set", "rules/ask.cue")
			e.run("approvers", "add", "zoe", "keys/zoé.pub")
			plan := e.run("plan", "-t", tag, "--actor", "agent")
			wantContains(t, plan, "- menu: touché\n")
			id := planIDPattern.FindString(plan)
			e.run("approve", id, "--key", "keys/zoé", "--yes")
			e.run("apply", id)
			if got := e.read("menu du jour.txt"); got != "entrée\ncrêpe" {
				t.Errorf("the file holds %q", got)
			}
			e.write("main.cue", menuSpecification)
			e.run("plan", "-t", "dish=crêpe", "--detailed-exitcode")
		})
	}
}

func TestUTF16IsRefusedByName(t *testing.T) {
	t.Parallel()
	wide := func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
			out = binary.LittleEndian.AppendUint16(out, unit)
		}
		return string(out)
	}
	private, public := keyPair(t)
	e := newEstate(t, map[string]string{"main.cue": menuSpecification})
	refused := func(code int, file, text string, args ...string) {
		t.Helper()
		e.write(file, wide(text))
		wantExit(t, e.command(args...), code, "UTF-16")
		wantExit(t, e.command(args...), code, filepath.Base(file))
		e.write(file, text)
	}
	refused(6, "main.cue", menuSpecification, "init")
	refused(6, "main.cue", menuSpecification, "plan")
	refused(5, "rules/ask.cue", askAlwaysPolicy, "plan", "--policy", "rules/ask.cue")
	refused(5, "rules/ask.cue", askAlwaysPolicy, "policy", "set", "rules/ask.cue")
	refused(1, "keys/zoe.pub", public, "approvers", "add", "zoe", "keys/zoe.pub")
	e.run("approvers", "add", "zoe", "keys/zoe.pub")
	id := planIDPattern.FindString(e.run("plan", "--policy", "rules/ask.cue", "--actor", "agent"))
	refused(1, "keys/zoe", private, "approve", id, "--key", "keys/zoe", "--yes")
}

func TestClutteredRootIsReachedThroughALink(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{"menu du jour.cue": menuSpecification})
	parent := t.TempDir()
	root := filepath.Join(parent, "Mon café (été) [2]")
	link := filepath.Join(parent, "shortcut")
	check(t,
		errors.Join(os.Rename(e.dir, root), os.Symlink(root, link),
			os.Symlink("zoe@laptop.4242:1700000000", filepath.Join(root, ".#main.cue"))))
	e.dir = link
	clutter := []string{
		"main.cue~",
		"#main.cue#",
		".main.cue.swp",
		"main.cue.bak",
		"main.cue.orig",
		"._main.cue",
		"~$main.cue",
		".~lock.main.cue#",
		".DS_Store",
	}
	for _, name := range clutter {
		e.write(name, "not CUE {")
	}

	e.run("init")
	e.run("fmt")
	wantContains(t, e.run("plan", "--out", "ma liste.plan"), "plangate apply 'ma liste.plan'")
	e.dir = root
	e.run("apply", "ma liste.plan")
	e.dir = "."
	inside := e.command("drift")
	inside.Dir = link
	wantContains(t, outputOf(t, inside), "No drift. 1 resource refreshed")

	e.dir = root
	wantContains(t, e.read("menu du jour.txt"), "entrée\nsoupe")
	for _, name := range clutter {
		wantContains(t, e.read(name), "not CUE {")
	}
}
