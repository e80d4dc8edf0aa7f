//go:build linux && soak

package main_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
)

// footprint is what a daemon and its children hold.
type footprint struct{ heapMiB, childMiB, goroutines, files, children float64 }

func measureFootprint(daemon *runningDaemon, token string) footprint {
	f := footprint{
		// The collector's next goal follows the live heap, and not the garbage of the moment.
		heapMiB:    daemon.metric(token, "go_memstats_next_gc_bytes") / (1 << 20),
		goroutines: daemon.metric(token, "go_goroutines"),
		files:      daemon.metric(token, "process_open_fds"),
	}
	for pid := range childrenOf(daemon.server) {
		var size, resident float64
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
		_, _ = fmt.Sscan(string(statm), &size, &resident)
		f.children++
		f.childMiB += math.Round(resident * float64(os.Getpagesize()) / (1 << 20))
	}
	return f
}

func TestDaemonSoakStaysFlat(t *testing.T) {
	const total, warmUp = 10_000, 2_000
	e := newEstate(t, quickstart(t))
	e.write("policy/open.cue", "auto_approve: true\n")
	daemon := e.startDaemon("--policy", "policy/open.cue", "--max-stored-plans", "20")
	token := e.run("token", "create", "agent")
	text := e.read("main.cue")
	overMCP := daemon.mcpOverHTTP(token, "").toolClient

	var warm footprint
	for calls, round := 0, 0; calls < total; round++ {
		socket := dialRaw(t, daemon.socket)
		door := []toolClient{socket.tools(), daemon.rpcOverHTTP(token), overMCP}[round%3]
		client := toolClient{t, func(tool string, arguments any) object {
			calls++
			return door.call(tool, arguments)
		}}
		files := object{"main.cue": strings.Replace(text, "8080", fmt.Sprint(10000+round), 1)}
		client.ok("reserve", object{"addrs": []string{"config", "spare"}})
		client.ok("validate", object{"files": files})
		client.ok("why", object{"addrs": []string{"config"}, "files": files})
		plan := object{"plan_id": client.ok("plan", object{"files": files})["plan_id"]}
		client.ok("show-plan", plan)
		client.ok("apply-saved-plan", plan).want(t, "status", "applied")
		client.fails("invalid_argument", "plan", object{"only": ""})
		client.fails("invalid_spec", "plan",
			object{"files": object{"main.cue": fmt.Sprintf("package quickstart\nx: %d & -1", round)}})
		for _, tool := range []string{
			"plan", "drift", "release", "state", "locks", "log", "list-plans", "schema", "source",
		} {
			client.ok(tool, object{})
		}
		socket.tools().ok("subscribe-plans", nil)
		_ = socket.out.Close()
		if calls >= warmUp && warm == (footprint{}) {
			warm = measureFootprint(daemon, token)
		}
	}
	end := measureFootprint(daemon, token)
	t.Logf("after %d calls: %+v", warmUp, warm)
	t.Logf("after %d calls: %+v", total, end)
	if end.heapMiB > 1.25*warm.heapMiB+4 || end.childMiB > 1.25*warm.childMiB+16 ||
		end.goroutines > warm.goroutines+10 || end.files > warm.files+5 || end.children > warm.children {
		t.Error("the daemon grew")
	}
}
