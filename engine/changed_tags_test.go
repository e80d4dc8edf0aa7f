package engine_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

const taggedFiles = `
env: *"dev" | string @tag(env)
a: $builtin.#Resource.builtin_file & {path: "a.conf", content: "env = \(env)"}
b: $builtin.#Resource.builtin_file & {path: "b.conf", content: "env = \(env), after \(a.path)"}`

// tagged asks for a plan with tags, each written as NAME=VALUE.
func tagged(tags ...string) engine.PlanRequest {
	request := engine.PlanRequest{Inputs: engine.Inputs{Tags: map[string]string{}}}
	for _, tag := range tags {
		name, value, _ := strings.Cut(tag, "=")
		request.Tags[name] = value
	}
	return request
}

// expectChangedTags plans, and checks how the first warning ends. For "" it expects none.
func (e *estate) expectChangedTags(request engine.PlanRequest, want string) *engine.Document {
	e.t.Helper()
	doc := e.plan(request)
	if want == "" && (doc.ChangedTags != nil || len(doc.Warnings) > 0) {
		e.t.Fatalf("the plan with %v warns: %q", request.Tags, doc.Warnings)
	}
	if want != "" && (doc.ChangedTags == nil || !strings.HasSuffix(doc.Warnings[0], "): "+want)) {
		e.t.Fatalf("the plan with %v warns %q, want %q first", request.Tags, doc.Warnings, want)
	}
	return doc
}

func TestAPlanSaysThatItsTagsDifferFromThoseLastApplied(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, taggedFiles)
	e.expectChangedTags(tagged("env=prod"), "")
	e.apply(e.plan(tagged()))
	e.expectChangedTags(tagged(), "")
	e.expectChangedTags(tagged("env=prod"), `env was not set and is now "prod"`)
	e.expectChangedTags(tagged(), "") // Looking changed nothing.

	applied := e.apply(e.plan(tagged("env=prod")))
	e.expectChangedTags(tagged("env=prod"), "")
	e.expectChangedTags(tagged(), `env was "prod" and is now not set`)
	doc := e.expectChangedTags(tagged("env=staging"), `env was "prod" and is now "staging"`)
	if got := doc.ChangedTags; got.Txn != applied.Txn || got.Actor != "operator" || got.Earlier {
		t.Errorf("got %+v, want the operator's %s", got, applied.Txn)
	}

	if _, err := e.Apply(t.Context(), agent, engine.ApplyRequest{PlanID: doc.PlanID}); err == nil {
		t.Fatal("the agent applied without approval")
	}
	e.expectChangedTags(tagged("env=prod"), "")

	destroy := tagged("env=prod")
	destroy.Destroy = true
	e.apply(e.plan(destroy))
	e.expectChangedTags(tagged("env=staging"), "")
}

func TestApplyingAPartDoesNotSilenceChangedTags(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, taggedFiles)
	e.apply(e.plan(tagged("env=prod")))

	part := tagged("env=staging")
	part.Only = []string{"a"}
	e.apply(e.plan(part))
	e.expectChangedTags(tagged("env=prod"), `env was "staging" and is now "prod"`)
	if doc := e.expectChangedTags(tagged("env=staging"), `env was "prod" and is now "staging"`); !doc.ChangedTags.Earlier {
		t.Error("the difference is not marked as one from an earlier apply")
	}

	// The last part of a whole plan settles it.
	whole := e.plan(tagged("env=test"))
	e.apply(whole, "a")
	e.expectChangedTags(tagged("env=test"), `env was "staging" and is now "test"`)
	e.apply(whole, "b")
	e.source(taggedFiles + "\nc: $builtin.#Resource.builtin_id & {}")
	e.expectChangedTags(tagged("env=test"), "")
}

func TestAFailedApplyCountsOnlyIfItChangedSomething(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"test"}, `
env: *"dev" | string @tag(env)
a: $test.#Resource.test_thing & {name: "a", value: [if env == "late" {"new"}, "old"][0]}
if env != "dev" {b: $test.#Resource.test_thing & {name: "b", $depends_on: [a], faults: ["create:error"]}}`)
	e.apply(e.plan(tagged("env=dev")))

	_, err := e.tryApply(e.plan(tagged("env=early")))
	expectError(t, err, engine.ProviderError)
	e.expectChangedTags(tagged("env=dev"), "")

	_, err = e.tryApply(e.plan(tagged("env=late")))
	expectError(t, err, engine.ProviderError)
	e.expectChangedTags(tagged("env=dev"), `env was "late" and is now "dev"`)
	e.expectChangedTags(tagged("env=late"), `env was "dev" and is now "late"`)
}

func TestChangedTagsDoNotRevealASecret(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin", "local"}, taggedFiles+`
_token: *"" | string @tag(token)
key: $local.#Resource.local_sensitive_file & {filename: "key", content: _token}`)
	e.apply(e.plan(tagged("env=prod", "token=hunter2")))

	for want, request := range map[string]engine.PlanRequest{
		"token has another value": tagged("env=prod", "token=swordfish"),
		`env was "prod" and is now not set; token was set and is now not set`: tagged(),
	} {
		text, err := json.Marshal(e.expectChangedTags(request, want))
		e.must(err)
		if strings.Contains(string(text), "hunter2") {
			t.Errorf("the plan holds the token that was applied: %s", text)
		}
	}

	// This plan shows env nowhere, but an earlier one did.
	e.apply(e.plan(tagged("env=prod", "token=swordfish")))
	e.expectChangedTags(tagged("token=swordfish"), `env was "prod" and is now not set`)
}
