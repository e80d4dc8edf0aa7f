package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/mod/modcache"
	"cuelang.org/go/mod/modregistrytest"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/plangate/plangate/engine"
)

// serveModules points CUE_REGISTRY at a registry on loopback that holds testdata/registry.txtar.
func serveModules(t *testing.T) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/registry.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{}
	for _, file := range archive.Files {
		files[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	registry, err := modregistrytest.New(files, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(registry.Close)
	t.Setenv("CUE_REGISTRY", registry.Host()+"+insecure")
	t.Setenv("CUE_CONFIG_DIR", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	cache := t.TempDir()
	t.Cleanup(func() { _ = modcache.RemoveAll(cache) }) // Its directories are read-only.
	t.Setenv("CUE_CACHE_DIR", cache)
}

// forbidDownloads points CUE_REGISTRY at a server that fails the test if it is asked anything.
func forbidDownloads(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the registry was asked for %s", r.URL)
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("CUE_REGISTRY", strings.TrimPrefix(server.URL, "http://")+"+insecure")
}

// depend lists modules of example.com, each written as "app@v1.0.0", and with a "!" after it if it is the default.
func (e *estate) depend(modules ...string) {
	e.t.Helper()
	text := "module: \"estate.local\"\nlanguage: version: \"v0.17.0\"\n"
	for _, module := range modules {
		module, isDefault := strings.CutSuffix(module, "!")
		name, version, _ := strings.Cut(module, "@")
		major, _, _ := strings.Cut(version, ".")
		text += fmt.Sprintf("deps: \"example.com/%s@%s\": {v: %q, default: %t}\n", name, major, version, isDefault)
	}
	e.must(os.WriteFile(filepath.Join(e.dir, "cue.mod", "module.cue"), []byte(text), 0o600))
}

func (e *estate) initModules() *engine.Initialization {
	e.t.Helper()
	made, err := e.Init(e.t.Context(), operator, engine.InitRequest{})
	e.must(err)
	return made
}

// outputOf returns a source whose one output has that value. Each import is a path in example.com.
func outputOf(value string, imports ...string) string {
	text := "import \"pravo.dev/pravo\"\n"
	for _, path := range imports {
		text += fmt.Sprintf("import \"example.com/%s\"\n", path)
	}
	return text + "out: pravo.#Output & {value: " + value + "}"
}

func TestModulesGiveWhatCUEsOwnLoaderGives(t *testing.T) {
	serveModules(t)
	for name, c := range map[string]struct {
		deps   []string
		source string
		want   string
	}{
		"indirect modules, in two major versions": {
			[]string{"app@v1.0.0", "old@v0.1.0"}, outputOf("[app.uses, old.uses]", "app", "old@v0"),
			`[["base 1.0","names 0.2","welcome\n"],["base 0.3","names 0.2"]]`,
		},
		"the root's default is not a module's": {
			[]string{"old@v0.1.0", "base@v0.3.0", "base@v1.0.0!", "names@v0.1.0"},
			outputOf("[base.version, old.uses]", "old", "base"), `["base 1.0",["base 0.3","names 0.1"]]`,
		},
		"a listed version holds": {
			[]string{"app@v1.0.0", "names@v0.1.0"}, outputOf("app.uses[1]", "app"), `"names 0.1"`,
		},
		"a package has no files of a module above it": {
			[]string{"names@v0.2.0", "names/extra@v0.1.0"},
			"import extra \"example.com/names/extra:names\"\n" + outputOf("[names.version, extra.version]", "names"),
			`["names 0.2","extra 0.1"]`,
		},
		"a template uses the standard library and cidr": {
			[]string{"app@v1.0.0"}, outputOf(`(service.#Label & {name: "api", index: 4}).out`, "app/service"),
			`"API 10.0.0.4"`,
		},
		"a package has the files above it": {
			[]string{"app@v1.0.0"}, outputOf("sizes.small", "app/sizes@v1"), `"2 GiB"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, []string{"builtin"}, "")
			e.depend(c.deps...)
			e.source(c.source)
			e.initModules()
			if got := string(e.converge("record out").Outputs["out"]); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
			whole := cuecontext.New().BuildInstance(load.Instances(nil, &load.Config{Dir: e.dir})[0])
			got, err := json.Marshal(whole.LookupPath(cue.ParsePath("out.value")))
			if err != nil || string(got) != c.want {
				t.Errorf("CUE gives %s, %v", got, err)
			}
		})
	}
}

func TestInitListsModulesAndWarnsOfOneThatIsHeldBack(t *testing.T) {
	serveModules(t)
	e := newEstate(t, []string{"builtin"}, "")
	e.depend("app@v1.0.0", "names@v0.1.0")
	made := e.initModules()
	want := []engine.Module{
		{Path: "example.com/app@v1", Version: "v1.0.0"},
		{Path: "example.com/base@v1", Version: "v1.0.0"},
		{Path: "example.com/names@v0", Version: "v0.1.0"},
	}
	if !slices.Equal(made.Modules, want) {
		t.Errorf("got %v, want %v", made.Modules, want)
	}
	if len(made.Warnings) != 1 || !strings.Contains(made.Warnings[0], "asks for example.com/names@v0.2.0") {
		t.Errorf("the warnings are %q", made.Warnings)
	}
}

func TestAnImportThatNoModuleProvidesSaysWhy(t *testing.T) {
	serveModules(t)
	e := newEstate(t, []string{"builtin"}, "")
	e.depend("app@v1.0.0", "base@v0.3.0", "base@v1.0.0")
	e.initModules()
	forbidDownloads(t)
	e.write("other.cue", "import \"example.com/base@v1\"\n_other: base.version")
	for want, source := range map[string]string{
		"add its module to deps in cue.mod/module.cue, then run plangate init": outputOf("old.uses", "old"),

		"example.com/app@v1.0.0 has no such package": outputOf("none.x", "app/none"),
		"add a major version to the import":          outputOf("base.version", "base"),
		"one major version of a package":             outputOf("base.version", "base@v0"),
		"no dependency provides it":                  outputOf("base.version", "base@v2"),
		"cue.mod/pkg/example.com/app/broken":         outputOf("broken.version", "app/broken"),
		"such a file cannot use @embed":              outputOf("inherits.text", "app/inherits"),
	} {
		e.source(source)
		_, err := e.tryPlan(engine.PlanRequest{})
		expectError(t, err, engine.InvalidSpec, want)
	}
}

func TestAProposalUsesDownloadedModulesAndCausesNoDownload(t *testing.T) {
	serveModules(t)
	e := newEstate(t, []string{"builtin"}, "")
	e.depend("base@v1.0.0")
	e.initModules()
	forbidDownloads(t)
	propose := func(path, text string) (*engine.Document, error) {
		return e.Plan(t.Context(), agent, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{path: &text}}})
	}

	_, err := propose("new.cue", "package estate\n"+outputOf("old.uses", "old"))
	expectError(t, err, engine.InvalidSpec, "new.cue:3", "plangate init", "does not see proposed files")
	_, err = propose("cue.mod/module.cue", `deps: "example.com/old@v0": v: "v0.1.0"`)
	expectError(t, err, engine.InvalidArgument, "inside cue.mod")

	doc, err := propose("new.cue", "package estate\n"+outputOf("base.version", "base"))
	e.must(err)
	if got := string(e.apply(doc).Outputs["out"]); got != `"base 1.0"` {
		t.Errorf("the output is %s", got)
	}
	e.expect()
}

func TestAPlanHoldsThePackagesThatItImports(t *testing.T) {
	serveModules(t)
	e := newEstate(t, []string{"builtin"}, "")
	e.depend("names@v0.2.0")
	e.source(`import "example.com/names"
id: $builtin.#Resource.builtin_id & {}
conf: $builtin.#Resource.builtin_file & {path: "conf", content: "\(names.version) \(id.hex)"}`)
	e.initModules()
	forbidDownloads(t)
	doc := e.plan(engine.PlanRequest{Out: filepath.Join(e.dir, "saved.plan")})
	if saved := e.read("saved.plan"); !strings.Contains(saved, `"cue.mod/pkg/example.com/names/names.cue"`) {
		t.Errorf("the plan file lacks the package: %s", saved)
	}

	// Another process evaluates the stored source, since the root has moved on.
	e.write("later.cue", "later: $builtin.#Resource.builtin_id & {}")
	e.Engine = e.open()
	e.apply(doc)
	if got, want := e.read("conf"), "names 0.2 "+e.attribute("id", "hex"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARootWithItsOwnCopyOfADependencyNeedsNoRegistry(t *testing.T) {
	t.Setenv("CUE_REGISTRY", "none")
	e := newEstate(t, []string{"builtin"}, "")
	e.depend("names@v0.2.0")
	e.write("cue.mod/pkg/example.com/names/names.cue", "package names\nversion: \"own\"\n")
	e.source(outputOf("names.version", "names"))
	if made := e.initModules(); len(made.Warnings) != 1 {
		t.Errorf("the warnings are %q", made.Warnings)
	}
	if got := string(e.converge("record out").Outputs["out"]); got != `"own"` {
		t.Errorf("the output is %s", got)
	}
}
