package fake

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/planner"
)

// Actor is who makes an Estate's plans and records.
const Actor = "tester"

// Estate is a state, and a provider that is installed for it. Its methods fail the test on any error.
type Estate struct {
	Store    *state.Store
	Provider *Provider
	Catalog  *install.Catalog

	t testing.TB
}

// NewEstate returns an empty estate that lasts as long as the test.
func NewEstate(t testing.TB) *Estate {
	e := &Estate{Provider: NewProvider(), t: t}
	var err error
	e.Store, _, err = state.Open(t.Context(), t.TempDir(), true)
	e.check(err)
	t.Cleanup(func() { e.check(e.Store.Close()) })
	e.Catalog = e.install(t.TempDir())
	return e
}

func (e *Estate) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// install writes the lock file and the schema that init would.
func (e *Estate) install(dir string) *install.Catalog {
	types := map[string]*schema.Type{Type: {Block: block}}
	definition := schema.Definition{
		Types: map[schema.Kind]map[string]*schema.Type{schema.Resource: types, schema.Data: types},
	}
	stored, err := definition.Encode()
	e.check(err)
	const format = `{"format": 1, "providers": {%q: {"version": "1.0.0", "schema": "sha256:%x"}}}`
	lock := fmt.Appendf(nil, format, ProviderSource, sha256.Sum256(stored))
	e.check(os.WriteFile(filepath.Join(dir, "plangate.lock.json"), lock, 0o600))

	catalog, err := install.NewWatcher(install.Module{Dir: dir, Generated: dir}, dir).Catalog()
	e.check(err)
	installed, _ := catalog.Get(ProviderSource)
	e.check(os.MkdirAll(filepath.Dir(installed.SchemaFile), 0o700))
	e.check(os.WriteFile(installed.SchemaFile, stored, 0o600))
	return catalog
}

// Parts returns what a world is made of. It runs one step at a time, so that the order of calls is certain.
func (e *Estate) Parts() eval.Parts {
	return eval.Parts{Pool: e.Provider, Store: e.Store, Catalog: e.Catalog, Evaluator: Evaluator{}, Parallelism: 1}
}

// Snapshot returns the records as they are now.
func (e *Estate) Snapshot() *state.Snapshot {
	e.t.Helper()
	records, err := e.Store.Snapshot(e.t.Context())
	e.check(err)
	return records
}

// Record returns the record at a, or nil.
func (e *Estate) Record(a addr.Addr) *state.Record {
	record, _ := e.Snapshot().Records.Get(a)
	return record
}

// Graph returns the graph of the things.
func (e *Estate) Graph(things ...Thing) *lang.Graph {
	e.t.Helper()
	graph, err := Evaluator{}.Load(e.t.Context(), lang.Input{Source: Source(things...)})
	e.check(err)
	return graph
}

// Request asks for a plan of the things against the records as they are now.
func (e *Estate) Request(things ...Thing) planner.Request {
	return planner.Request{
		World:   eval.NewWorld(e.Parts()),
		Checker: allowAll{},
		Input:   lang.Input{Source: Source(things...)},
		State:   e.Snapshot(),
		Estate:  e.Store.Estate(),
		Actor:   Actor,
		Now:     time.Now().UTC(),
	}
}

// Plan plans the things, and stores nothing.
func (e *Estate) Plan(things ...Thing) *plan.Plan {
	e.t.Helper()
	result, err := planner.Plan(e.t.Context(), e.Request(things...))
	e.check(err)
	return result.Plan
}

// Establish makes new resources, in the order given, and records them as an apply would. It logs no call.
func (e *Estate) Establish(things ...Thing) {
	e.t.Helper()
	run := eval.New(eval.NewWorld(e.Parts()), e.Graph(things...), e.Record, &eval.Warnings{})
	defer run.Close()
	for _, thing := range things {
		record := e.create(run, run.Node(thing.Addr))
		e.check(e.Store.Update(e.t.Context(), func(tx *state.Tx) error {
			_, err := tx.Refresh(record, 0, true)
			return err
		}))
	}
}

func (e *Estate) create(run *eval.Run, node *lang.Node) *state.Record {
	config, err := run.Config(e.t.Context(), node.Addr, eval.Stored)
	e.check(err)
	setup, err := run.Setup(e.t.Context(), Instance)
	e.check(err)
	made := e.Provider.Add(text(config.Value, "name"), text(config.Value, "value"))
	stored, err := eval.Store(&schema.Type{Block: block}, eval.Object{Value: made})
	e.check(err)
	hash := run.HashResource(node, block, config.Value)
	return &state.Record{
		Addr:                node.Addr,
		Mode:                report.Managed,
		Type:                Type,
		Provider:            ProviderSource,
		ProviderVersion:     run.Version(ProviderSource),
		Instance:            Instance,
		ProviderHash:        setup.Hash,
		Object:              stored,
		ConfigHash:          hash.Whole,
		AttributeHashes:     hash.Attributes,
		Deps:                run.Upstream(node.Addr),
		CreateBeforeDestroy: node.Lifecycle.CreateBeforeDestroy,
		PreventDestroy:      eval.Protected(node, nil),
		Refresh:             node.Lifecycle.Refresh,
		ReadAt:              time.Now().UTC(),
		Actor:               Actor,
	}
}

// allowAll is a planner.Checker that refuses nothing.
type allowAll struct{}

func (allowAll) CheckPass(context.Context, *lang.Graph, func(addr.Addr) bool) error { return nil }

func (allowAll) CheckFinal(context.Context, *lang.Graph, func(addr.Addr) bool) (plan.Proposal, error) {
	return plan.Proposal{}, nil
}
