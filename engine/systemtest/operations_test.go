package systemtest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/kv/bolt"
)

func (s *site) reserve(caller engine.Caller, ttl time.Duration, addrs ...string) error {
	return errorOf(s.Reserve(s.t.Context(), caller, engine.ReserveRequest{Addrs: addrs, TTL: ttl, Reason: "a rotation"}))
}

func (s *site) story(request engine.TranscriptRequest) (story []string) {
	s.t.Helper()
	entries, err := s.Transcript(s.t.Context(), operator, request)
	check(s.t, err)
	for _, entry := range entries {
		story = append(story, entry.Act+":"+entry.Outcome)
	}
	return story
}

func TestReservationsAreTheirOwnersAndEveryCallIsTranscribed(t *testing.T) {
	s, ctx, rival := newSite(t, "").admitAgents(""), t.Context(), engine.Caller{Actor: "rival"}
	s.write(`svc: a: #Thing & {name: "a"}`)
	check(t, s.reserve(agent, 0, "svc", `later["a-b"]`))

	wantFault(t, s.reserve(rival, 0, "svc.a"), engine.Reserved, "svc is reserved by agent until")
	wantFault(t, errorOf(s.Plan(ctx, rival, engine.PlanRequest{})), engine.Reserved, "a rotation")
	wantFault(t, s.reserve(rival, 25*time.Hour, "free"), engine.LimitExceeded, "longer than the limit")
	wantFault(t, s.reserve(rival, -time.Second, "free"), engine.InvalidArgument, "must last")
	wantFault(t, s.reserve(rival, 0), engine.InvalidArgument, "empty")
	wantFault(t, errorOf(s.Release(ctx, rival, []string{})), engine.InvalidArgument, "empty")
	want(t, "a rival's release", fmt.Sprint(s.Release(ctx, rival, []string{"svc"})), "[] <nil>")
	wantFault(t, errorOf(s.Unlock(ctx, rival, []string{"svc"}, false)), engine.Forbidden, "direct access")
	want(t, "the rival's story", s.story(engine.TranscriptRequest{Actor: "rival"}), "[reserve:reserved plan:reserved reserve:limit_exceeded "+
		"reserve:invalid_argument reserve:invalid_argument release:invalid_argument release:ok state unlock:forbidden]")

	check(t, errorOf(s.Apply(ctx, agent, s.approvedPlan(engine.PlanRequest{}))))
	freed, err := s.Unlock(ctx, operator, []string{"svc", "later"}, false)
	check(t, err)
	want(t, "what the apply left for the operator to release", []any{len(freed), freed[0].Addr}, `[1 later."a-b"]`)
	s.wantNoLocks()
}

func TestAnApplyThatWasUnlockedWritesNoRecord(t *testing.T) {
	s := newSite(t, "")
	s.write(`slow: #Thing & {name: "slow", faults: ["create:wait"]}`)
	apply := s.startUntil("slow", "apply", "--auto-approve", "--json")
	s.run("state", "unlock", "slow").succeeds("slow")
	check(t, s.world.OpenGate("slow"))

	failure := apply.wait().exits(1, "interrupted").failure()
	want(t, "the record", []any{s.records()["slow"].Uncertain, s.records()["slow"].Attributes}, "[true map[]]")
	s.run("state", "restore", failure.Details.RecoveryFile).succeeds("slow")
	s.run("plan").succeeds("No changes.")
}

func TestOperatorsActsAreRefusedToTools(t *testing.T) {
	s, ctx := newSite(t, ""), t.Context()
	backup, err := s.Backup(ctx, operator)
	check(t, err)
	for _, err := range []error{
		errorOf(s.Backup(ctx, agent)),
		errorOf(s.Restore(ctx, agent, backup, true)),
		errorOf(s.CreateToken(ctx, agent, "me")),
		s.RevokeToken(ctx, agent, "ci"),
		errorOf(s.Tokens(ctx, agent)),
		errorOf(s.Transcript(ctx, agent, engine.TranscriptRequest{})),
		errorOf(s.VerifyTranscript(ctx, agent, "")),
		errorOf(s.Records(ctx, agent, engine.RecordsRequest{ShowSensitive: true})),
		errorOf(s.Outputs(ctx, agent, true)),
	} {
		wantFault(t, err, engine.Forbidden, "direct access")
	}
}

func TestATokenNamesItsActorUntilItIsRevoked(t *testing.T) {
	s, ctx := newSite(t, ""), t.Context()
	token, err := s.CreateToken(ctx, operator, "ci")
	check(t, err)
	want(t, "the bearer", fmt.Sprint(s.Authenticate(ctx, token)), "ci<nil>")
	wantFault(t, errorOf(s.CreateToken(ctx, operator, "ci\nforged")), engine.InvalidArgument, "cannot name")
	wantFault(t, s.RevokeToken(ctx, operator, token), engine.InvalidArgument, "not the token")
	s.run("token", "revoke", "ci").succeeds()
	wantFault(t, errorOf(s.Authenticate(ctx, token)), engine.Forbidden, "revoked")
	want(t, "the token is on disk", strings.Contains(s.readFile(".plangate/state.db"), token), "false")
}

