//go:build linux

package systemtest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/internal/state/process"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// generation is a specification that differs from the one before by every kind of operation.
func generation(n int) string {
	return strings.ReplaceAll(`
		updated:   #Thing & {name: "updated", value: "N", delay_ms: 4}
		replaced:  #Thing & {name: "replaced", key: "N", value: "N", delay_ms: 4}
		follower:  #Thing & {name: "follower", key: replaced.id, value: "N", delay_ms: 2}
		overlap:   #Thing & {name: "overlap", key: "N", value: "N", delay_ms: 3, $lifecycle: create_before_destroy: true}
		passingN:  #Thing & {name: "passingN", value: "N", delay_ms: 3}`, "N", strconv.Itoa(n))
}

// crashes kills one apply after another on a site, and judges what each leaves behind.
type crashes struct {
	*site
	round       int
	interrupted int
}

func newCrashes(t *testing.T, state string) *crashes {
	c := &crashes{site: newSite(t, state)}
	c.write(generation(0))
	c.converge(operator)
	return c
}

// next plans the next generation, alternately as a stored plan and as a file, and has apply run it and end it.
func (c *crashes) next(apply func(args ...string) *command) {
	c.t.Helper()
	c.round++
	c.write(generation(c.round))
	var again engine.ApplyRequest
	if c.round%2 == 1 {
		again.File = c.path("round.plan")
	}
	id := c.plan(operator, engine.PlanRequest{Out: again.File}).PlanID
	if again.File == "" {
		again.PlanID = id
	}
	check(c.t, os.Remove(c.ledger()))

	ended := apply("apply", again.File+again.PlanID, "--json", "--actor", operator.Actor)
	c.awaitProviders()
	c.wantNoLocks()
	switch txn := c.lastTxn(); {
	case txn.PlanID != id:
		want(c.t, "operations of an apply that is not in the log", c.operations(), "[]")
	case txn.Status == engine.StatusInterrupted:
		c.interrupted++
	case txn.Status != engine.StatusApplied:
		c.t.Fatalf("round %d: the log says %+v\n%s", c.round, txn, ended.output())
	}
	c.wantReportedWorkKept(ended)
	c.wantEveryObjectAccountedFor()

	_, _ = c.Apply(c.t.Context(), operator, again) // Whatever it answers, it must repeat nothing.
	c.wantNothingDoneTwice()
	c.wantEveryObjectAccountedFor()
	c.repair()
}

// awaitProviders returns once the providers that the killed apply had started are gone too.
func (c *crashes) awaitProviders() {
	entries, err := c.world.Ledger()
	check(c.t, err)
	for _, entry := range entries {
		id := process.Self()
		id.PID, id.Started = entry.PID, ""
		for deadline := time.Now().Add(patience); process.FateOf(id) == process.Alive; time.Sleep(2 * time.Millisecond) {
			if time.Now().After(deadline) {
				c.t.Fatalf("the provider with pid %d outlived the apply", entry.PID)
			}
		}
	}
}

func (c *crashes) wantReportedWorkKept(ended *command) {
	c.t.Helper()
	records := c.records()
	for line := range strings.Lines(ended.stdout.String()) {
		var event engine.Event
		if json.Unmarshal([]byte(line), &event) != nil || event.Phase != engine.PhaseDone {
			continue
		}
		record := records[event.Addr]
		current := attribute(record, "value") == strconv.Itoa(c.round)
		written := event.Kind == engine.EventCreate || event.Kind == engine.EventUpdate
		oldOneKept := record.Attributes != nil && !current || len(record.Deposed) > 0
		if written && (!current || attribute(record, "id") != event.ID) || event.Kind == engine.EventDestroy && oldOneKept {
			c.t.Fatalf("round %d: the apply reported %s but the record is %+v", c.round, line, record)
		}
	}
}

func (c *crashes) objects() []world.Object {
	objects, err := c.world.Objects()
	check(c.t, err)
	return objects
}

func (c *crashes) wantEveryObjectAccountedFor() {
	c.t.Helper()
	records, objects := c.records(), c.objects()
	counts := map[string]int{}
	for _, object := range objects {
		counts[object.Name]++
		if _, ok := records[object.Name]; !ok {
			c.t.Fatalf("round %d: %s exists, and has no record", c.round, object.ID)
		}
	}
	for name, record := range records {
		expected := len(record.Deposed)
		exists := record.Attributes == nil || slices.ContainsFunc(objects, func(o world.Object) bool {
			return o.ID == attribute(record, "id") && *o.Value == attribute(record, "value")
		})
		if record.Attributes != nil {
			expected++
		}
		if !record.Uncertain && (!exists || counts[name] != expected) {
			c.t.Fatalf("round %d: %s is not flagged, yet its record %+v does not match the %d real objects", c.round, name, record, counts[name])
		}
	}
}

func (c *crashes) wantNothingDoneTwice() {
	c.t.Helper()
	done := map[string]bool{}
	for _, entry := range c.operations() {
		operation := entry.Op + " " + entry.Name
		if done[operation] {
			c.t.Fatalf("round %d: %s ran twice", c.round, operation)
		}
		done[operation] = true
	}
}

