//go:build linux && soak

package systemtest

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

var kills = flag.Int("kills", 1000, "how many applies the soak test kills, half on each backend")

func TestSoakKillsAtRandomMoments(t *testing.T) {
	onEachBackend(t, func(t *testing.T, state string) { killAtRandom(t, state, *kills/2) })
}

// This takes a minute, which is how long an apply keeps trying.
func TestSoakADatabaseThatStaysAwayLeavesARecoveryFile(t *testing.T) {
	server := enginetest.Postgres(t)
	s := newSite(t, strings.Replace(server.URL, "postgres@", "postgres:hunter2@", 1))
	apply := startWaitingApply(s)
	server.Stop(t)
	check(t, s.world.OpenGate("slow"))
	apply.wait().exits(1, "cannot be reached")
	if strings.Contains(apply.output(), "hunter2") {
		t.Errorf("the output holds the password:\n%s", apply.output())
	}
	server.Start(t)
	wantRecoverable(s, apply.failure())
}

func TestSoakALargeApplyRenewsItsProviderAndWaitsForNoSlowStep(t *testing.T) {
	const count = 4000
	s := newSite(t, "")
	spec := `slow: #Thing & {name: "slow", faults: ["create:wait"]}`
	for i := range count {
		spec += fmt.Sprintf("\nt%d: #Thing & {name: \"t%[1]d\"}", i)
	}
	s.write(spec)
	apply := s.startUntil("slow", "apply", "--auto-approve")
	for len(s.operations()) < count/2 && apply.running.Err() == nil { // By then the process is overused.
		time.Sleep(50 * time.Millisecond)
	}
	check(t, s.world.OpenGate("slow"))
	apply.wait().succeeds(fmt.Sprint(count+1, " added"))

	operations := s.operations()
	slow := slices.IndexFunc(operations, func(e world.Entry) bool { return e.Name == "slow" })
	if first, last := operations[0], operations[len(operations)-1]; first.PID != operations[slow].PID || first.PID == last.PID {
		t.Errorf("the process must be replaced, but only after its slow operation: %+v, %+v, %+v", first, operations[slow], last)
	}
	want(t, "operations", len(operations), fmt.Sprint(count+1))
}
