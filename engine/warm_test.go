package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/sys/ctime"
	"github.com/plangate/plangate/engine/internal/testkit/estatetest"
)

// editKind is one thing that can happen between two plans of a warm engine.
type editKind struct {
	name string
	// prepare, if set, comes first. What it does to the plan is not credited to the edit.
	prepare, edit func(*session)
	// mistake is a part of the error that the next plan must give, if it must give one.
	mistake string
}

var editKinds = []editKind{
	{"edit nodes", (*session).applyHere, inTree((*estatetest.Tree).EditNodes), ""},
	{"add a file", nil, inTree((*estatetest.Tree).AddFile), ""},
	{"remove a file", nil, inTree((*estatetest.Tree).RemoveFile), ""},
	{"reorder files", nil, inTree((*estatetest.Tree).ReorderFiles), ""},
	{"reorder declarations", nil, inTree((*estatetest.Tree).ReorderDeclarations), ""},
	{"edit an imported package", nil, inTree((*estatetest.Tree).EditImport), ""},
	{"edit a package imported indirectly", nil, inTree((*estatetest.Tree).EditIndirectImport), ""},
	{"change a @tag", nil, inTree((*estatetest.Tree).ChangeValueTag), ""},
	{"toggle an @if", nil, inTree((*estatetest.Tree).ToggleFileTag), ""},
	{"edit, keeping size and modification time", (*session).letFilesSettle, (*session).editUnseen, ""},
	{"another process applies", inTree((*estatetest.Tree).AddFile), (*session).applyElsewhere, ""},
	{"another process applies other tags", (*session).applyHere, (*session).applyOtherTagsElsewhere, ""},
	{"another process's apply breaks an assertion", inTree((*estatetest.Tree).RaiseGauge), (*session).applyElsewhere, "_low"},
	{"an edit breaks an assertion", (*session).applyHere, inTree((*estatetest.Tree).TightenAssertion), "_low"},
	{"break the syntax", nil, inTree((*estatetest.Tree).BreakSyntax), ".cue:"},
}

func TestAWarmPlanEqualsAColdOneAfterAnyEdits(t *testing.T) {
	checkWarmPlans(t, scale{estates: 2, nodes: 6, steps: len(editKinds)})
}

func checkWarmPlans(t *testing.T, size scale) {
	var mu sync.Mutex
	ran, effective := 0, map[string]int{}
	t.Cleanup(func() {
		if t.Failed() || ran < size.estates {
			return // Seeds were cut short, skipped or left out by -run.
		}
		for _, kind := range editKinds {
			if effective[kind.name] == 0 {
				t.Errorf("%q never occurred, or never changed a plan", kind.name)
			}
		}
		t.Logf("plans changed, by kind of edit: %v", effective)
	})
	for seed := range uint64(size.estates) {
		t.Run(fmt.Sprint("seed=", seed+1), func(t *testing.T) {
			t.Parallel()
			names := newSession(t, seed+1, size.nodes).run(size.steps)
			mu.Lock()
			defer mu.Unlock()
			ran++
			for _, name := range names {
				effective[name]++
			}
		})
	}
}

// session is one engine that stays open while a generated tree changes under it.
type session struct {
	*estate
	tree   *estatetest.Tree
	random *rand.Rand
	// written holds the tree's files as they are on disk.
	written map[string]string
	// trail is what has happened, for the report of a failure.
	trail []string
}

func newSession(t *testing.T, seed uint64, nodes int) *session {
	s := &session{estate: newCheckout(t, "").withRealProviders(), tree: estatetest.NewTree(seed, nodes), random: rand.New(rand.NewPCG(seed, 1))}
	s.writeTree()
	s.init(engine.InitRequest{})
	s.applyHere()
	return s
}

// run makes edits, every kind once before any kind again, and returns the names of those that changed the plan.
func (s *session) run(steps int) (effective []string) {
	var order []int
	for len(order) < steps {
		order = append(order, s.random.Perm(len(editKinds))...)
	}
	for _, i := range order[:steps] {
		kind := editKinds[i]
		if kind.prepare != nil {
			kind.prepare(s)
		}
		before, source := s.planWith(s.Engine), s.tree.String()
		s.must(before.err())
		s.trail = append(s.trail, kind.name)
		kind.edit(s)
		after := s.compare(source)
		if kind.mistake == "" {
			s.must(after.err())
		} else {
			expectError(s.t, after.err(), engine.InvalidSpec, kind.mistake)
		}
		if after.Error != nil || !slices.Equal(effects(before.Plan), effects(after.Plan)) {
			effective = append(effective, kind.name)
		}

		source = s.tree.String()
		switch {
		case after.Error != nil:
			// The engine has to catch up with an edit that was made while it could not plan.
			s.trail = append(s.trail, "edit an imported package, plan, and mend")
			s.tree.EditImport()
			s.writeTree()
			s.planWith(s.Engine)
			s.tree.Mend()
			s.writeTree()
			s.compare(source)
		case s.random.IntN(3) == 0:
			s.applyHere()
		}
	}
	return effective
}

