package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

const petRoot = `package estate

import rnd "pravo.dev/providers/hashicorp/random"

$random: rnd.#Provider

pet: $random.#Resource.random_pet & {length: 2}
`

// newCheckout returns a root that has not been initialised. Its store and its mirror are empty, so no registry is ever asked.
func newCheckout(t *testing.T, source string) *estate {
	c := &estate{t: t, dir: t.TempDir()}
	c.options = engine.Options{Root: c.dir, Home: t.TempDir(), PluginDir: t.TempDir()}
	if source != "" {
		c.source(source)
	}
	return c
}

func (e *estate) withRealProviders() *estate {
	e.options.PluginDir = enginetest.PluginDir(e.t)
	return e
}

// tryInit runs init with a new engine, which the estate keeps.
func (e *estate) tryInit(request engine.InitRequest) (*engine.Initialization, error) {
	e.Engine = e.open()
	return e.Init(e.t.Context(), operator, request)
}

func (e *estate) init(request engine.InitRequest) *engine.Initialization {
	e.t.Helper()
	result, err := e.tryInit(request)
	e.must(err)
	return result
}

func (e *estate) has(name string) bool {
	_, err := os.Stat(filepath.Join(e.dir, name))
	return err == nil
}

// storedProgram returns the one program in the store.
func (e *estate) storedProgram() string {
	programs, _ := filepath.Glob(filepath.Join(e.options.Home, "providers/*/*/*/*/*/terraform-provider-*"))
	if len(programs) != 1 {
		e.t.Fatalf("the store holds %q", programs)
	}
	return programs[0]
}

