package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func proposing(name, text string) engine.Inputs {
	text = "package estate\n" + text + "\n"
	return engine.Inputs{Files: map[string]*string{name: &text}}
}

func TestAProposalMaySupplyTheFirstFile(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "")
	providers := strings.TrimPrefix(e.read("providers.cue"), "package estate\n")
	e.must(os.Remove(filepath.Join(e.dir, "providers.cue")))
	e.must(os.Remove(filepath.Join(e.dir, "main.cue")))
	_, err := e.Plan(t.Context(), agent, engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "no .cue files in "+e.dir)

	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: proposing("first.cue", providers+"id: $builtin.#Resource.builtin_id & {}")})
	e.must(err)
	result, err := e.Apply(t.Context(), operator, engine.ApplyRequest{PlanID: doc.PlanID})
	if e.must(err); result.Added != 1 || !strings.Contains(e.read("first.cue"), "builtin_id") {
		t.Errorf("the first file was not applied: %+v", result)
	}
}

func TestARootWithoutFilesIsNoOrderToDestroy(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "a: "+anID)
	e.converge("create a")
	_, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{"providers.cue": nil, "main.cue": nil}}})
	expectError(t, err, engine.InvalidSpec, "no .cue files", "use plangate destroy")

	e.must(os.Remove(filepath.Join(e.dir, "providers.cue")))
	e.must(os.Remove(filepath.Join(e.dir, "main.cue")))
	findings, err := e.Doctor(t.Context(), operator)
	if e.must(err); findings[0].Health != engine.HealthFailed || !strings.Contains(findings[0].Message, "no .cue files") {
		t.Errorf("doctor finds %+v", findings[0])
	}
	if result := e.apply(e.plan(engine.PlanRequest{Destroy: true})); result.Destroyed != 1 || !result.Destroy {
		t.Errorf("the advised destroy gives %+v", result)
	}
}

func TestTheAdviceForAProposedProviderWorks(t *testing.T) {
	t.Parallel()
	const (
		advice   = "a human must run plangate init --provider hashicorp/random"
		provider = "import \"pravo.dev/providers/hashicorp/random\"\n$random: random.#Provider\n"
		pet      = "pet: $random.#Resource.random_pet & {}"
	)
	e := newEstate(t, []string{"builtin"}, "", func(o *engine.Options) { o.PluginDir = enginetest.PluginDir(t) })
	request := engine.PlanRequest{Inputs: proposing("pet.cue", provider+pet)}
	_, err := e.Plan(t.Context(), agent, request)
	expectError(t, err, engine.InvalidSpec, advice, "pet.cue:2")
	validation, err := e.Validate(t.Context(), agent, request.Inputs)
	if e.must(err); validation.Valid || !strings.Contains(validation.Diagnostics[0].Message, advice) {
		t.Errorf("validate gives %+v", validation.Diagnostics)
	}

	e.write("random.cue", provider)
	_, err = e.Plan(t.Context(), agent, request)
	expectError(t, err, engine.InvalidSpec, "is not installed; run plangate init")
	_, err = e.Init(t.Context(), operator, engine.InitRequest{})
	e.must(err)
	doc, err := e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: proposing("pet.cue", pet)})
	if e.must(err); doc.Summary.Add != 1 {
		t.Errorf("after init the proposal plans %+v", doc.Summary)
	}
}
