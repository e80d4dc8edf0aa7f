package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/testkit/tofutest"
)

func TestGeneratedRootsPlanAsInOpenTofu(t *testing.T) {
	compareGeneratedRoots(t, scale{estates: 2, nodes: 12, steps: 7})
}

// compareGeneratedRoots gives both programs the same files and edits, and has each apply its own plans.
func compareGeneratedRoots(t *testing.T, size scale) {
	for seed := range uint64(size.estates) {
		t.Run(fmt.Sprint("seed=", seed+1), func(t *testing.T) {
			t.Parallel()
			root := tofutest.New(seed+1, size.nodes)
			pair := newTwins(t, root.Files())
			edit := "the first plan"
			defer func() {
				if t.Failed() {
					t.Logf("after %q:\n%s", edit, root)
				}
			}()
			applied := 0
			for step := range size.steps + 1 {
				if step > 0 {
					edit = root.Edit()
					pair.write(root.Files())
					pair.mustTofu("get") // It wants even a local module installed under each new name.
				}
				if pair.compareAndApply() {
					applied++
				} else if step > 0 {
					root.Undo()
				}
			}
			t.Logf("%d plans were the same, and %d were refused by both", applied, size.steps+1-applied)
		})
	}
}

// Each case in the file is a root that no generator would think of. It says whether both programs refuse it.
func TestCornersOfTheLanguagePlanAsInOpenTofu(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/hcl_corners.txtar")
	if err != nil {
		t.Fatal(err)
	}
	common := string(archive.Comment)
	pair := newTwins(t, map[string]string{
		"common.tf": common, "m/common.tf": common, "main.tf": `module "m" { source = "./m" }`,
	})
	for _, corner := range archive.Files {
		main, module, hasModule := strings.Cut(string(corner.Data), "# m/main.tf\n")
		if hasModule && !strings.Contains(main, `module "m"`) {
			main += `module "m" { source = "./m" }`
		}
		pair.write(map[string]string{"main.tf": main, "m/main.tf": module})
		plan, err := pair.compare()
		if refused := strings.HasPrefix(corner.Name, "refused:"); err != nil || refused != (plan == nil) {
			t.Errorf("%s: planned is %t, and the error: %v", corner.Name, plan != nil, err)
		}
	}
}

// twins is one root in two directories: one for plangate and one for the real OpenTofu.
type twins struct {
	t       *testing.T
	ours    *estate
	theirs  string
	program string
	// secrets holds each text that OpenTofu has called sensitive, in lower case.
	secrets []string
}

func newTwins(t *testing.T, files map[string]string) *twins {
	mirror := mirrorOfTestProvider(t)
	p := &twins{t: t, program: enginetest.Program(t, "tofu"), theirs: t.TempDir(), secrets: []string{"s3cr3t"}}
	p.ours = &estate{t: t, dir: t.TempDir()}
	p.ours.options = engine.Options{Root: p.ours.dir, Home: t.TempDir(), PluginDir: mirror}
	p.write(files)
	p.ours.Engine = p.ours.open()
	_, err := p.ours.Init(t.Context(), operator, engine.InitRequest{})
	p.ours.must(err)
	p.mustTofu("init", "-plugin-dir="+mirror)
	return p
}

func (p *twins) write(files map[string]string) {
	for name, text := range files {
		p.ours.write(name, text)
		path := filepath.Join(p.theirs, name)
		p.ours.must(os.MkdirAll(filepath.Dir(path), 0o700))
		p.ours.must(os.WriteFile(path, []byte(text), 0o600))
	}
}

func (p *twins) tofu(args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), p.program, args...)
	cmd.Dir = p.theirs
	cmd.Stderr = &stderr
	cmd.Env = []string{
		"HOME=" + p.theirs, "TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off",
	}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("tofu %s: %w\n%s", args[0], err, &stderr)
	}
	return output, nil
}

func (p *twins) mustTofu(args ...string) []byte {
	p.t.Helper()
	output, err := p.tofu(args...)
	p.ours.must(err)
	return output
}

// compare has both programs plan, and returns our plan. That is nil if both refuse the root.
func (p *twins) compare() (*engine.Document, error) {
	ours, ourRefusal := p.ours.tryPlan(engine.PlanRequest{})
	_, theirRefusal := p.tofu("plan", "-out=plan")
	switch {
	case theirRefusal != nil && fault.Is(ourRefusal, fault.InvalidSpec):
		return nil, nil //nolint:nilnil // They agree, and there is no plan.
	case ourRefusal != nil:
		return nil, fmt.Errorf("OpenTofu does not answer as plangate does: %w", ourRefusal)
	case theirRefusal != nil:
		return nil, fmt.Errorf("only OpenTofu refuses the root: %w", theirRefusal)
	}
	theirs := p.theirChanges()
	if diff := cmp.Diff(theirs, p.ourChanges(ours), p.echoesAreHidden()); diff != "" {
		return nil, fmt.Errorf("the plans differ (-OpenTofu +plangate):\n%s", diff)
	}
	return ours, nil
}

// echoesAreHidden lets plangate hide a value that repeats a secret, where OpenTofu shows it. The reverse differs.
func (p *twins) echoesAreHidden() cmp.Option {
	return cmp.FilterPath(func(path cmp.Path) bool {
		theirs, ours := path.Last().Values()
		if !theirs.IsValid() || !ours.IsValid() || !theirs.CanInterface() {
			return false
		}
		text, _ := theirs.Interface().(string)
		hidden, _ := ours.Interface().(map[string]any)
		repeats := func(secret string) bool { return strings.Contains(strings.ToLower(text), secret) }
		return hidden["$sensitive"] == true && slices.ContainsFunc(p.secrets, repeats)
	}, cmp.Ignore())
}

