package engine_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/testkit/estatetest"
)

// scale says how much a generated test generates. Its seeds run from 1 to estates.
type scale struct{ estates, nodes, steps int }

// history is a generated estate on its way through a sequence of edits.
type history struct {
	*estate
	model *estatetest.Estate
	step  estatetest.Step
	// exercised names what has happened so far that a test may insist on.
	exercised []string
}

// eachHistory calls run once for each estate, and what run returns once for the first plan and after each edit.
func eachHistory(t *testing.T, size scale, run func(*testing.T, *history) func()) {
	for seed := range uint64(size.estates) {
		t.Run(fmt.Sprint("seed=", seed+1), func(t *testing.T) {
			t.Parallel()
			model := estatetest.New(seed+1, size.nodes, enginetest.TestProvider(t))
			h := &history{estate: newCheckout(t, "").withRealProviders(), model: model}
			h.writeModel()
			h.init(engine.InitRequest{})
			check, number, previous := run(t, h), 0, ""
			defer func() {
				if t.Failed() {
					t.Logf("at step %d, %q:\n%s", number, h.step.Edits, udiff.Unified("before", "after", previous, h.model.String()))
				}
			}()
			for check(); number < size.steps && !t.Failed(); check() {
				number, previous = number+1, h.model.String()
				h.step = h.model.Edit()
				h.writeModel()
				loseFiles(t, h.dir, h.step)
			}
		})
	}
}

func (h *history) writeModel() {
	for name, text := range h.model.CUE() {
		h.write(name, text)
	}
}

// planCold plans with an engine that remembers nothing.
func (h *history) planCold(request engine.PlanRequest) *engine.Document {
	cold, err := engine.Open(h.options)
	h.must(err)
	doc, err := cold.Plan(h.t.Context(), operator, request)
	h.must(errors.Join(err, cold.Close(h.t.Context())))
	return doc
}

func loseFiles(t *testing.T, dir string, step estatetest.Step) {
	for _, name := range step.Lost {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
	}
}

// request asks for the step's plan. Only a read finds a lost file.
func (h *history) request() engine.PlanRequest {
	var request engine.PlanRequest
	for _, target := range h.step.Replace {
		request.Replace = append(request.Replace, target.CUE)
	}
	if len(h.step.Lost) > 0 {
		request.Refresh = "all"
	}
	return request
}

func TestGeneratedPlansKeepTheirPromises(t *testing.T) {
	eachHistory(t, scale{estates: 3, nodes: 6, steps: 6}, checkPromises)
}

func checkPromises(t *testing.T, h *history) func() {
	return func() {
		request := h.request()
		skipping := h.plan(request)
		if h.step.Partial && len(skipping.Changes) > 1 {
			part := request
			part.Only, part.Replace = []string{skipping.Changes[len(skipping.Changes)/2].Addr}, nil
			h.applyAndCheck(t, h.plan(part))
			h.expectNothingHidden()
			skipping = h.plan(request)
		}
		if diff := cmp.Diff(effects(skipping), effects(h.planCold(request))); diff != "" {
			t.Fatalf("a cold engine plans otherwise (-warm +cold):\n%s", diff)
		}
		request.Full = true
		if diff := cmp.Diff(effects(skipping), effects(h.plan(request))); diff != "" {
			t.Fatalf("a full plan differs (-skipping +full):\n%s", diff)
		}

		h.applyAndCheck(t, skipping)
		for next := h.whatIsLeft(t); next != nil; next = h.whatIsLeft(t) {
			h.applyAndCheck(t, next)
		}
		h.checkRecordsFollowSource(t, h.recordsByAddress(t))
	}
}

// whatIsLeft returns the plan that follows an apply, or nil if that is empty.
// Only a parent that took its children with it may leave anything to do.
func (h *history) whatIsLeft(t *testing.T) *engine.Document {
	next := h.expectNothingHidden()
	if len(next.Changes) == 0 {
		return nil
	}
	records := h.recordsByAddress(t)
	if !slices.ContainsFunc(next.Changes, func(c engine.Change) bool { return records[c.Addr].Drift == "gone" }) {
		t.Fatalf("the next plan is not empty: %s", effects(next))
	}
	h.exercised = append(h.exercised, "vanished")
	return next
}

