//go:build linux && soak

package systemtest

import (
	"flag"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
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