// repair checks that the next plan names what is uncertain and leads to the specification.
func (c *crashes) repair() {
	c.t.Helper()
	before := c.records()
	doc := c.converge(operator)
	for name, record := range before {
		named := slices.ContainsFunc(doc.Changes, func(change engine.Change) bool { return change.Addr == name && change.Uncertain })
		if record.Uncertain != named {
			c.t.Fatalf("round %d: %s is uncertain: %v; the next plan says so: %v", c.round, name, record.Uncertain, named)
		}
	}
	after := c.records()
	for _, object := range c.objects() {
		if object.ID != attribute(after[object.Name], "id") && before[object.Name].Uncertain {
			check(c.t, c.world.Remove(object.ID)) // As the person who was warned would.
		}
	}
	c.wantEveryObjectAccountedFor()
	want(c.t, "changes after the repair", c.plan(operator, engine.PlanRequest{}).Changes, "[]")
}

// failpoints returns every name that the engine's source passes to failpoint.Hit.
func failpoints(t *testing.T) (names []string) {
	call := regexp.MustCompile(`failpoint\.Hit\("([^"]+)"\)`)
	check(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		text, err := os.ReadFile(path)
		for _, match := range call.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
		return err
	}))
	if len(names) == 0 {
		t.Fatal("the source has no failpoints")
	}
	return names
}

func TestAKillAtEachFailpointLosesNothing(t *testing.T) {
	const killed = -1
	c := newCrashes(t, "")
	for _, name := range slices.DeleteFunc(failpoints(t), isRewriteFailpoint) {
		hits := []string{":1", ":1"} // One with a stored plan and one with a file.
		if !strings.HasPrefix(name, "admit-") && !strings.HasSuffix(name, "-finish") {
			hits[1] = ":3" // An apply passes the others many times.
		}
		for _, hit := range hits {
			t.Log(name + hit)
			c.next(func(args ...string) *command { return c.start(name+hit, args...).wait().exits(killed) })
		}
	}
}

func (c *crashes) startUntilConfigured(args []string) *command {
	apply := c.start("", args...)
	for ; apply.running.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(c.ledger()); err == nil {
			break
		}
	}
	return apply
}

func (c *crashes) ledger() string { return filepath.Join(string(c.world), "ledger.jsonl") }

// killAtRandom kills applies at moments spread over the time that a whole one takes from the start of its provider.
func killAtRandom(t *testing.T, state string, rounds int) {
	c, random := newCrashes(t, state), rand.New(rand.NewPCG(5, 6))
	var span time.Duration
	for round := range rounds {
		if round%25 == 0 {
			c.next(func(args ...string) *command {
				apply := c.startUntilConfigured(args)
				defer func(start time.Time) { span = time.Since(start) }(time.Now())
				return apply.wait().succeeds()
			})
		}
		c.next(func(args ...string) *command {
			apply := c.startUntilConfigured(args)
			time.Sleep(time.Duration(random.Float64() * float64(span)))
			return apply.kill()
		})
	}
	t.Logf("%d kills, %d of them while the apply held its locks", rounds, c.interrupted)
}

func TestAKillAtARandomMomentLosesNothing(t *testing.T) {
	onEachBackend(t, func(t *testing.T, state string) { killAtRandom(t, state, 4) })
}

func TestAKillKeepsWhatHadFinished(t *testing.T) {
	s := newSite(t, "", "random", "local")
	s.write(`
		pet: {}, password: {}, file: {}
		for i in ["a", "b", "c", "d", "e"] {
			pet: (i):      $random.#Resource.random_pet
			password: (i): $random.#Resource.random_password & {length: 12}
			file: (i):     $local.#Resource.local_file & {filename: "\(i).txt", content: pet[i].id}
		}
		sleep: #Thing & {name: "sleep", faults: ["create:wait"], $depends_on: [for f in file {f}, for p in password {p}]}`)
	apply := s.startUntil("sleep", "apply", "--auto-approve")
	apply.kill()

	s.run("state", "locks").succeeds("No locks or reservations held.")
	s.run("state", "log").succeeds("interrupted", "15 added")
	want(t, "records and uncertain nodes", []any{len(s.records()), s.lastTxn().Uncertain}, "[16 [sleep]]")
	doc := s.plan(operator, engine.PlanRequest{})
	if len(doc.Changes) != 1 || doc.Changes[0].Addr != "sleep" || !doc.Changes[0].Uncertain {
		t.Errorf("the next plan has %+v", doc.Changes)
	}
}

func TestAKilledRotationDoesNotRotateAgain(t *testing.T) {
	s := newSite(t, "", "random")
	for i, plan := range []func() string{
		func() string { s.run("plan", "--out", "rotate.plan").succeeds(); return "rotate.plan" },
		func() string { return s.plan(operator, engine.PlanRequest{}).PlanID },
	} {
		const spec = `
			password: $random.#Resource.random_password & {length: 12, keepers: rotation: "%d"}
			user%d: #Thing & {name: "user%[2]d", secret: password.result}`
		user := fmt.Sprint("user", i)
		s.write(fmt.Sprintf(spec, 2*i, i))
		s.converge(operator)
		old := attribute(s.records()["password"], "result")

		s.write(fmt.Sprintf(spec, 2*i+1, i))
		check(t, s.world.SetFaults(user, "update:wait"))
		name := plan()
		apply := s.startUntil(user, "apply", name)
		apply.kill()
		rotated := attribute(s.records()["password"], "result")

		check(t, s.world.OpenGate(user))
		if again := s.run("apply", name); again.ProcessState.Success() {
			t.Errorf("applying the interrupted plan again succeeded:\n%s", again.output())
		}
		if now := attribute(s.records()["password"], "result"); rotated == old || now != rotated {
			t.Errorf("the password went from %q to %q and then to %q", old, rotated, now)
		}
	}
}