func (h *history) applyAndCheck(t *testing.T, doc *engine.Document) {
	before := h.recordsByAddress(t)
	if len(doc.Changes) > 0 {
		// An update may turn out to change nothing once its unknown values are known.
		result, want := h.apply(doc), doc.Summary
		if result.Added != want.Add || result.Changed > want.Change || result.Destroyed != want.Destroy || result.Remaining != 0 {
			t.Errorf("the plan said %+v, and the apply did %+v", want, result)
		}
	}
	checkRecordsFollowPlan(t, doc, before, h.recordsByAddress(t))
}

// effects is what a plan will do, without the reasons, which tell how the planner got there.
func effects(doc *engine.Document) []string {
	var lines []string
	for _, c := range doc.Changes {
		line, _ := json.Marshal([]any{c.Addr, c.Action, c.From, c.RequiresReplace, c.CreateBeforeDestroy, c.Before, c.After})
		lines = append(lines, string(line))
	}
	return lines
}

func (h *history) recordsByAddress(t *testing.T) map[string]engine.Record {
	records, err := h.Records(t.Context(), operator, engine.RecordsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	byAddress := map[string]engine.Record{}
	for _, record := range records {
		byAddress[record.Addr] = record
	}
	return byAddress
}

// checkRecordsFollowPlan checks that every known value was kept, and that nothing outside the plan changed.
func checkRecordsFollowPlan(t *testing.T, doc *engine.Document, before, after map[string]engine.Record) {
	expected := maps.Clone(before)
	for _, change := range doc.Changes {
		delete(expected, change.From)
		record, recorded := after[change.Addr]
		if expected[change.Addr] = record; change.Action == engine.ActionDelete {
			delete(expected, change.Addr)
		} else if !recorded {
			t.Errorf("%s has no record after its %s", change.Addr, change.Action)
		}
		for name, planned := range change.After {
			if !keeps(decodeJSON(planned), decodeJSON(record.Attributes[name])) {
				t.Errorf("%s.%s was planned as %s, and is %s", change.Addr, name, planned, record.Attributes[name])
			}
		}
	}
	for _, address := range slices.Concat(slices.Collect(maps.Keys(expected)), slices.Collect(maps.Keys(after))) {
		want, got := expected[address], after[address]
		if (want.Mode == engine.ModeManaged || got.Mode == engine.ModeManaged) && !cmp.Equal(want.Attributes, got.Attributes) {
			t.Errorf("%s is not as the plan left it:\n%s", address, cmp.Diff(want.Attributes, got.Attributes))
		}
	}
}

func decodeJSON(text json.RawMessage) (value any) {
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // An absent attribute is null.
	return value
}

func keeps(planned, actual any) bool {
	switch want := planned.(type) {
	case map[string]any:
		got, _ := actual.(map[string]any)
		return want["$unknown"] == true || maps.EqualFunc(want, got, keeps)
	case []any:
		// The members of a set change places once they are known.
		got, _ := actual.([]any)
		isLost := func(member any) bool {
			return !slices.ContainsFunc(got, func(other any) bool { return keeps(member, other) })
		}
		return len(want) == len(got) && !slices.ContainsFunc(want, isLost)
	default:
		return cmp.Equal(planned, actual)
	}
}

// checkRecordsFollowSource compares the records and the files on disk with the generator's own reading of the estate.
func (h *history) checkRecordsFollowSource(t *testing.T, records map[string]engine.Record) {
	recorded := func(address string, path ...string) string {
		value := decodeJSON(records[address].Attributes[path[0]])
		if blocks, ok := value.([]any); ok {
			value = blocks[0]
		}
		if object, ok := value.(map[string]any); ok {
			value = object[path[len(path)-1]]
		}
		return fmt.Sprint(value)
	}
	resources := h.model.Resources(func(address, attribute string) string { return recorded(address, attribute) })
	wantFiles := map[string]string{}
	for address, want := range resources {
		if want.Input != nil && recorded(address, want.Input...) != want.Text {
			t.Errorf("%s holds %q, and the source says %q", address, recorded(address, want.Input...), want.Text)
		}
		if want.File != "" {
			wantFiles[want.File] = recorded(address, "content")
		}
	}
	for address, record := range records {
		if _, declared := resources[address]; record.Mode == engine.ModeManaged && !declared {
			t.Errorf("%s is not declared, yet has a record", address)
		}
	}
	if diff := cmp.Diff(wantFiles, managedFiles(t, h.dir)); diff != "" {
		t.Errorf("the files differ (-recorded +on disk):\n%s", diff)
	}
}

func managedFiles(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	names, globErr := fs.Glob(os.DirFS(dir), "out/*")
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err := errors.Join(globErr, err); err != nil {
			t.Fatal(err)
		}
		files[name] = string(content)
	}
	return files
}
