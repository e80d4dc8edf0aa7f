package gate_test

import (
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/gate"
	"github.com/plangate/plangate/engine/internal/gate/judge"
	"github.com/plangate/plangate/engine/internal/gate/plans"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/provider/install"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/sys/worker"
	"github.com/plangate/plangate/engine/internal/testkit/fake"
	"github.com/plangate/plangate/engine/internal/work/apply"
	"github.com/plangate/plangate/transcripts"
)

func TestMain(m *testing.M) {
	judge.Serve()
	os.Exit(m.Run())
}

var (
	agent    = gate.Caller{Actor: "agent"}
	operator = gate.Caller{Actor: "olga", Capabilities: gate.CapabilitiesOf(true)}
	approver = gate.Caller{Actor: "alice", Capabilities: gate.CapabilitiesOf(true)}
)

// site is a fake estate and its root, which any number of gates may guard.
type site struct {
	*fake.Estate
	t     *testing.T
	dir   string
	judge *judge.Judge
	// things is what the root declares now.
	things []fake.Thing
}

func newSite(t *testing.T) *site {
	s := &site{Estate: fake.NewEstate(t), t: t, dir: t.TempDir()}
	s.judge = judge.New(worker.Limits{}, 1, install.NewWatcher(install.Module{Dir: s.dir}, s.dir))
	t.Cleanup(func() { s.check(s.judge.Close()) })

	s.Establish(fake.Thing{Addr: "web", Value: "old"}, fake.Thing{Addr: "db"})
	s.things = []fake.Thing{{Addr: "web", Value: "new"}, {Addr: "db"}}
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// root is the site as a gate.Root. Its specification takes no proposals.
type root struct {
	gate.Root
	site *site
}

func (r root) Dir() string                          { return r.site.dir }
func (r root) Read() (*snapshot.Snapshot, error)    { return fake.Source(r.site.things...), nil }
func (root) CheckNotEmpty(*snapshot.Snapshot) error { return nil }
func (root) Extend(src *snapshot.Snapshot, _ []snapshot.Edit, _ []snapshot.Lookup) (*snapshot.Snapshot, error) {
	return src, nil
}

func (root) ChangedSince([]snapshot.Edit) []string { return nil }
func (root) Located(err error) error               { return err }
func (r root) Catalog() (*install.Catalog, error)  { return r.site.Catalog, nil }

// server is one process's gate.
type server struct {
	*site
	gate   *gate.Gate
	runner *apply.Runner
}

// start returns a server with a policy file of each text.
func (s *site) start(policies ...string) *server {
	files := judge.Files{Dir: s.t.TempDir()}
	for _, text := range policies {
		name := fmt.Sprintf("policy-%x.cue", crc32.ChecksumIEEE([]byte(text)))
		s.check(os.WriteFile(filepath.Join(files.Dir, name), []byte(text), 0o600))
		files.Names = append(files.Names, name)
	}
	logger := slog.New(slog.DiscardHandler)
	runner := apply.NewRunner(s.Parts(), logger, nil)
	return &server{site: s, runner: runner, gate: &gate.Gate{
		Root: root{site: s}, Evaluator: fake.Evaluator{}, Catalogs: root{site: s},
		Judge: s.judge, Files: files, Plans: plans.NewRegistry(s.judge, files), Runner: runner, Logger: logger,
	}}
}

func (s *server) newCall(caller gate.Caller) *state.Call {
	return &state.Call{Store: s.Store, Entry: transcripts.Entry{Actor: caller.Actor, Act: "test", Outcome: "ok"}}
}

// plan stores a plan of the root as it is now, and returns its id.
func (s *server) plan(caller gate.Caller) string {
	s.t.Helper()
	made := s.Plan(s.things...)
	made.Actor = caller.Actor
	terms, err := s.gate.Terms(s.t.Context(), s.Store, caller)
	s.check(err)
	saved, err := s.gate.Plans.Save(s.t.Context(), s.newCall(caller), plans.Draft{
		Plan: made, Source: fake.Source(s.things...), Policies: terms.Policies, Trusted: caller.Trusted, Lifetime: time.Hour,
	})
	s.check(err)
	return saved.Document.PlanID
}

func (s *server) ruling(id string) plans.Ruling {
	s.t.Helper()
	doc, err := s.gate.Review(s.t.Context(), s.Store, approver, id)
	s.check(err)
	return plans.Ruling{
		PlanID: id, Digest: doc.Digest, Policies: judge.Digests(doc.Verdict), ExpiresAt: time.Now().Add(time.Hour),
	}
}

func (s *server) tryApprove(id string) error {
	_, err := s.gate.Plans.Approve(s.t.Context(), s.newCall(approver), approver.Viewer(), s.ruling(id))
	return err
}

func (s *server) approve(id string) {
	s.t.Helper()
	s.check(s.tryApprove(id))
}

// apply admits and runs a plan, and returns the name of the refusal or "".
func (s *server) apply(caller gate.Caller, id string) fault.Name {
	s.t.Helper()
	ticket, err := s.gate.Admit(s.t.Context(), s.newCall(caller), gate.Request{Caller: caller, PlanID: id})
	if err != nil {
		return fault.From(err, fault.Internal).Name
	}
	_, err = s.runner.Run(s.t.Context(), ticket, nil, nil)
	s.check(err)
	return ""
}

func (s *server) wantStatus(caller gate.Caller, id string, want report.Status) {
	s.t.Helper()
	doc, err := s.gate.Plans.Show(s.t.Context(), s.Store, caller.Viewer(), id, secrets.Projection{})
	s.check(err)
	if doc.Status != want {
		s.t.Errorf("%s sees the status %s, want %s", caller.Actor, doc.Status, want)
	}
}

// waiting lists the plans that an approver is asked to look at.
func (s *server) waiting() []string {
	s.t.Helper()
	selection := plans.Selection{Status: report.NeedsApproval}
	listings, err := s.gate.Plans.List(s.t.Context(), s.Store, approver.Viewer(), selection)
	s.check(err)
	var ids []string
	for _, listing := range listings {
		ids = append(ids, listing.PlanID)
	}
	return ids
}

func (s *site) head(id string) (head *state.PlanHead) {
	s.t.Helper()
	s.check(s.Store.View(s.t.Context(), func(tx *state.Tx) (err error) {
		head, err = tx.PlanHead(id)
		return err
	}))
	return head
}

func (s *site) update(change func(*state.Tx) error) {
	s.t.Helper()
	s.check(s.Store.Update(s.t.Context(), change))
}

func (s *site) storePolicy(text string) {
	s.update(func(tx *state.Tx) error { return tx.SetPolicy(&state.Policy{Name: "stored.cue", Text: []byte(text)}) })
}
