package systemtest

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// What the first release stored in testdata/released. The README there says how.
const (
	releasedSignedPlan     = "plan-7e9b2b39"
	releasedTranscriptHead = "8:da38485d2dd2f33290c14dfaebaedd940900570e6c24dd44f6e0ce31349980d7"
	releasedLogin          = "admin:fa9bc9a2f5b4403e5fc7d4f077165fc6"
	releasedPassword       = "Qn59dMk4yXpE"
)

// releasedSite copies a released root. It has no state, and no provider to install.
func releasedSite(t *testing.T, name string) *site {
	t.Helper()
	s := &site{t: t, options: engine.Options{Root: t.TempDir(), Home: t.TempDir(), PluginDir: t.TempDir()}}
	check(t, os.CopyFS(s.options.Root, os.DirFS(filepath.Join("testdata", "released", name))))
	return s
}

// releasedEstate is the estate as the release left it, state included.
func releasedEstate(t *testing.T) *site {
	t.Helper()
	packed, err := os.Open("testdata/released/state.db.gz")
	check(t, err)
	defer packed.Close()
	reader, err := gzip.NewReader(packed)
	check(t, err)
	database, err := io.ReadAll(reader)
	check(t, err)

	s := releasedSite(t, "estate")
	check(t, os.Mkdir(s.path(".plangate"), 0o700))
	s.writeFile(".plangate/state.db", string(database))
	return s
}

// onTheReleasedEstate runs test on the released state, and on the released backup restored into each backend.
func onTheReleasedEstate(t *testing.T, test func(s *site)) {
	t.Run("state", func(t *testing.T) { test(releasedEstate(t)) })
	t.Run("backup", func(t *testing.T) {
		onEachBackend(t, func(t *testing.T, state string) {
			s := releasedSite(t, "estate")
			s.options.State = state
			s.run("init").succeeds()
			s.run("state", "restore", "estate.backup").succeeds("Restored 7 records")
			test(s)
		})
	})
}

func (s *site) wantFileToMatch(name, pattern string) {
	s.t.Helper()
	if text := s.readFile(name); !regexp.MustCompile(pattern).MatchString(text) {
		s.t.Fatalf("%s holds %q, want %s", name, text, pattern)
	}
}

func (c *command) hides(secret string) {
	c.t.Helper()
	if strings.Contains(c.output(), secret) {
		c.t.Fatalf("%v shows a secret:\n%s", c.Args[1:], c.output())
	}
}

func TestTheReleasedRecordsNeedNoChange(t *testing.T) {
	onTheReleasedEstate(t, func(s *site) {
		s.run("plan", "--detailed-exitcode").succeeds("No changes.")
		s.run("plan", "--detailed-exitcode", "--full", "--refresh=all").succeeds("No changes.")
		s.run("output").succeeds("digests", "login").hides(releasedLogin)
		s.run("output", "--json", "--show-sensitive").succeeds(releasedLogin)
	})
}

func TestTheReleasedSignedPlanApplies(t *testing.T) {
	onTheReleasedEstate(t, func(s *site) {
		s.run("show", releasedSignedPlan).succeeds("try the beta", "alice", "Plan: 2 to add, 2 to change, 2 to destroy")
		s.run("apply", releasedSignedPlan).succeeds("2 added, 2 changed, 2 destroyed")
		s.wantFileToMatch("out/api.conf", `^API 8000 beta [0-9a-f]{8}\n$`)
		s.wantFileToMatch("out/web-1.conf", `^WEB-1 9000 beta [0-9a-f]{8}\n$`)
		s.run("plan", "-t", "channel=beta", "--detailed-exitcode").succeeds("No changes.")
	})
}

// This shows that it is the signature which lets that plan through the released policy.
func TestTheReleasedSignatureLapsesWithItsKey(t *testing.T) {
	s := releasedEstate(t)
	s.run("approvers", "remove", "alice").succeeds()
	refusal := s.run("apply", releasedSignedPlan, "--json").exits(5).failure()
	want(t, "the refusal", refusal.Name, "approval_required")
}

func TestTheReleasedPlanFileApplies(t *testing.T) {
	onTheReleasedEstate(t, func(s *site) {
		s.run("show", "banner.plan").succeeds("Plan: 1 to add, 1 to change, 1 to destroy")
		s.run("apply", "banner.plan").succeeds("1 added, 1 changed, 1 destroyed")
		s.wantFileToMatch("out/motd", `^welcome [0-9a-f]{16}\n$`)
		s.run("plan", "-t", "banner=welcome", "--detailed-exitcode").succeeds("No changes.")
	})
}

func TestTheReleasedTranscriptVerifiesAndGrows(t *testing.T) {
	s := releasedEstate(t)
	s.run("transcript", "verify", "--head", releasedTranscriptHead).succeeds("intact up to entry 9.")
	s.run("transcript", "show", releasedSignedPlan).succeeds("author", "alice")
	s.run("apply", "banner.plan").succeeds()
	s.run("transcript", "verify", "--head", releasedTranscriptHead).succeeds("intact up to entry 11.")
}

// releasedPipeline is a root with a pinned provider, of which there is only a recording.
func releasedPipeline(t *testing.T) *site {
	t.Helper()
	t.Setenv("PLANGATE_REPLAY", "recordings")
	s := releasedSite(t, "pipeline")
	s.run("init").succeeds("hashicorp/random v3.9.0")
	return s
}

func TestTheReleasedRecordingReplays(t *testing.T) {
	s := releasedPipeline(t)
	s.run("apply", "--auto-approve").succeeds("4 added", "unified-lion").hides(releasedPassword)
	s.run("output", "--json", "--show-sensitive").succeeds(releasedPassword)
}

func TestTheReleasedSecretsStaySecret(t *testing.T) {
	s := releasedPipeline(t)
	s.run("state", "restore", "pipeline.backup").succeeds("Restored 4 records")
	s.run("plan", "--detailed-exitcode", "--full", "--refresh=all").succeeds("No changes.")
	// The provider does not mark keepers as secret: only the record knows that they read a password.
	s.run("state", "show", "accounts.red.name").succeeds("unified-lion").hides(releasedPassword)
	s.run("state", "show", "accounts.red.name", "--show-sensitive").succeeds(releasedPassword)
}

func TestTheReleasedLockFileKeepsItsPin(t *testing.T) {
	released := releasedSite(t, "pipeline").readFile("plangate.lock.json")
	want(t, "the lock file after init", releasedPipeline(t).readFile("plangate.lock.json"), released)
}
