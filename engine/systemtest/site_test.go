package systemtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// patience bounds a wait for something that is about to happen.
const patience = 2 * time.Minute

var operator = engine.Caller{Actor: "operator", Direct: true}

func TestMain(m *testing.M) {
	engine.RunChildProcess()
	if job := os.Getenv(crowdVariable); job != "" {
		os.Exit(runCrowd(job))
	}
	os.Exit(m.Run())
}

// site is a root with its state and the test provider's world. It is driven both
// through the binary and through an engine in this process.
type site struct {
	*engine.Engine
	t       *testing.T
	options engine.Options
	world   world.World
	header  string
	// wrapper, if set, is a command line that runs the binary.
	wrapper []string
}

// onEachBackend gives test a state's location; empty is the default one in the root.
func onEachBackend(t *testing.T, test func(t *testing.T, state string)) {
	t.Run("bbolt", func(t *testing.T) { test(t, "") })
	t.Run("postgres", func(t *testing.T) { test(t, enginetest.Postgres(t).URL) })
}

// newSite initialises a root in which #Thing is a test_thing, and $NAME each of the named real providers.
func newSite(t *testing.T, state string, providers ...string) *site {
	t.Helper()
	s := &site{t: t, world: world.World(t.TempDir())}
	s.options = engine.Options{Root: t.TempDir(), Home: t.TempDir(), State: state, PluginDir: t.TempDir()}
	imports := `import t "pravo.dev/providers/plangate/test"` + "\n"
	instances := fmt.Sprintf("$t: t.#Provider & {$path: %q, dir: %q}\n#Thing: $t.#Resource.test_thing\n", enginetest.TestProvider(t), s.world)
	for _, name := range providers {
		s.options.PluginDir = enginetest.PluginDir(t)
		imports += fmt.Sprintf("import %s %q\n", name, "pravo.dev/providers/hashicorp/"+name)
		instances += fmt.Sprintf("$%s: %[1]s.#Provider\n", name)
	}
	s.header = "package main\n" + imports + instances
	s.write("")
	s.run("init").succeeds()
	s.open()
	return s
}

// open starts the engine on the site's present options.
func (s *site) open() {
	e, err := engine.Open(s.options)
	check(s.t, err)
	s.Engine = e
	s.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		check(s.t, e.Close(ctx))
	})
}

// admitAgents stores a policy that lets tool calls run the test provider, with any further rules.
func (s *site) admitAgents(rules string) *site {
	s.t.Helper()
	s.writeFile("agents.policy", "permit: provider_paths: true\n"+rules)
	check(s.t, errorOf(s.SetPolicy(s.t.Context(), operator, s.path("agents.policy"))))
	return s
}

func errorOf[T any](_ T, err error) error { return err }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFault(t *testing.T, err error, name engine.ErrorName, text string) {
	t.Helper()
	if !fault.Is(err, name) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %s with %q", err, name, text)
	}
}

// want compares by printed form.
func want(t *testing.T, what string, got any, expected string) {
	t.Helper()
	if text := fmt.Sprint(got); text != expected {
		t.Fatalf("%s: got %s, want %s", what, text, expected)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.options.Root, name) }

func (s *site) writeFile(name, text string) {
	s.t.Helper()
	check(s.t, os.WriteFile(s.path(name), []byte(text), 0o600))
}

func (s *site) readFile(name string) string {
	s.t.Helper()
	data, err := os.ReadFile(s.path(name))
	check(s.t, err)
	return string(data)
}

// write replaces the resources of the specification.
func (s *site) write(resources string) { s.writeFile("main.cue", s.header+resources+"\n") }

func (s *site) plan(caller engine.Caller, request engine.PlanRequest) *engine.Document {
	s.t.Helper()
	doc, err := s.Plan(s.t.Context(), caller, request)
	check(s.t, err)
	return doc
}

// converge plans and applies.
func (s *site) converge(caller engine.Caller) *engine.Document {
	s.t.Helper()
	doc := s.plan(caller, engine.PlanRequest{})
	if doc.Status != engine.StatusEmpty {
		_, err := s.Apply(s.t.Context(), caller, engine.ApplyRequest{PlanID: doc.PlanID})
		check(s.t, err)
	}
	return doc
}

