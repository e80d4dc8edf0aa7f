package render

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestOnlyALockWhoseHeartbeatStoppedIsMarkedStale(t *testing.T) {
	lines := strings.Split(Locks([]engine.Lock{{Addr: "dead", Kind: "lock", Stale: true}, {Addr: "live", Kind: "lock"}}), "\n")
	if !strings.HasSuffix(lines[0], " [stale]") || strings.Contains(lines[1], "[stale]") {
		t.Errorf("the locks show as %q", lines)
	}
}
