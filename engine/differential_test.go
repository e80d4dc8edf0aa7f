package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/testkit/estatetest"
)

func TestGeneratedPlansMatchOpenTofu(t *testing.T) {
	eachHistory(t, scale{estates: 1, nodes: 9, steps: 7}, func(t *testing.T, h *history) func() {
		t.Cleanup(func() {
			for _, want := range []string{"move", "ignore_changes", "vanished", "update test_nested"} {
				if !t.Failed() && !slices.Contains(h.exercised, want) {
					t.Errorf("the history has no %s", want)
				}
			}
		})
		return checkAgainstTofu(t, h)
	})
}

func checkAgainstTofu(t *testing.T, h *history) func() {
	tofu := newTofu(t, h.model)
	compareAndApply := func(ours *engine.Document, step estatetest.Step) {
		theirs := tofu.planAndApply(h.model, step)
		if diff := cmp.Diff(theirs, outcomesOf(ours)); diff != "" && !tofu.stuck {
			t.Fatalf("the plans differ (-OpenTofu +plangate):\n%s", diff)
		}
		for _, c := range ours.Changes {
			h.exercised = append(h.exercised, string(c.Action)+" "+c.Type)
			if c.From != "" {
				h.exercised = append(h.exercised, "move")
			}
		}
		if len(ours.Changes) > 0 {
			h.apply(ours)
		}
	}
	return func() {
		if strings.Contains(h.model.String(), "ignore_changes") {
			h.exercised = append(h.exercised, "ignore_changes")
		}
		compareAndApply(h.plan(h.request()), h.step)
		for next := h.whatIsLeft(t); next != nil; next = h.whatIsLeft(t) {
			compareAndApply(next, estatetest.Step{})
		}
	}
}

// outcome is what both programs must agree on for one address. Attributes are top-level names.
type outcome struct {
	Action           engine.Action
	From             string
	CreatesFirst     bool
	Replace, Unknown []string
}

func (o outcome) sorted() outcome {
	o.Replace = slices.Compact(slices.Sorted(slices.Values(o.Replace)))
	o.Unknown = slices.Compact(slices.Sorted(slices.Values(o.Unknown)))
	return o
}

var attributeName = regexp.MustCompile(`^\w+`)

func outcomesOf(doc *engine.Document) map[string]outcome {
	outcomes := map[string]outcome{}
	for _, c := range doc.Changes {
		// OpenTofu brings its records up to date, and drops those of data sources, without planning it.
		if c.Action == engine.ActionRecord || c.Mode == engine.ModeData && c.Action != engine.ActionRead {
			continue
		}
		o := outcome{Action: c.Action, From: c.From, CreatesFirst: c.Action == engine.ActionReplace && c.CreateBeforeDestroy}
		for _, path := range c.RequiresReplace {
			o.Replace = append(o.Replace, attributeName.FindString(path))
		}
		for name, value := range c.After {
			if bytes.Contains(value, []byte(`"$unknown"`)) {
				o.Unknown = append(o.Unknown, name)
			}
		}
		outcomes[c.Addr] = o.sorted()
	}
	return outcomes
}

// tofuRoot runs the real OpenTofu on the providers of the local mirror, and so uses no network.
type tofuRoot struct {
	t                  *testing.T
	program, dir, host string
	// stuck is set once OpenTofu has found no order for a step, which leaves nothing to compare with. That happens
	// when one step sets create_before_destroy on a resource and removes what it depended on.
	stuck bool
}

func newTofu(t *testing.T, estate *estatetest.Estate) *tofuRoot {
	mirror := enginetest.PluginDir(t)
	hosts, err := os.ReadDir(mirror)
	if err != nil || len(hosts) == 0 {
		t.Fatalf("the mirror is empty: %v", err)
	}
	tofu := &tofuRoot{t: t, program: enginetest.Program(t, "tofu"), dir: t.TempDir(), host: hosts[0].Name()}
	tofu.write(estate)
	tofu.run("init", "-plugin-dir="+mirror, "-plugin-dir="+mirrorOfTestProvider(t))
	return tofu
}

