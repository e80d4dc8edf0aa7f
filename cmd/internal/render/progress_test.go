package render

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine"
)

func TestSlowOperationIsMentionedWithoutATerminal(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, nil)
	p.Show(engine.Event{Kind: engine.EventCreate, Phase: engine.PhaseStart, Addr: "db"})
	p.tick(time.Now().Add(time.Hour))
	p.Show(engine.Event{Kind: engine.EventCreate, Phase: engine.PhaseDone, Addr: "db", ID: "d1", ElapsedMS: 61_900})
	p.Close()
	wantAll(t, out.String(), "db: Creating...\n", "db: Still creating... [1h",
		"db: Creation complete after 1m1s [id=d1]\n\n")
	if strings.Contains(out.String(), "\x1b") {
		t.Errorf("got %q", out.String())
	}
}

func TestStatusLineFitsTheTerminalAndIsErased(t *testing.T) {
	var out strings.Builder
	p := NewProgress(&out, func() int { return 40 })
	p.Track(engine.Event{
		Kind:  engine.EventRefresh,
		Phase: engine.PhaseStart,
		Addr:  strings.Repeat("a", 99),
		Done:  3,
		Total: 8,
	})
	p.tick(time.Now().Add(time.Minute))
	p.Close()
	wantAll(t, out.String(), "3 of 8 done; waiting for aaa")
	drawn := strings.Split(out.String(), "\r\x1b[K")
	if len(drawn[1]) != 39 || drawn[len(drawn)-1] != "" {
		t.Errorf("got %q", drawn)
	}
}
