//go:build linux

package main_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
)

func decodePlan(t *testing.T, text string) *tfjson.Plan {
	t.Helper()
	var plan tfjson.Plan
	check(t, json.Unmarshal([]byte(text), &plan))
	check(t, plan.Validate())
	return &plan
}

func TestAPlanAsJSONIsTheOneThatOpenTofuShows(t *testing.T) {
	t.Parallel()
	r := newSharedRoot(t, "tofu")
	r.run("init")
	r.run("state", "import", "terraform.tfstate")
	r.editEveryWay()
	r.other("plan", "-out=theirs.plan")
	id := r.plan("--out", "ours.plan").text("plan_id")

	theirs := decodePlan(t, r.other("show", "-json", "theirs.plan"))
	ours := decodePlan(t, r.run("show", id, "--tofu-json", "--show-sensitive"))
	for name, part := range map[string]func(*tfjson.Plan) any{
		"variables":        func(p *tfjson.Plan) any { return p.Variables },
		"resource_changes": func(p *tfjson.Plan) any { return p.ResourceChanges },
		"planned_values":   func(p *tfjson.Plan) any { return p.PlannedValues.RootModule },
		"prior_state":      func(p *tfjson.Plan) any { return p.PriorState.Values.RootModule },
		"output workers":   func(p *tfjson.Plan) any { return p.OutputChanges["workers"] },
		"output password":  func(p *tfjson.Plan) any { return p.OutputChanges["password"] },
		"output nothing":   func(p *tfjson.Plan) any { return p.OutputChanges["nothing"] },
		"configuration":    func(p *tfjson.Plan) any { return p.Config },
	} {
		if diff := cmp.Diff(part(theirs), part(ours), alikeInBothPlans...); diff != "" {
			t.Errorf("%s (-OpenTofu +plangate):\n%s", name, diff)
		}
	}
	flags := map[string]any{}
	for _, c := range ours.ResourceChanges {
		flags[c.Address] = c.Change.AfterSensitive
	}
	for _, c := range theirs.ResourceChanges {
		if !flagsAsMuch(flags[c.Address], c.Change.AfterSensitive, c.Change.After) {
			t.Errorf("%s: %v is flagged, and OpenTofu flags %v", c.Address, flags[c.Address], c.Change.AfterSensitive)
		}
	}

	masked := r.run("show", "ours.plan", "--tofu-json")
	r.wantNoSecretIn(masked)
	if masked != r.run("show", id, "--tofu-json") {
		t.Error("the plan file and the stored plan are shown differently")
	}
	connect := "--connect=unix:" + r.startDaemon().socket
	if masked != r.run("show", id, "--tofu-json", connect) {
		t.Error("the daemon shows the plan differently")
	}
	wantExit(t, r.command("show", id, "--tofu-json", "--show-sensitive", connect), 1, "not available through a daemon")
	if got := decodePlan(t, masked).Variables["word"].Value; got != "(sensitive)" {
		t.Errorf("the sensitive variable is %v", got)
	}
	r.env = append(r.env, "PLANGATE_STATE="+t.TempDir())
	alone := r.run("show", "ours.plan", "--tofu-json")
	if strings.Contains(alone, `"no-op"],"before":{`) || !strings.Contains(alone, `["create","delete"]`) {
		t.Errorf("without its state the file is shown as %s", alone)
	}
}

// alikeInBothPlans leaves out what docs/handover.md says differs, and the order of resources and modules.
var alikeInBothPlans = []cmp.Option{
	cmpopts.IgnoreFields(tfjson.Change{}, "BeforeSensitive", "AfterSensitive"),
	cmpopts.IgnoreFields(tfjson.StateResource{}, "SensitiveValues", "DependsOn"),
	cmpopts.SortSlices(func(a, b *tfjson.ResourceChange) bool { return a.Address < b.Address }),
	cmpopts.SortSlices(func(a, b *tfjson.StateResource) bool { return a.Address < b.Address }),
	cmpopts.SortSlices(func(a, b *tfjson.StateModule) bool { return a.Address < b.Address }),
	cmp.Transformer("withoutReasonOfDeletion", func(reason tfjson.ActionReason) string {
		if strings.HasPrefix(string(reason), "delete_") {
			return ""
		}
		return string(reason)
	}),
	cmpopts.EquateEmpty(),
	cmp.Comparer(func(a, b cty.Type) bool { return a == b || (a != cty.NilType && b != cty.NilType && a.Equals(b)) }),
}

// flagsAsMuch reports whether ours flags every part of a value that theirs does, unless that is null or unknown.
func flagsAsMuch(ours, theirs, value any) bool {
	if ours == true || value == nil {
		return true
	}
	switch theirs := theirs.(type) {
	case map[string]any:
		ourMembers, _ := ours.(map[string]any)
		for name, flags := range theirs {
			if !flagsAsMuch(ourMembers[name], flags, value.(map[string]any)[name]) {
				return false
			}
		}
	case []any:
		ourElements, _ := ours.([]any)
		for i, flags := range theirs {
			if i >= len(ourElements) || !flagsAsMuch(ourElements[i], flags, value.([]any)[i]) {
				return false
			}
		}
	case bool:
		return !theirs
	}
	return true
}

func TestAPlanOfCUEAsJSONHasOpenTofusAddresses(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `
svc: "a.b": $test.#Resource.test_thing & {name: "one"}
svc: a_b: $test.#Resource.test_thing & {name: "two"}
pool: [$test.#Resource.test_thing & {name: "three"}]`)
	e.run("plan", "--out", "x.plan")

	plan := decodePlan(t, e.run("show", "x.plan", "--tofu-json"))

	names := map[string]any{}
	for _, c := range plan.ResourceChanges {
		names[c.Address] = c.Change.After.(map[string]any)["name"]
	}
	want := map[string]any{"test_thing.svc_a_b": "one", "test_thing.svc_a_b_2": "two", "test_thing.pool[0]": "three"}
	if diff := cmp.Diff(want, names); diff != "" || len(plan.Config.RootModule.Resources) != 3 {
		t.Errorf("%s\nconfiguration: %+v", diff, plan.Config.RootModule)
	}
}

func TestAPlanAsJSONSaysWhichPartOfASecretIsUnknownOnlyWhereItShowsSecrets(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{
		"main.tf": dataWith("1") +
			hclBlock(`output "o"`, `sensitive = true; value = { a = 1, id = terraform_data.x.id }`),
	})
	e.run("plan", "--out", "x.plan")
	wantContains(t, e.run("show", "x.plan", "--tofu-json"), `"after_unknown":true,"before_sensitive":true`)
	wantContains(t, e.run("show", "x.plan", "--tofu-json", "--show-sensitive"),
		`"after":{"a":1},"after_unknown":{"id":true}`)
}

func TestADaemonParsesNoProposalToShowItAsJSON(t *testing.T) {
	t.Parallel()
	e := newEstate(t, map[string]string{"main.tf": ""})
	daemon := e.startDaemon()
	token := strings.TrimSpace(e.run("token", "create", "bot"))
	id := daemon.rpcOverHTTP(token).ok("plan", proposing(dataWith("1"))).text("plan_id")

	var notes strings.Builder
	show := e.command("show", id, "--tofu-json", "--connect=unix:"+daemon.socket)
	show.Stderr = &notes
	shown, err := show.Output()
	check(t, err)
	wantContains(t, notes.String(), "proposes files")
	plan := decodePlan(t, string(shown))
	if len(plan.ResourceChanges) != 1 || len(plan.Config.RootModule.Resources[0].Expressions) > 0 {
		t.Errorf("the plan is shown as %s", shown)
	}
}