func mirrorOfTestProvider(t *testing.T) string {
	mirror := t.TempDir()
	dir := filepath.Join(mirror, estatetest.TestProviderSource, "1.0.0", runtime.GOOS+"_"+runtime.GOARCH)
	program, err := os.ReadFile(enginetest.TestProvider(t))
	err = errors.Join(err, os.MkdirAll(dir, 0o700))
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "terraform-provider-test"), program, 0o700))
	if err != nil {
		t.Fatal(err)
	}
	return mirror
}

func (r *tofuRoot) write(estate *estatetest.Estate) {
	if err := os.WriteFile(filepath.Join(r.dir, "main.tf"), []byte(estate.HCL(r.host)), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *tofuRoot) run(args ...string) []byte {
	if r.stuck {
		return []byte("{}")
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.t.Context(), r.program, args...)
	cmd.Dir, cmd.Stderr = r.dir, &stderr
	cmd.Env = []string{"HOME=" + r.dir, "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off"}
	output, err := cmd.Output()
	if r.stuck = bytes.Contains(stderr.Bytes(), []byte("(destroy deposed")) && bytes.Contains(stderr.Bytes(), []byte("Error: Cycle")); r.stuck {
		r.t.Logf("the comparison ends here, because OpenTofu cannot go on:\n%s", &stderr)
	} else if err != nil {
		r.t.Fatalf("tofu %s: %v\n%s", args[0], err, &stderr)
	}
	return output
}

type tofuChange struct {
	Address  string `json:"address"`
	Previous string `json:"previous_address"`
	Change   struct {
		Actions      []string                   `json:"actions"`
		AfterUnknown map[string]json.RawMessage `json:"after_unknown"`
		ReplacePaths [][]any                    `json:"replace_paths"`
	} `json:"change"`
}

func (r *tofuRoot) planAndApply(estate *estatetest.Estate, step estatetest.Step) map[string]outcome {
	r.write(estate)
	loseFiles(r.t, r.dir, step)
	args := []string{"plan", "-out=plan"}
	for _, target := range step.Replace {
		args = append(args, "-replace="+target.HCL)
	}
	r.run(args...)
	var plan struct {
		Changes []tofuChange `json:"resource_changes"`
	}
	if err := json.Unmarshal(r.run("show", "-json", "plan"), &plan); err != nil {
		r.t.Fatal(err)
	}
	r.run("apply", "plan")

	outcomes := map[string]outcome{}
	for _, c := range plan.Changes {
		if o := c.outcome(); o.Action != engine.ActionNoOp {
			outcomes[addressInCUE(c.Address)] = o
		}
	}
	return outcomes
}

func (c tofuChange) outcome() outcome {
	actions := c.Change.Actions
	o := outcome{Action: engine.Action(actions[0]), From: addressInCUE(c.Previous)}
	switch {
	case len(actions) == 2:
		o.Action, o.CreatesFirst = engine.ActionReplace, actions[0] == "create"
	case o.Action == engine.ActionNoOp && o.From != "":
		o.Action = engine.ActionMove
	}
	for _, path := range c.Change.ReplacePaths {
		o.Replace = append(o.Replace, fmt.Sprint(path[0]))
	}
	for name, unknown := range c.Change.AfterUnknown {
		if bytes.Contains(unknown, []byte("true")) {
			o.Unknown = append(o.Unknown, name)
		}
	}
	return o.sorted()
}

// addressInCUE turns TYPE.NAME["KEY"] into NAME.KEY.
func addressInCUE(address string) string {
	resource, key, _ := strings.Cut(strings.TrimSuffix(address, `"]`), `["`)
	return estatetest.Address(resource[strings.LastIndex(resource, ".")+1:], key)
}