func TestInitPreparesARootOnceAndThenLeavesItAlone(t *testing.T) {
	c := newCheckout(t, petRoot).withRealProviders()
	got := c.init(engine.InitRequest{})
	want := &engine.Initialization{
		FirstRun: true, Created: []string{"cue.mod/module.cue"}, StateCreated: true,
		Providers: []engine.ProviderPackage{{
			Name: "random", Source: "hashicorp/random", Version: "3.9.0",
			Dir: "cue.mod/gen/pravo.dev/providers/hashicorp/random", Resources: 10, Ephemerals: 2,
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if c.read(".plangate/.gitignore") != "*\n" {
		t.Error("git would not ignore the state")
	}

	lock := c.read("plangate.lock.json")
	c.options.PluginDir = t.TempDir()
	if diff := cmp.Diff(&engine.Initialization{Providers: want.Providers}, c.init(engine.InitRequest{})); diff != "" {
		t.Error(diff)
	}
	if c.read("plangate.lock.json") != lock {
		t.Error("the lock file changed")
	}
}

func TestInitPinsAVersionUntilAnUpgrade(t *testing.T) {
	const spec = "package estate\nimport \"pravo.dev/providers/registry.test/plangate/test\"\n$test: test.#Provider & {$version: %q}\n"
	c := newCheckout(t, "")
	for _, version := range []string{"1.0.0", "1.1.0"} {
		dir := filepath.Join(c.options.PluginDir, "registry.test/plangate/test", version, runtime.GOOS+"_"+runtime.GOARCH)
		c.must(os.MkdirAll(dir, 0o750))
		c.must(os.Symlink(enginetest.TestProvider(t), filepath.Join(dir, "terraform-provider-test")))
	}
	require := func(constraint string) { c.source(fmt.Sprintf(spec, constraint)) }
	wantVersion := func(request engine.InitRequest, want string) {
		t.Helper()
		if got := c.init(request).Providers[0].Version; got != want {
			t.Errorf("installed %s, want %s", got, want)
		}
	}
	require("~> 1.0.0")
	wantVersion(engine.InitRequest{}, "1.0.0")
	require(">= 1")
	wantVersion(engine.InitRequest{}, "1.0.0")

	require(">= 1.1")
	_, err := c.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "1.0.0")
	_, err = c.tryInit(engine.InitRequest{})
	expectError(t, err, engine.InvalidSpec, "pins provider registry.test/plangate/test at 1.0.0")
	wantVersion(engine.InitRequest{Upgrade: true}, "1.1.0")
}

func TestAProgramThatDoesNotMatchItsPinNeverStarts(t *testing.T) {
	c := newCheckout(t, petRoot).withRealProviders()
	c.init(engine.InitRequest{})
	c.must(os.WriteFile(c.storedProgram(), []byte("#!/bin/sh\ntouch started\n"), 0o700))

	_, err := c.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.ProviderError, "does not match the hash")
	c.init(engine.InitRequest{})
	c.apply(c.plan(engine.PlanRequest{}))
	if c.has("started") {
		t.Error("the changed program ran")
	}
}

func TestInitPinsAPathProviderRelativeToTheRoot(t *testing.T) {
	c := newCheckout(t, "package estate\nimport \"pravo.dev/providers/my/own\"\n$own: own.#Provider & {$path: \"bin/own\"}\n")
	c.must(os.Mkdir(filepath.Join(c.dir, "bin"), 0o750))
	c.must(os.Symlink(enginetest.TestProvider(t), filepath.Join(c.dir, "bin/own")))
	if got := c.init(engine.InitRequest{}).Providers[0]; got.Resources == 0 || !strings.Contains(c.read("plangate.lock.json"), `"path": "bin/own"`) {
		t.Errorf("installed %+v with the lock file\n%s", got, c.read("plangate.lock.json"))
	}
}

func TestAFailedInitPinsNothingAndStartsNoState(t *testing.T) {
	c := newCheckout(t, petRoot).withRealProviders()
	c.write("more.cue", "package estate\nimport \"pravo.dev/providers/hashicorp/rendom\"\n$other: rendom.#Provider\n")
	_, err := c.tryInit(engine.InitRequest{})
	expectError(t, err, engine.ProviderError, "does not have provider hashicorp/rendom")
	for _, name := range []string{"plangate.lock.json", ".plangate", "cue.mod/gen/pravo.dev/providers"} {
		if c.has(name) {
			t.Errorf("%s was written", name)
		}
	}
}

func TestRootsOfOneModuleShareItsLockFile(t *testing.T) {
	module := newCheckout(t, "").withRealProviders()
	module.write("cue.mod/module.cue", "module: \"example.com/infra\"\nlanguage: version: \"v0.12.0\"\n")
	var group errgroup.Group
	for _, name := range []string{"random", "local"} {
		module.write("envs/"+name+"/main.cue", fmt.Sprintf("package estate\nimport p \"pravo.dev/providers/hashicorp/%s\"\n$p: p.#Provider\n", name))
		root := *module
		root.options.Root = filepath.Join(module.dir, "envs", name)
		e := root.open()
		group.Go(func() error {
			result, err := e.Init(t.Context(), operator, engine.InitRequest{})
			if err == nil && (len(result.Created) > 0 || !result.StateCreated || !strings.HasPrefix(result.Providers[0].Dir, "../../cue.mod/")) {
				err = fmt.Errorf("%s: %+v", name, result)
			}
			return err
		})
	}
	module.must(group.Wait())
	if lock := module.read("plangate.lock.json"); !strings.Contains(lock, "hashicorp/random") || !strings.Contains(lock, "hashicorp/local") {
		t.Errorf("a pin is missing:\n%s", lock)
	}
}

func TestANewCheckoutInstallsWhatOnlyTheStateStillNeeds(t *testing.T) {
	c := newCheckout(t, petRoot).withRealProviders()
	c.init(engine.InitRequest{})
	c.apply(c.plan(engine.PlanRequest{}))
	c.write("main.cue", "package estate\n")
	c.must(os.RemoveAll(filepath.Join(c.dir, "cue.mod/gen")))
	c.options.Home = t.TempDir()

	c.init(engine.InitRequest{})
	if result := c.apply(c.plan(engine.PlanRequest{})); result.Destroyed != 1 {
		t.Errorf("the apply did %+v", result)
	}
}

func TestInitUnderReplayNeedsNoProgram(t *testing.T) {
	recorded := newCheckout(t, petRoot).withRealProviders()
	recorded.options.Record = t.TempDir()
	recorded.init(engine.InitRequest{})
	_, err := recorded.tryPlan(engine.PlanRequest{})
	recorded.must(err)

	c := newCheckout(t, petRoot)
	c.options.Replay = recorded.options.Record
	c.write("plangate.lock.json", recorded.read("plangate.lock.json"))
	c.init(engine.InitRequest{})
	doc, err := c.tryPlan(engine.PlanRequest{})
	c.must(err)
	stored, _ := os.ReadDir(c.options.Home)
	if doc.Summary.Add != 1 || len(stored) > 0 || c.read("plangate.lock.json") != recorded.read("plangate.lock.json") {
		t.Errorf("planned %+v, stored %v, and pinned\n%s", doc.Summary, stored, c.read("plangate.lock.json"))
	}
}

func TestTheExampleAppliesAndOverwritesNothing(t *testing.T) {
	c := newCheckout(t, "")
	c.init(engine.InitRequest{Example: true})
	if result := c.apply(c.plan(engine.PlanRequest{})); result.Added != 3 || !strings.HasSuffix(c.read("out/web.conf"), "port = 8443\n") {
		t.Errorf("the apply did %+v", result)
	}
	if untidy, err := c.open().Format(t.Context(), operator, true); err != nil || len(untidy) > 0 {
		t.Errorf("the example is not formatted: %v", err)
	}
	_, err := c.tryInit(engine.InitRequest{Example: true})
	expectError(t, err, engine.InvalidArgument, "already holds main.cue")
}

func TestAToolCallerCannotInitFormatOrDiagnose(t *testing.T) {
	c := newCheckout(t, petRoot)
	e := c.open()
	_, err := e.Init(t.Context(), agent, engine.InitRequest{})
	expectError(t, err, engine.Forbidden, "init")
	_, err = e.Format(t.Context(), agent, false)
	expectError(t, err, engine.Forbidden, "fmt")
	_, err = e.Doctor(t.Context(), agent)
	expectError(t, err, engine.Forbidden, "doctor")
}
