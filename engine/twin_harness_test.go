package engine_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

// newTofuEstate initialises an OpenTofu root whose main.tf is source. Further arguments are names and texts of files.
func newTofuEstate(t testing.TB, source string, files ...string) *estate {
	t.Helper()
	e := &estate{t: t, dir: t.TempDir()}
	e.options = engine.Options{Root: e.dir, Home: t.TempDir(), PluginDir: enginetest.PluginDir(t)}
	e.write("main.tf", inLines(source))
	for file := range slices.Chunk(files, 2) {
		e.write(file[0], inLines(file[1]))
	}
	e.Engine = e.open()
	_, err := e.Init(t.Context(), operator, engine.InitRequest{})
	e.must(err)
	return e
}

// inLines lets a test write a block on one line: each semicolon is the end of a line.
func inLines(source string) string { return strings.ReplaceAll(source, ";", "\n") + "\n" }

// twin is one root twice: plangate runs one copy, and the real OpenTofu the other.
type twin struct {
	*estate
	theirs *estate
	tofu   string
}

func newTwin(t *testing.T, source string, files ...string) *twin {
	t.Helper()
	w := &twin{
		estate: newTofuEstate(t, source, files...),
		theirs: &estate{t: t, dir: t.TempDir()},
		tofu:   enginetest.Program(t, "tofu"),
	}
	w.edit(source, files...)
	return w
}

// edit replaces main.tf and other files in both copies.
func (w *twin) edit(source string, files ...string) {
	w.t.Helper()
	for file := range slices.Chunk(append([]string{"main.tf", source}, files...), 2) {
		w.write(file[0], inLines(file[1]))
		w.theirs.write(file[0], inLines(file[1]))
	}
	_, err := os.Stat(filepath.Join(w.theirs.dir, ".terraform"))
	if err != nil || strings.Contains(source, `module "`) {
		_, _ = w.run("init", "-plugin-dir="+w.options.PluginDir) // What it refuses, its plan does too.
	}
}

func (w *twin) run(args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(w.t.Context(), w.tofu, args...)
	cmd.Dir = w.theirs.dir
	cmd.Stderr = &stderr
	cmd.Env = []string{"HOME=" + cmd.Dir, "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_DISABLE_PLUGIN_TLS=1"}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("tofu %s: %w\n%s", args[0], err, &stderr)
	}
	return output, nil
}

// planBoth expects both programs to plan the same, and returns plangate's plan.
func (w *twin) planBoth() *engine.Document {
	w.t.Helper()
	_, err := w.run("plan", "-out=plan")
	w.must(err)
	shown, err := w.run("show", "-json", "plan")
	w.must(err)
	var plan struct {
		Changes []tofuChange `json:"resource_changes"`
	}
	w.must(json.Unmarshal(shown, &plan))
	theirs := map[string]outcome{}
	for _, c := range plan.Changes {
		o := c.outcome()
		o.From = c.Previous
		if o.Action == engine.ActionDelete && o.From != "" {
			theirs[o.From] = outcome{Action: o.Action} // We show an object that goes under the address that it has.
		} else if o.Action != engine.ActionNoOp {
			theirs[c.Address] = o
		}
	}
	doc := w.plan(engine.PlanRequest{})
	ours := outcomesOf(doc)
	for _, c := range doc.Changes {
		if c.Action == engine.ActionImport {
			delete(ours, c.Addr) // OpenTofu calls it a no-op.
		}
	}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		w.t.Fatalf("the plans differ (-OpenTofu +plangate):\n%s", diff)
	}
	return doc
}

// applyBoth expects both programs to plan the same, and applies both plans.
func (w *twin) applyBoth() (*engine.Document, *engine.ApplyResult) {
	w.t.Helper()
	doc := w.planBoth()
	_, err := w.run("apply", "plan")
	w.must(err)
	return doc, w.applyApproved(doc)
}

// settle is applyBoth, after which plangate has nothing left to do.
func (w *twin) settle() *engine.Document {
	w.t.Helper()
	doc, _ := w.applyBoth()
	w.expect()
	return doc
}

// refuseBoth expects neither program to plan a source, and plangate's error to hold the parts.
func (w *twin) refuseBoth(source string, name engine.ErrorName, parts ...string) {
	w.t.Helper()
	w.edit(source)
	if _, err := w.run("plan"); err == nil {
		w.t.Errorf("OpenTofu plans %s", source)
	}
	_, err := w.tryPlan(engine.PlanRequest{})
	expectError(w.t, err, name, parts...)
}

func (e *estate) applyApproved(doc *engine.Document) *engine.ApplyResult {
	e.t.Helper()
	if doc.Verdict.Decision == engine.DecisionNeedsApproval {
		e.approve(doc.PlanID)
	}
	return e.apply(doc)
}

// addrsWith lists, sorted, the addresses that a plan has an action for.
func addrsWith(doc *engine.Document, action engine.Action) []string {
	var addrs []string
	for _, c := range doc.Changes {
		if c.Action == action {
			addrs = append(addrs, c.Addr)
		}
	}
	slices.Sort(addrs)
	return addrs
}

func expectAddrsWith(t testing.TB, doc *engine.Document, action engine.Action, want ...string) {
	t.Helper()
	if got := addrsWith(doc, action); !slices.Equal(got, want) {
		t.Errorf("the plan would %s %q, want %q", action, got, want)
	}
}

func expectWarningWith(t testing.TB, warnings []string, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(warnings, "\n"), part) {
		t.Errorf("no warning holds %q: %q", part, warnings)
	}
}

// onlyOutput returns the JSON of the one output that an apply has.
func onlyOutput(result *engine.ApplyResult) (text string) {
	for _, value := range result.Outputs {
		text += string(value)
	}
	return text
}
