package systemtest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

const canary = "CanaryInTheState"

// vault is a site whose state has held the canary for some time, so that old pages hold it too.
type vault struct {
	*site
	// server is nil on bbolt.
	server *enginetest.Server
	key    enginetest.AgeKey
}

func onEachVault(t *testing.T, test func(v *vault)) {
	start := func(t *testing.T, state string, server *enginetest.Server) {
		v := &vault{site: newSite(t, state), server: server, key: enginetest.NewAgeKey(t)}
		v.options.Identity = v.key.File
		v.open()
		for round := range 2 {
			v.write(fmt.Sprintf(`thing: #Thing & {name: "thing", value: "%s-%d"}`, canary, round))
			v.converge(operator)
		}
		test(v)
	}
	t.Run("bbolt", func(t *testing.T) { start(t, "", nil) })
	t.Run("postgres", func(t *testing.T) {
		server := enginetest.Postgres(t)
		start(t, server.URL, server)
	})
}

// bytes returns all that the state's files hold.
func (v *vault) bytes() string {
	if v.server != nil {
		return v.server.TableFiles(v.t)
	}
	var all strings.Builder
	entries, err := os.ReadDir(v.path(".plangate"))
	check(v.t, err)
	for _, entry := range entries {
		all.WriteString(entry.Name() + v.readFile(filepath.Join(".plangate", entry.Name())))
	}
	return all.String()
}

func (v *vault) wantInTheClear(wanted bool) {
	v.t.Helper()
	want(v.t, "the canary is in the state's files", strings.Contains(v.bytes(), canary), fmt.Sprint(wanted))
}

// runAs runs a command with that file as its identity.
func (s *site) runAs(identity string, args ...string) *command {
	s.t.Helper()
	other := *s
	other.options.Identity = identity
	return other.run(args...)
}

func TestAStateIsEncryptedGivenNewKeysAndDecryptedWhileItIsOpen(t *testing.T) {
	onEachVault(t, func(v *vault) {
		t := v.t
		v.write(`thing: #Thing & {name: "thing", value: "` + canary + `-planned"}`)
		waiting := v.plan(operator, engine.PlanRequest{})
		v.wantInTheClear(true)
		v.runAs("", "state", "encrypt", "--recipient", v.key.Public).
			succeeds("Encrypted the state", "Warning: the next command needs one of the private keys")
		v.wantInTheClear(false)
		check(t, errorOf(v.Apply(t.Context(), operator, engine.ApplyRequest{PlanID: waiting.PlanID})))
		v.wantInTheClear(false)
		v.run("doctor").succeeds("encrypted for " + v.key.Public)

		next := enginetest.NewAgeKey(t)
		v.writeFile("team.txt", "# the new key\n"+next.Public+"\n")
		v.run("state", "encrypt", "--recipient", "team.txt", "--force").succeeds("Warning: the next command needs")
		v.run("state", "list").exits(1, "is encrypted, and no key in", next.Public)
		wantFault(t, errorOf(v.Locks(t.Context(), operator)), engine.StateError, "no key in")
		check(t, os.Rename(next.File, v.key.File)) // The open engine needs no restart.
		want(t, "the value", attribute(v.records()["thing"], "value"), canary+"-planned")

		v.run("state", "decrypt").succeeds("is in the clear")
		v.wantInTheClear(true)
		v.runAs("", "plan").succeeds("No changes.")
		want(t, "changes", v.converge(operator).Changes, "[]")
		v.runAs("", "transcript", "verify").succeeds("intact")
	})
}

func TestEncryptionThatWouldLockItsCallerOutIsRefused(t *testing.T) {
	s := newSite(t, "")
	own := enginetest.NewAgeKey(t)
	other := enginetest.NewAgeKey(t)
	s.options.Identity = own.File
	s.run("reserve", "thing").succeeds()
	wantRefusal := func() {
		t.Helper()
		before := s.readFile(".plangate/state.db")
		s.run("state", "encrypt", "--recipient", other.Public).exits(1, "would lock you out", own.File, "--force")
		want(t, "the state is as it was", s.readFile(".plangate/state.db") == before, "true")
	}
	wantRefusal()
	s.run("state", "encrypt", "--recipient", other.Public, "--recipient", own.Public).succeeds("2 recipients")
	wantRefusal()

	// With both keys in the file, the old one can be dropped without force.
	var both []byte
	for _, file := range []string{own.File, other.File} {
		key, err := os.ReadFile(file)
		check(t, err)
		both = append(both, key...)
	}
	s.writeFile("both.key", string(both))
	s.runAs(s.path("both.key"), "state", "encrypt", "--recipient", other.Public).succeeds("1 recipient")
	s.run("state", "locks").exits(1, "no key in")
	s.runAs(other.File, "state", "locks").succeeds("thing")
}

