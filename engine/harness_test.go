package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func TestMain(m *testing.M) {
	engine.RunChildProcess()
	os.Exit(m.Run())
}

// The callers of the tests: a person at the command line, and an agent that has only the tools.
var (
	operator = engine.Caller{Actor: "operator", Direct: true}
	agent    = engine.Caller{Actor: "agent"}
)

// estate is a scratch root with an engine. Its methods fail the test on an error, except those named try.
type estate struct {
	*engine.Engine
	t       testing.TB
	dir     string
	options engine.Options
}

// newEstate initialises a root. Each provider is declared as $NAME in providers.cue: builtin, a real one
// such as random, or test, whose directory is .testprovider in the root. The source goes in main.cue.
func newEstate(t testing.TB, providers []string, source string, adjust ...func(*engine.Options)) *estate {
	t.Helper()
	e := &estate{t: t, dir: t.TempDir()}
	e.options = engine.Options{Root: e.dir, Home: t.TempDir(), PluginDir: t.TempDir()}
	var imports, declarations strings.Builder
	for _, name := range providers {
		path, settings := "hashicorp/"+name, ""
		switch name {
		case "builtin":
			path = "plangate/builtin"
		case "test":
			path, settings = "plangate/test", fmt.Sprintf(" & {$path: %q}", enginetest.TestProvider(t))
		case "aws":
			if os.Getenv("AWS_EC2_METADATA_DISABLED") != "true" || !onLoopback(os.Getenv("AWS_ENDPOINT_URL")) {
				t.Fatal("the AWS provider needs enginetest.Moto(t).Setenv(t) first")
			}
			settings = fmt.Sprintf(" & {region: %q}", enginetest.AWSRegion)
			e.options.Home = enginetest.InstallAWS(t, e.dir)
			e.options.PluginDir = enginetest.PluginDir(t)
		case "null":
			path += ":null_"
			fallthrough
		default:
			e.options.PluginDir = enginetest.PluginDir(t)
		}
		fmt.Fprintf(&imports, "import p%s \"pravo.dev/providers/%s\"\n", name, path)
		fmt.Fprintf(&declarations, "$%s: p%s.#Provider%s\n", name, name, settings)
	}
	for _, change := range adjust {
		change(&e.options)
	}
	e.write("providers.cue", imports.String()+declarations.String())
	e.source(source)
	e.Engine = e.open()
	_, err := e.Init(t.Context(), operator, engine.InitRequest{})
	e.must(err)
	return e
}

func onLoopback(url string) bool { return strings.HasPrefix(url, "http://127.0.0.1:") }

// open returns another engine on the same root and state, as another process would have.
func (e *estate) open() *engine.Engine {
	e.t.Helper()
	opened, err := engine.Open(e.options)
	e.must(err)
	closeOnce := sync.OnceValue(func() error { return opened.Close(context.Background()) })
	e.t.Cleanup(func() { e.must(closeOnce()) })
	return opened
}

func (e *estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// write puts a file in the root. A .cue file gets its package clause unless it has one.
func (e *estate) write(name, text string) {
	e.t.Helper()
	if strings.HasSuffix(name, ".cue") && !strings.HasPrefix(text, "package ") {
		text = "package estate\n" + text + "\n"
	}
	path := filepath.Join(e.dir, name)
	e.must(os.MkdirAll(filepath.Dir(path), 0o700))
	e.must(os.WriteFile(path, []byte(text), 0o600))
}

// source replaces main.cue, whose line 2 is the first of text.
func (e *estate) source(text string) {
	e.t.Helper()
	e.write("main.cue", text)
}

func (e *estate) read(name string) string {
	e.t.Helper()
	data, err := os.ReadFile(filepath.Join(e.dir, name))
	e.must(err)
	return string(data)
}

func (e *estate) tryPlan(request engine.PlanRequest) (*engine.Document, error) {
	return e.Plan(e.t.Context(), operator, request)
}

func (e *estate) plan(request engine.PlanRequest) *engine.Document {
	e.t.Helper()
	doc, err := e.tryPlan(request)
	e.must(err)
	return doc
}

func (e *estate) tryApply(doc *engine.Document, only ...string) (*engine.ApplyResult, error) {
	return e.Apply(e.t.Context(), operator, engine.ApplyRequest{PlanID: doc.PlanID, Only: only})
}

func (e *estate) apply(doc *engine.Document, only ...string) *engine.ApplyResult {
	e.t.Helper()
	result, err := e.tryApply(doc, only...)
	e.must(err)
	return result
}

// approve has the operator approve a stored plan, unsigned.
func (e *estate) approve(planID string) {
	e.t.Helper()
	review, err := e.Review(e.t.Context(), operator, planID)
	e.must(err)
	ruling, err := review.Approval(time.Hour, nil)
	e.must(err)
	_, err = e.Approve(e.t.Context(), operator, ruling)
	e.must(err)
}

// expect plans, and checks the changes, each written as "action addr", in the plan's order.
func (e *estate) expect(want ...string) *engine.Document {
	e.t.Helper()
	doc := e.plan(engine.PlanRequest{})
	expectChanges(e.t, doc, want...)
	return doc
}

// converge expects the changes, applies them, and expects nothing more.
func (e *estate) converge(want ...string) *engine.ApplyResult {
	e.t.Helper()
	result := e.apply(e.expect(want...))
	e.expect()
	return result
}

// record returns the record at an address with its secrets shown, or nil.
func (e *estate) record(addr string) *engine.Record {
	e.t.Helper()
	records, err := e.Records(e.t.Context(), operator, engine.RecordsRequest{Addr: addr, ShowSensitive: true})
	e.must(err)
	if len(records) == 0 || records[0].Addr != addr {
		return nil
	}
	return &records[0]
}

// attribute returns a recorded attribute: a string as it is, and any other value as JSON.
func (e *estate) attribute(addr, name string) string {
	e.t.Helper()
	record := e.record(addr)
	if record == nil {
		e.t.Fatalf("%s has no record", addr)
		return ""
	}
	var text string
	if raw := record.Attributes[name]; string(raw) == "null" || json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}

func expectChanges(t testing.TB, doc *engine.Document, want ...string) {
	t.Helper()
	var got, reasons []string
	for _, c := range doc.Changes {
		got, reasons = append(got, string(c.Action)+" "+c.Addr), append(reasons, c.Reasons...)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the plan has %q, want %q\nreasons: %q", got, want, reasons)
	}
}

// expectError checks an error's name, and that its message or next step holds each of the parts.
func expectError(t testing.TB, err error, name engine.ErrorName, parts ...string) engine.Error {
	t.Helper()
	failure, ok := errors.AsType[*engine.Error](err)
	if !ok || failure.Name != name {
		t.Fatalf("got %#v, want the error %s", err, name)
	}
	for _, part := range parts {
		if !strings.Contains(failure.Message+"\n"+failure.Next, part) {
			t.Errorf("the error lacks %q:\n%s\n%s", part, failure.Message, failure.Next)
		}
	}
	return *failure
}