func TestAReadOnlyTokenNeverPassesForAFullOne(t *testing.T) {
	s, ctx := newSite(t, ""), t.Context()
	token, err := s.IssueToken(ctx, operator, engine.TokenRequest{Name: "dashboard", ReadOnly: true})
	check(t, err)
	wantFault(t, errorOf(s.Authenticate(ctx, token)), engine.Forbidden, "read-only")
	bearer, err := s.Bearer(ctx, token)
	check(t, err)
	wantFault(t, errorOf(s.Plan(ctx, bearer, engine.PlanRequest{})), engine.Forbidden, "read-only")
}

func TestVerifyFindsAnAlteredOrMissingEntry(t *testing.T) {
	const third = "transcript/0000000000000003"
	for problem, tamper := range map[string]func(stored []byte) []kv.Pair{
		"entry 3 was altered": func(stored []byte) []kv.Pair {
			return []kv.Pair{{Key: third, Value: []byte(strings.Replace(string(stored), "agent", "other", 1))}}
		},
		"entry 3 is missing": func([]byte) []kv.Pair { return []kv.Pair{{Key: third}} },
	} {
		s := newSite(t, "")
		check(t, errors.Join(s.reserve(agent, 0, "a"), s.reserve(agent, 0, "b"), s.reserve(agent, 0, "c")))
		check(t, errorOf(s.VerifyTranscript(t.Context(), operator, "")))
		db, err := bolt.Open(t.Context(), s.path(".plangate"), false, nil)
		check(t, err)
		check(t, db.Update(t.Context(), func(r kv.Reader) ([]kv.Pair, error) {
			stored, err := r.Get(third)
			return tamper(stored[0]), err
		}))
		s.run("transcript", "verify").exits(1, problem)
	}
}

func TestAHeadKeptElsewhereShowsAStateThatWasWoundBack(t *testing.T) {
	s := newSite(t, "")
	earlier := s.readFile(".plangate/state.db")
	check(t, s.reserve(agent, 0, "a"))
	head, err := s.VerifyTranscript(t.Context(), operator, "")
	check(t, err)
	s.run("transcript", "verify", "--head", head.String()).succeeds()

	s.writeFile(".plangate/state.db", earlier)
	check(t, s.reserve(agent, 0, "b"))
	s.run("transcript", "verify").succeeds()
	s.run("transcript", "verify", "--head", head.String()).exits(1, "differs from the head that was kept")
}

func TestTheLogAndTheRecordsAreFilteredAndPaged(t *testing.T) {
	s := newSite(t, "")
	spec := ""
	for _, name := range []string{"svc: a", "svc2", "svc: b"} {
		spec += name + `: #Thing & {name: "n", secret: "hunter2-canary"}` + "\n"
		s.write(spec)
		s.converge(operator)
	}
	log := func(request engine.LogRequest) (addrs []string) {
		transactions, err := s.Log(t.Context(), agent, request)
		check(t, err)
		for _, txn := range transactions {
			addrs = append(addrs, txn.Changes[0].Addr)
		}
		return addrs
	}
	newest := s.lastTxn().Txn
	want(t, "under svc", log(engine.LogRequest{Addr: "svc"}), "[svc.b svc.a]")
	want(t, "the second page", log(engine.LogRequest{Before: newest, Limit: 1}), "[svc2]")
	want(t, "one transaction", log(engine.LogRequest{Txn: newest}), "[svc.b]")
	wantFault(t, errorOf(s.Log(t.Context(), agent, engine.LogRequest{Txn: "txn-0"})), engine.NotFound, "txn-0")

	records, err := s.Records(t.Context(), agent, engine.RecordsRequest{Addr: "svc", After: "svc.a"})
	check(t, err)
	want(t, "records", []any{len(records), records[0].Addr, string(records[0].Attributes["secret"])}, `[1 svc.b {"$sensitive":true}]`)
}

func TestAnApprovedPlanSurvivesAMoveToPostgres(t *testing.T) {
	s := newSite(t, "").admitAgents("")
	s.write(`thing: #Thing & {name: "thing"}`)
	s.converge(operator)
	s.write(`thing: #Thing & {name: "thing", value: "new"}`)
	request := s.approvedPlan(engine.PlanRequest{})
	s.run("state", "backup", "move.backup").succeeds()

	s.options.State = enginetest.Postgres(t).URL
	s.run("state", "list").exits(1, "there is no state")
	s.run("state", "restore", "move.backup").succeeds("Restored 1 record")
	s.open()
	result, err := s.Apply(t.Context(), agent, request)
	check(t, err)
	want(t, "changed", result.Changed, "1")
	s.run("transcript", "verify").succeeds()
}

func TestAnUncertainCreateCanBeAdopted(t *testing.T) {
	s := newSite(t, "")
	s.write(`thing: #Thing & {name: "thing"}`)
	check(t, s.world.SetFaults("thing", "create:crash_after"))
	s.run("apply", "--auto-approve").exits(1)
	want(t, "uncertain", s.records()["thing"].Uncertain, "true")

	id := s.operations()[0].ID
	s.write(fmt.Sprintf(`thing: #Thing & {name: "thing", $import: %q}`, id))
	s.converge(operator)
	record := s.records()["thing"]
	want(t, "the record", []any{attribute(record, "id"), record.Uncertain, len(s.operations())}, "["+id+" false 1]")
}
