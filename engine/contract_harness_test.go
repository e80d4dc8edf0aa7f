package engine_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// lab is an estate on the test provider, with the provider's own view of what happened.
type lab struct {
	*estate
	world world.World
	seen  int // ledger entries that expectCalls has passed
}

func newLab(t *testing.T, source string) *lab {
	t.Helper()
	t.Parallel()
	e := newEstate(t, []string{"test"}, source)
	return &lab{estate: e, world: world.World(filepath.Join(e.dir, ".testprovider"))}
}

// testThing declares a test_thing whose name is its address.
func testThing(name, fields string) string {
	return fmt.Sprintf("%s: $test.#Resource.test_thing & {name: %[1]q, %s}\n", name, fields)
}

func (l *lab) faults(name string, faults ...string) {
	l.t.Helper()
	l.must(l.world.SetFaults(name, faults...))
}

func (l *lab) ledger(ops ...string) []world.Entry {
	l.t.Helper()
	entries, err := l.world.Ledger(ops...)
	l.must(err)
	return entries
}

func (l *lab) objects() []world.Object {
	l.t.Helper()
	objects, err := l.world.Objects()
	l.must(err)
	return objects
}

// expectCalls checks the creates, updates and deletes since it was last called, each written as "op name".
func (l *lab) expectCalls(want ...string) {
	l.t.Helper()
	entries := l.ledger("create", "update", "delete")
	var got []string
	for _, entry := range entries[l.seen:] {
		got = append(got, entry.Op+" "+entry.Name)
	}
	if l.seen = len(entries); !slices.Equal(got, want) {
		l.t.Fatalf("the provider did %q, want %q", got, want)
	}
}

// failApply applies a plan that must fail with a provider_error that holds the parts.
func (e *estate) failApply(doc *engine.Document, parts ...string) engine.Error {
	e.t.Helper()
	_, err := e.tryApply(doc)
	return expectError(e.t, err, engine.ProviderError, parts...)
}

// failPlan is the same for planning.
func (e *estate) failPlan(parts ...string) engine.Error {
	e.t.Helper()
	_, err := e.tryPlan(engine.PlanRequest{})
	return expectError(e.t, err, engine.ProviderError, parts...)
}

func (e *estate) expectAttribute(addr, name, want string) {
	e.t.Helper()
	if got := e.attribute(addr, name); got != want {
		e.t.Errorf("%s.%s is %s, want %s", addr, name, got, want)
	}
}

// expectDrifted checks which resources drift finds.
func (e *estate) expectDrifted(want ...string) {
	e.t.Helper()
	found, err := e.Drift(e.t.Context(), operator, engine.DriftRequest{})
	e.must(err)
	var got []string
	for _, drifted := range found.Drifted {
		got = append(got, drifted.Addr)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		e.t.Fatalf("drift found %+v, want %q", found.Drifted, want)
	}
}

// expectUnshown checks that no result or error holds the secret.
func (e *estate) expectUnshown(secret string, results ...any) {
	e.t.Helper()
	shown, err := json.Marshal(results)
	e.must(err)
	if strings.Contains(string(shown), secret) {
		e.t.Errorf("%q shows in %s", secret, shown)
	}
}

// expectUnstored checks that no file of the state holds the secret.
func (e *estate) expectUnstored(secret string) {
	e.t.Helper()
	e.must(filepath.WalkDir(filepath.Join(e.dir, ".plangate"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(string(data), secret) {
			e.t.Errorf("%s holds %q", path, secret)
		}
		return err
	}))
}
