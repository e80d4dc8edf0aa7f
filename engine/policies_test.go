package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestMisspeltAttributeInARuleForATypeMakesThePolicyInvalid(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"local"}, `f: $local.#Resource.local_file & {filename: "f.txt", content: "x"}
back: $local.#Data.local_file & {filename: f.filename}`, underPolicy)
	judge := func(rule, attribute string) error {
		e.write("rules/policy.cue", "import \"list\"\n_use: list.Sum([])\nchanges: _\n"+strings.ReplaceAll(rule, "NAME", attribute))
		_, err := e.tryPlan(engine.PlanRequest{})
		return err
	}

	// The data source has the resource's type and no file_permission, which is no mistake.
	for _, rule := range []string{
		`for c in changes if c.type == "local_file" if c.after.NAME != _|_ {require_approval: a: "b"}`,
		`for c in changes if c.after["NAME"] != _|_ && "local_file" == c.type {require_approval: a: "b"}`,
		`for c in changes if c.type == "local_file" {let now = c.after, if (*now.NAME | "") == "0666" {error("open")}}`,
		`for c in changes if c.type == "local_file" || c.type == "local_sensitive_file" if c.before.NAME != _|_ {error("x")}`,
		`for c in changes if list.Contains(["local_file"], c.type) if c.after.NAME.$unknown != _|_ {error("x")}`,
		`changes: [...{type: _, if type == "local_file" {after: NAME?: "0777"}}]`,
		`changes: [...{type: _, if type == "local_file" {after: null | {NAME?: "0777"}}}]`,
	} {
		if err := judge(rule, "file_permission"); err != nil {
			t.Errorf("%s\nis refused: %v", rule, err)
		}
		expectError(t, judge(rule, "file_permision"), engine.PolicyInvalid, "no attribute file_permision (did you mean file_permission?)", "policy.cue:5:")
	}

	// Each of these may be for a type that has the attribute.
	for _, rule := range []string{
		`for c in changes if c.after.NAME != _|_ {error("x")}`,
		`for c in changes if c.type != "other" if c.after.NAME != _|_ {error("x")}`,
		`for c in changes if c.type == "local_file" || c.type == "aws_vpc" if c.after.NAME != _|_ {error("x")}`,
		`for c in changes if c.type == "local_file" || c.action == "create" if c.after.NAME != _|_ {error("x")}`,
		`for c in changes if c.type == "local_file" for other in changes if other.addr != c.addr if other.after.NAME != _|_ {error("x")}`,
		`for c in changes if c.type == "local_file" for name in ["NAME"] if c.after[name] != _|_ {error("x")}`,
		`_any: NAME?: env: "prod", changes: [...{type: _, if type == "local_file" {after: _any}}]`,
	} {
		if err := judge(rule, "tags"); err != nil {
			t.Errorf("%s\nis refused: %v", rule, err)
		}
	}
}

func TestDoctorNamesAnAttributeThatNoInstalledTypeHas(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID, underPolicy)
	check := func(attribute string) engine.Finding {
		e.write("rules/policy.cue", `changes: _, for c in changes if c.after.value == _|_ if c.after.`+attribute+` != _|_ {error("x")}`)
		findings, err := e.Doctor(t.Context(), operator)
		e.must(err)
		return findings[slices.IndexFunc(findings, func(f engine.Finding) bool { return f.Subject == "policy" })]
	}
	if found := check("keepers"); found.Health != engine.HealthOK {
		t.Errorf("a right name gives %+v", found)
	}
	if found := check("kepers"); found.Health != engine.HealthWarning || !strings.Contains(found.Message, "kepers, which no installed type has (did you mean keepers?)") {
		t.Errorf("a misspelt name gives %+v", found)
	}
}

func TestAToolCallerLearnsThatAPolicyWhichDeniedThePlanIsAbsent(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID, underPolicy)
	e.write("rules/policy.cue", "summary: add: 0")
	e.write("rules/open.cue", "auto_approve: true")
	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
	e.must(err)

	e.options.Policies = []string{"rules/open.cue"}
	result, err := e.open().Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID})
	if e.must(err); len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "was denied under --policy rules/policy.cue") {
		t.Errorf("the warnings are %q", result.Warnings)
	}
}