func (s *site) records() map[string]engine.Record {
	s.t.Helper()
	list, err := s.Records(s.t.Context(), operator, engine.RecordsRequest{ShowSensitive: true})
	check(s.t, err)
	records := map[string]engine.Record{}
	for _, record := range list {
		records[record.Addr] = record
	}
	return records
}

// attribute returns a string attribute, or "" if there is none.
func attribute(record engine.Record, name string) (text string) {
	_ = json.Unmarshal(record.Attributes[name], &text)
	return text
}

func (s *site) lastTxn() engine.Transaction {
	s.t.Helper()
	log, err := s.Log(s.t.Context(), operator, engine.LogRequest{Limit: 1})
	check(s.t, err)
	return log[0]
}

func (s *site) wantNoLocks() {
	s.t.Helper()
	locks, err := s.Locks(s.t.Context(), operator)
	check(s.t, err)
	want(s.t, "locks", locks, "[]")
}

// operations returns the ledger's creates, updates and deletes.
func (s *site) operations() []world.Entry {
	s.t.Helper()
	entries, err := s.world.Ledger("create", "update", "delete")
	check(s.t, err)
	return entries
}

// startUntil starts a command, and returns once its operation on the name is waiting at the gate.
func (s *site) startUntil(name string, args ...string) *command {
	s.t.Helper()
	c := s.start("", args...)
	ctx, cancel := context.WithTimeout(c.running, patience)
	defer cancel()
	if s.world.Await(ctx, "wait", name) != nil {
		s.t.Fatalf("%v never reached %s:\n%s", args, name, c.kill().output())
	}
	return c
}

// command is one run of the binary.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
	// running is done once the process has ended.
	running context.Context
}

func (s *site) start(failpoint string, args ...string) *command {
	s.t.Helper()
	line := slices.Concat(s.wrapper, []string{enginetest.Binary(s.t)}, args)
	c := &command{Cmd: exec.CommandContext(s.t.Context(), line[0], line[1:]...), t: s.t}
	c.Dir, c.Stdout, c.Stderr, c.WaitDelay = s.options.Root, &c.stdout, &c.stderr, patience
	c.Env = append(os.Environ(), "HOME="+s.options.Home, "XDG_CONFIG_HOME=", "PLANGATE_HOME="+s.options.Home,
		"PLANGATE_PLUGIN_DIR="+s.options.PluginDir, "PLANGATE_STATE="+s.options.State, "PLANGATE_FAILPOINT="+failpoint,
		"PLANGATE_IDENTITY="+s.options.Identity)
	check(s.t, c.Start())
	running, ended := context.WithCancel(context.Background())
	c.running = running
	go func() {
		defer ended()
		_ = c.Wait() // The exit code is judged by exits.
	}()
	return c
}

func (s *site) run(args ...string) *command {
	s.t.Helper()
	return s.start("", args...).wait()
}

func (c *command) wait() *command {
	<-c.running.Done()
	return c
}

func (c *command) kill() *command {
	_ = c.Process.Kill() // It may have ended already.
	return c.wait()
}

func (c *command) output() string { return c.stdout.String() + c.stderr.String() }

// exits checks the exit code, and that the output holds each of the texts.
func (c *command) exits(code int, texts ...string) *command {
	c.t.Helper()
	ok := c.ProcessState.ExitCode() == code
	for _, text := range texts {
		ok = ok && strings.Contains(c.output(), text)
	}
	if !ok {
		c.t.Fatalf("%v: want exit code %d and %q; got %v and:\n%s", c.Args[1:], code, texts, c.ProcessState, c.output())
	}
	return c
}

func (c *command) succeeds(texts ...string) *command {
	c.t.Helper()
	return c.exits(0, texts...)
}

// failure returns the error object with which a --json command ended.
func (c *command) failure() *engine.Error {
	c.t.Helper()
	failure := new(engine.Error)
	for lines := json.NewDecoder(strings.NewReader(c.stdout.String())); lines.More(); {
		check(c.t, lines.Decode(failure))
	}
	failure.Details = cmp.Or(failure.Details, new(engine.ErrorDetails))
	return failure
}
