//go:build linux

package main_test

import (
	"strings"
	"testing"
)

func TestAClientThatStopsReadingHoldsUpNoApply(t *testing.T) {
	t.Parallel()
	e := newThingEstate(t, `import "list"
for i in list.Range(0, 20, 1) {many: "\(i)": $test.#Resource.test_thing & {name: "thing\(i)"}}
`)
	daemon := e.startDaemon("--max-concurrent-calls", "8")
	token := e.run("token", "create", "other")
	other := daemon.rpcOverHTTP(token)
	deaf := dialRaw(t, daemon.socket)
	planID := deaf.tools().ok("plan", nil)["plan_id"]

	// Each notification repeats the token, so together they are more than a socket and its backlog hold.
	meta := object{"progressToken": strings.Repeat("x", 100<<10)}
	deaf.send(rpcRequest(2, "apply-saved-plan", object{"plan_id": planID, "wait": "1h", "_meta": meta}))
	eventually(t, "the apply ends", func() bool {
		return other.ok("log", nil).text("transactions.0.status") == "applied"
	})
	other.ok("locks", nil).want(t, "locks", "[]")

	for id := range 8 {
		deaf.send(rpcRequest(10+id, "locks", nil))
	}
	sameUser := dialRaw(t, daemon.socket).tools()
	eventually(t, "its user is at the limit", func() bool {
		return sameUser.call("log", nil)["name"] == "limit_exceeded"
	})
	other.ok("locks", nil)

	notifications := 0
	for answers := 0; answers < 9; {
		if message := deaf.receive(); message["id"] == nil {
			notifications++
		} else {
			answers++
		}
	}
	if notifications == 0 || notifications >= 40 {
		t.Errorf("%d notifications arrived, of more than 40", notifications)
	}
	deaf.tools().ok("locks", nil)
}