func TestAMissingOrWrongKeyWritesNothing(t *testing.T) {
	onEachVault(t, func(v *vault) {
		v.run("state", "encrypt", "--recipient", v.key.Public).succeeds()
		v.write(`thing: #Thing & {name: "thing", value: "next"}`)
		v.run("plan", "--out", "next.plan").succeeds()
		v.run("state", "backup", "estate.backup").succeeds()
		head, err := v.VerifyTranscript(v.t.Context(), operator, "")
		check(v.t, err)
		before := v.bytes()
		stranger := enginetest.NewAgeKey(v.t)
		problems := map[string]string{"": "PLANGATE_IDENTITY is not set", stranger.File: "no key in"}
		for identity, problem := range problems {
			for _, line := range []string{
				"init", "apply --auto-approve", "apply next.plan", "show next.plan", "state backup other.backup",
				"state restore estate.backup --force", "state decrypt", "state encrypt --recipient " + stranger.Public,
			} {
				v.runAs(identity, strings.Fields(line)...).exits(1, "is encrypted", problem)
			}
		}
		after, err := v.VerifyTranscript(v.t.Context(), operator, "")
		// PostgreSQL's files change by themselves.
		if err != nil || after != head || (v.server == nil && v.bytes() != before) {
			v.t.Errorf("the state has changed: %v, %v", after, err)
		}

		v.run("apply", "next.plan").succeeds("1 changed")
		v.options.State = filepath.Join(v.t.TempDir(), "absent")
		v.run("show", "next.plan").succeeds("next") // A plan file needs the key, but no state.
	})
}

// isRewriteFailpoint reports whether a failpoint is passed by state encrypt rather than by an apply.
func isRewriteFailpoint(name string) bool { return strings.HasPrefix(name, "rewrite-") }

func TestAKilledEncryptionLosesNothingAndCanBeFinished(t *testing.T) {
	const killed = -1
	names := slices.DeleteFunc(failpoints(t), func(name string) bool { return !isRewriteFailpoint(name) })
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	onEachVault(t, func(v *vault) {
		encrypt := []string{"state", "encrypt", "--recipient", v.key.Public}
		wantWhole := func() {
			v.t.Helper()
			v.run("state", "show", "thing").succeeds(canary + "-1")
			check(v.t, errorOf(v.VerifyTranscript(v.t.Context(), operator, "")))
		}
		for _, name := range names {
			v.t.Log(name)
			v.start(name, encrypt...).wait().exits(killed)
			wantWhole()
			if name != "rewrite-before-commit" {
				v.run("doctor").succeeds("was not finished")
			}
			v.run(encrypt...).succeeds()
			v.wantInTheClear(false)
			v.start(name, "state", "decrypt").wait() // It passes only some of the failpoints.
			wantWhole()
			check(v.t, errorOf(v.Decrypt(v.t.Context(), operator)))
		}
	})
}

func TestTheDraftOfAKilledDecryptionGoesWithTheNextWrite(t *testing.T) {
	s := newSite(t, "")
	v := &vault{site: s, key: enginetest.NewAgeKey(t)}
	s.options.Identity = v.key.File
	s.run("reserve", canary).succeeds()
	s.run("state", "encrypt", "--recipient", v.key.Public).succeeds()
	s.start("rewrite-before-commit", "state", "decrypt").wait()
	v.wantInTheClear(true)
	s.run("reserve", "other").succeeds()
	v.wantInTheClear(false)
}

func TestAnAgentCanNeitherReadTheKeyNorChangeTheEncryption(t *testing.T) {
	s := newSite(t, "", "local").admitAgents("")
	key := enginetest.NewAgeKey(t)
	s.options.Identity = s.path("server.key")
	check(t, os.Rename(key.File, s.options.Identity))
	s.open()
	agent := engine.Caller{Actor: "agent"}
	request := engine.EncryptRequest{Recipients: []string{key.Public}}
	wantFault(t, errorOf(s.Encrypt(t.Context(), agent, request)), engine.Forbidden, "direct access")
	check(t, errorOf(s.Encrypt(t.Context(), operator, request)))
	wantFault(t, errorOf(s.Decrypt(t.Context(), agent)), engine.Forbidden, "direct access")
	s.write(`key: $local.#Data.local_file & {filename: "server.key"}`)
	wantFault(t, errorOf(s.Plan(t.Context(), agent, engine.PlanRequest{})), engine.Forbidden, "key")
}

func TestTheOutputsOfAnEncryptedStateCanBeReadWithItsKey(t *testing.T) {
	const importPravo = "package main\nimport \"pravo.dev/pravo\"\n"
	key := enginetest.NewAgeKey(t)
	network := newSite(t, "")
	network.writeFile("outputs.cue", importPravo+`zone: pravo.#Output & {value: "north"}`)
	network.converge(operator)
	network.run("state", "encrypt", "--recipient", key.Public).succeeds()

	s := newSite(t, "")
	s.writeFile("network.cue", importPravo+fmt.Sprintf("net: pravo.#RemoteOutputs & {state: path: %q}", network.Root()))
	s.write(`net: _, thing: #Thing & {name: net.outputs.zone}`)
	s.run("plan").exits(1, "is encrypted")
	s.runAs(key.File, "plan").succeeds("north")
}
