//go:build linux

package systemtest

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestAKillAmongMovesLosesNoObject(t *testing.T) {
	const (
		killed = -1
		before = `
			pool: [#Thing & {name: "a"}, #Thing & {name: "b"}, #Thing & {name: "c"}]
			left: #Thing & {name: "x"}, right: #Thing & {name: "y"}`
		after = `
			pool: [#Thing & {name: "b", $from: "pool[1]"}, #Thing & {name: "c", value: "new", $from: "pool[2]"}]
			left: #Thing & {name: "y", $from: "right"}, right: #Thing & {name: "x", $from: "left"}`
	)
	moved := map[string]string{"pool[0]": "pool[1]", "pool[1]": "pool[2]", "left": "right", "right": "left"}
	for _, failpoint := range []string{
		"journal-before-result:1", "journal-after-result:1", "journal-after-intent:1", "journal-after-result:4",
	} {
		s := newSite(t, "")
		s.write(before)
		s.converge(operator)
		old := s.records()
		s.write(after)
		s.start(failpoint, "apply", "--auto-approve").wait().exits(killed)

		s.converge(operator)
		want(t, failpoint+": the next plan", s.plan(operator, engine.PlanRequest{}).Status, "empty")
		now := s.records()
		for to, from := range moved {
			want(t, failpoint+": "+to, attribute(now[to], "id"), attribute(old[from], "id"))
		}
		objects, err := s.world.Objects()
		check(t, err)
		want(t, failpoint+": records and objects", fmt.Sprint(len(now), len(objects)), "4 4")
	}
}
