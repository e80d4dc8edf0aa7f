//go:build linux

package main_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateGolden = flag.Bool("update-golden", false, "rewrite the golden transcript")

// serverDoors opens each door of a server for the actor robot.
var serverDoors = map[string]func(e *estate) toolClient{
	"MCP on stdio": func(e *estate) toolClient { return e.startMCP("--actor", "robot").toolClient },
	"MCP over HTTP": func(e *estate) toolClient {
		return e.startDaemon().mcpOverHTTP(e.run("token", "create", "robot"), "").toolClient
	},
	"JSON-RPC on stdio": func(e *estate) toolClient {
		return startRaw(e.t, e.command("serve", "--stdio", "--actor", "robot"), true).tools()
	},
	"JSON-RPC on a socket": func(e *estate) toolClient {
		me, err := user.Current()
		check(e.t, err)
		client := dialRaw(e.t, e.startDaemon().socket).tools()
		client.ok("identify", object{"actor": "robot"}).want(e.t, "actor", me.Username+"/robot")
		return client
	},
	"JSON-RPC over HTTP": func(e *estate) toolClient {
		return e.startDaemon().rpcOverHTTP(e.run("token", "create", "robot"))
	},
}

// relayDoors are plangate mcp as a daemon's client.
var relayDoors = map[string]func(e *estate) toolClient{
	"MCP relayed to a socket": func(e *estate) toolClient {
		return e.startMCP("--actor", "robot", "--connect", "unix:"+e.startDaemon().socket).toolClient
	},
	"MCP relayed over HTTP": func(e *estate) toolClient {
		url := e.startDaemon().url
		e.env = append(e.env, "PLANGATE_TOKEN="+e.run("token", "create", "robot"))
		return e.startMCP("--connect", url).toolClient
	},
}

func serverDoorsAnd(others map[string]func(e *estate) toolClient) map[string]func(e *estate) toolClient {
	doors := maps.Clone(serverDoors)
	maps.Copy(doors, others)
	return doors
}

// varying matches what differs from one run to the next.
var varying = map[string]*regexp.Regexp{
	"PLAN":   regexp.MustCompile(`plan-[0-9a-f]{8,}`),
	"TXN":    regexp.MustCompile(`txn-[0-9a-f-]{6,}`),
	"DIGEST": regexp.MustCompile(`sha256:[0-9a-f]+`),
	"TIME":   regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`),
	"HASHES": regexp.MustCompile(`hash [0-9a-f]+ -> [0-9a-f]+`),
	"CURSOR": regexp.MustCompile(`WyJ[\w-]+\.\w+`),
}

// playScenario calls every tool, and returns the calls and their answers.
func playScenario(e *estate, client toolClient) string {
	var transcript strings.Builder
	encoder := json.NewEncoder(&transcript)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	call := func(tool string, arguments object) object {
		result := client.call(tool, arguments)
		fmt.Fprintf(&transcript, "> %s %s\n", tool, arguments)
		_ = encoder.Encode(result)
		return result
	}
	call("source", object{})
	text := call("source", object{"path": "main.cue"}).text("text")
	call("schema", object{"type": "builtin_file", "required": true})
	call("validate", object{"files": object{"main.cue": strings.Replace(text, "path:", "paht:", 1)}})
	call("plan", object{"onyl": []string{"motd"}})
	reservation := call("reserve", object{"addrs": []string{"motd", "spare"}, "reason": "first"})
	call("locks", object{})
	plan := object{"plan_id": call("plan", object{"reason": "first"})["plan_id"]}
	call("apply-saved-plan", plan)
	e.run("approve", plan.text("plan_id"), "--yes", "--actor", "alice")
	call("list-plans", object{})
	call("show-plan", object{"plan_id": plan["plan_id"], "addr": "motd"})
	call("apply-saved-plan", plan)
	call("release", object{})
	call("state", object{})
	call("log", object{"limit": 1})
	call("why", object{
		"addrs": []string{"motd", "spare"},
		"files": object{"main.cue": strings.Replace(text, "hello", "goodbye", 1)},
	})
	e.remove("motd.txt")
	call("drift", object{})
	call("show-plan", object{"plan_id": "plan-00000000"})

	stable := strings.NewReplacer(e.dir, "ROOT", reservation.text("actor"), "ACTOR").Replace(transcript.String())
	for name, pattern := range varying {
		stable = pattern.ReplaceAllString(stable, name)
	}
	return stable
}

func TestEveryDoorGivesTheSameTranscript(t *testing.T) {
	t.Parallel()
	const golden = "testdata/doors.golden"
	for name, open := range serverDoorsAnd(relayDoors) {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, map[string]string{"main.cue": `package estate

import "pravo.dev/providers/plangate/builtin"

$builtin: builtin.#Provider

motd: $builtin.#Resource.builtin_file & {
	path:    "motd.txt"
	content: "hello <world>\n"
}
`})
			transcript := playScenario(e, open(e))
			if *updateGolden {
				check(t, os.WriteFile(golden, []byte(transcript), 0o644))
			}
			wantGolden(t, golden, transcript)
		})
	}
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	want, err := os.ReadFile(path)
	check(t, err)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Fatalf("%s differs (-want +got); if that is meant, run the test with -update-golden:\n%s", path, diff)
	}
}