// answer is a plan, or the error in its place.
type answer struct {
	Plan  *engine.Document
	Error *engine.Error
}

func (o answer) err() error {
	if o.Error == nil {
		return nil
	}
	return o.Error
}

func (s *session) planWith(e *engine.Engine) answer {
	doc, err := e.Plan(s.t.Context(), operator, s.request())
	if err != nil {
		return answer{Error: new(expectError(s.t, err, engine.InvalidSpec))}
	}
	return answer{Plan: doc}
}

func (s *session) request() engine.PlanRequest {
	return engine.PlanRequest{Inputs: engine.Inputs{Tags: s.tree.Tags()}}
}

// ownToEachPlan is all that may tell two plans of the same thing apart.
var ownToEachPlan = cmp.Options{
	cmpopts.IgnoreFields(engine.Document{}, "PlanID", "Digest", "CreatedAt", "ExpiresAt", "Next"), // Next quotes the ID.
	cmpopts.IgnoreFields(engine.Stats{}, "FunctionsCalled"),                                       // The first plan stores the results for the second.
}

// compare returns the warm answer, which must be that of a new engine. source is the tree before the edit.
func (s *session) compare(source string) answer {
	warm := s.planWith(s.Engine)
	fresh := s.open()
	cold := s.planWith(fresh)
	s.must(fresh.Close(s.t.Context()))
	if diff := cmp.Diff(warm, cold, ownToEachPlan); diff != "" {
		s.t.Fatalf("a cold engine plans otherwise (-warm +cold):\n%s\nafter %q:\n%s",
			diff, s.trail, udiff.Unified("before", "after", source, s.tree.String()))
	}
	return warm
}

func inTree(edit func(*estatetest.Tree)) func(*session) {
	return func(s *session) {
		edit(s.tree)
		s.writeTree()
	}
}

// writeTree touches only the files that changed, so that the engine's memory of the others is put to use.
func (s *session) writeTree() {
	files := s.tree.Files()
	for name := range s.written {
		if _, kept := files[name]; !kept {
			s.must(os.Remove(filepath.Join(s.dir, name)))
		}
	}
	for name, text := range files {
		if path := filepath.Join(s.dir, name); text != s.written[name] {
			s.must(os.MkdirAll(filepath.Dir(path), 0o700))
			s.must(os.WriteFile(path, []byte(text), 0o600))
		}
	}
	s.written = files
}

func (s *session) stat(name string) os.FileInfo {
	info, err := os.Stat(filepath.Join(s.dir, name))
	s.must(err)
	return info
}

// letFilesSettle waits until the engine will trust what it reads. A younger file is read again anyway.
func (s *session) letFilesSettle() {
	for name := range s.written {
		for !ctime.Settled(s.stat(name), time.Now()) {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

// editUnseen rewrites a file in place, and puts its modification time back.
func (s *session) editUnseen() {
	s.tree.EditKeepingSize()
	for name, text := range s.tree.Files() {
		if text == s.written[name] {
			continue
		}
		before := s.stat(name)
		s.writeTree()
		s.must(os.Chtimes(filepath.Join(s.dir, name), time.Time{}, before.ModTime()))
		if after := s.stat(name); !os.SameFile(before, after) || after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime()) {
			s.t.Fatalf("the edit of %s shows: %+v, then %+v", name, before, after)
		}
	}
}

// applyHere applies with the warm engine, and plans again so that it knows all to be in order.
func (s *session) applyHere() {
	s.trail = append(s.trail, "apply")
	if doc := s.plan(s.request()); len(doc.Changes) > 0 {
		s.apply(doc)
		expectChanges(s.t, s.plan(s.request()))
	}
}

func (s *session) applyElsewhere() { s.runApply(s.tree.Tags()) }

// applyOtherTagsElsewhere changes the records of nodes whose source, to the warm engine, is as it was.
func (s *session) applyOtherTagsElsewhere() { s.runApply(map[string]string{"tier": "other"}) }

func (s *session) runApply(tags map[string]string) {
	args := []string{"-C", s.dir, "apply", "--auto-approve", "--actor", "other"}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		args = append(args, "--tag", name+"="+tags[name])
	}
	cmd := exec.CommandContext(s.t.Context(), enginetest.Binary(s.t), args...)
	cmd.Env = []string{"PLANGATE_HOME=" + s.options.Home, "PLANGATE_PLUGIN_DIR=" + s.options.PluginDir, "TMPDIR=" + os.TempDir()}
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("after %q, plangate %q: %v\n%s", s.trail, args, err, output)
	}
}