// noteSecrets remembers the attributes of an object that OpenTofu calls sensitive.
func (p *twins) noteSecrets(object, sensitive any) {
	attributes, _ := p.normalised(object).(map[string]any)
	marks, _ := sensitive.(map[string]any)
	for name, value := range attributes {
		if text, _ := value.(string); text != "" && marks[name] == true {
			p.secrets = append(p.secrets, strings.ToLower(text))
		}
	}
}

// compareAndApply reports false if both programs refuse the root.
func (p *twins) compareAndApply() bool {
	p.t.Helper()
	ours, err := p.compare()
	p.ours.must(err)
	if ours == nil {
		return false
	}
	p.mustTofu("apply", "plan")
	if len(ours.Changes) > 0 {
		p.ours.apply(ours)
	}
	return true
}

// plannedChange is what both programs must agree on for one address.
type plannedChange struct {
	Action engine.Action
	From   string
	// After is JSON, with unknowns and secrets spelt as in plangate's plans.
	After any
}

// randomPart matches the part of an id that differs between two applies.
var randomPart = regexp.MustCompile(`(?i)([-"])[a-z2-7]{10}`)

// normalised returns a value as plain JSON, without the random parts of its ids.
func (p *twins) normalised(value any) (plain any) {
	data, err := json.Marshal(value)
	p.ours.must(err)
	p.ours.must(json.Unmarshal(randomPart.ReplaceAll(data, []byte("${1}*")), &plain))
	return plain
}

func (p *twins) ourChanges(doc *engine.Document) map[string]plannedChange {
	changes := map[string]plannedChange{}
	for _, c := range doc.Changes {
		change := plannedChange{Action: c.Action, From: c.From, After: p.normalised(c.After)}
		switch {
		// OpenTofu brings its records up to date, and drops those of data sources, without planning it.
		case c.Mode != engine.ModeOutput && c.Action == engine.ActionRecord:
			continue
		case c.Mode == engine.ModeData && c.Action != engine.ActionRead:
			continue
		case c.Action == engine.ActionMove:
			change.After = nil
		}
		changes[c.Addr] = change
	}
	return changes
}

// jsonChange is a change in the output of tofu show -json.
type jsonChange struct {
	Actions        []string `json:"actions"`
	Before         any      `json:"before"`
	After          any      `json:"after"`
	AfterUnknown   any      `json:"after_unknown"`
	AfterSensitive any      `json:"after_sensitive"`
}

func (p *twins) theirChanges() map[string]plannedChange {
	var plan struct {
		Resources []struct {
			Address  string     `json:"address"`
			Mode     string     `json:"mode"`
			Previous string     `json:"previous_address"`
			Change   jsonChange `json:"change"`
		} `json:"resource_changes"`
		Outputs map[string]jsonChange `json:"output_changes"`
	}
	p.ours.must(json.Unmarshal(p.mustTofu("show", "-json", "plan"), &plan))
	changes := map[string]plannedChange{}
	for _, resource := range plan.Resources {
		c := resource.Change
		p.noteSecrets(c.After, c.AfterSensitive)
		if resource.Mode == "data" {
			resource.Previous = "" // It has no object to move, so plangate shows only its new address.
		}
		change := plannedChange{Action: engine.Action(c.Actions[0]), From: resource.Previous}
		change.After = p.normalised(masked(c.After, c.AfterUnknown, c.AfterSensitive))
		// Where only what is sensitive has changed, no provider is called: plangate says "record".
		onlyMarks := change.Action == engine.ActionUpdate && cmp.Equal(c.Before, c.After)
		unchanged := change.Action == engine.ActionNoOp || onlyMarks
		switch {
		case len(c.Actions) == 2:
			change.Action = engine.ActionReplace
		case unchanged && change.From == "":
			continue
		case unchanged:
			change = plannedChange{Action: engine.ActionMove, From: change.From}
		case change.Action == engine.ActionDelete && change.From != "":
			resource.Address, change.From = change.From, ""
		}
		changes[resource.Address] = change
	}
	for name, c := range plan.Outputs {
		change := plannedChange{Action: engine.ActionRecord}
		if c.Actions[0] != "delete" {
			change.After = p.normalised(map[string]any{"value": masked(c.After, c.AfterUnknown, c.AfterSensitive)})
		}
		if !slices.Equal(c.Actions, []string{"no-op"}) {
			changes["output."+name] = change
		}
	}
	return changes
}

// masked puts together a value and the two trees that say which of its parts are unknown and sensitive.
func masked(value, unknown, sensitive any) any {
	switch {
	case unknown == true:
		return map[string]any{"$unknown": true}
	case sensitive == true && value != nil:
		return map[string]any{"$sensitive": true}
	}
	switch value := value.(type) {
	case map[string]any:
		unknowns, _ := unknown.(map[string]any)
		secrets, _ := sensitive.(map[string]any)
		out := map[string]any{}
		for _, fields := range []map[string]any{value, unknowns} {
			for name := range fields {
				out[name] = masked(value[name], unknowns[name], secrets[name])
			}
		}
		return out
	case []any:
		out := make([]any, len(value))
		for i := range value {
			out[i] = masked(value[i], elementAt(unknown, i), elementAt(sensitive, i))
		}
		return out
	}
	return value
}

func elementAt(list any, i int) any {
	if elements, _ := list.([]any); i < len(elements) {
		return elements[i]
	}
	return nil
}
