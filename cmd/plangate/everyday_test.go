//go:build linux

package main_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestWhyNamesWhatUsesAnAddress(t *testing.T) { inBothLanguages(t, askWhatUses) }

func askWhatUses(t *testing.T, l language) {
	p := l.prefix
	e := l.newEstate(t, l.declare("key"),
		l.pick("_shared: key.id\n", "locals { shared = test_thing.key.id }\n"),
		l.declare("cert", "value", l.pick("_shared", "local.shared")),
		l.pick(`web: {for i in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10] for j in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
	"n\(i)x\(j)": $test.#Resource.test_thing & {name: "web\(i)x\(j)", value: cert.id}
}}
`, `resource "test_thing" "web" {
  count = 110
  name  = "web${count.index}"
  value = test_thing.cert.id
}
`),
		l.declare("balancer", "size", l.pick("len([for w in web if w.id != \"\" {}])", "length(test_thing.web[*].id)")))
	e.run("apply", "--auto-approve")
	agent := e.startMCP()
	member := p + l.pick("web.n0x0", "web[0]")
	why := agent.ok("why", object{"addrs": []string{p + "key", p + "cert", member, p + "balancer", p + "nothing"}})
	answers := map[string]object{}
	for _, answer := range why.list("answers") {
		answers[strings.TrimPrefix(answer.text("addr"), p)] = answer
	}
	answers["key"].want(t, "action", "no-op", "uses", "[]", "used_by", "["+p+"cert]")
	answers["cert"].want(t, "uses", "["+p+"key]", "used_by.0", member, "more_used_by", "10")
	answers[strings.TrimPrefix(member, p)].want(t, "uses", "["+p+"cert]", "used_by", "["+p+"balancer]")
	answers["balancer"].want(t, "uses.0", member, "more_uses", "10", "used_by", "[]")
	answers["nothing"].want(t, "found", "false", "uses", "[]", "used_by", "[]")
	agent.ok("list-plans", object{"status": "needs_approval"}).want(t, "plans", "[]")

	names := agent.ok("state", object{"brief": true}).want(t, "records", "[]", "addresses.0.type", "test_thing")
	if len(names.list("addresses")) != 113 || len(names.String()) > 113*60 {
		t.Errorf("the brief state is: %s", names)
	}
}

// strictClient sends null for every argument that it leaves out, and checks both ways against the listed schemas.
func strictClient(t *testing.T, agent *mcpClient) toolClient {
	listed, err := agent.session.ListTools(t.Context(), nil)
	check(t, err)
	validate := func(schema any, value object) {
		t.Helper()
		var parsed jsonschema.Schema
		check(t, parsed.UnmarshalJSON([]byte(object(schema.(map[string]any)).String())))
		resolved, err := parsed.Resolve(nil)
		check(t, err)
		check(t, resolved.Validate(plainJSON(t, value)))
	}
	return toolClient{t, func(name string, given any) object {
		t.Helper()
		tool := listed.Tools[slices.IndexFunc(listed.Tools, func(tool *mcp.Tool) bool { return tool.Name == name })]
		arguments := object{}
		for argument := range tool.InputSchema.(map[string]any)["properties"].(map[string]any) {
			arguments[argument] = given.(object)[argument]
		}
		validate(tool.InputSchema, arguments)
		result := agent.call(name, arguments)
		if result["kind"] != "error" {
			validate(tool.OutputSchema, result)
		}
		return result
	}}
}

// plainJSON returns a value as encoding/json would decode it.
func plainJSON(t *testing.T, value object) (plain any) {
	check(t, json.Unmarshal([]byte(value.String()), &plain))
	return plain
}

func TestAClientMaySendNullForEveryUnsetArgument(t *testing.T) { inBothLanguages(t, workStrictly) }

func workStrictly(t *testing.T, l language) {
	long := strings.Repeat("a line that stays\\n", 300)
	e := l.newEstate(t, l.declare("a", "value", `"`+long+`port 80\n"`))
	agent := strictClient(t, e.startMCP())
	a := []string{l.prefix + "a"}
	for _, tool := range []string{"source", "validate", "locks", "log", "release"} {
		agent.ok(tool, object{})
	}
	agent.ok("reserve", object{"addrs": a, "ttl": ""})
	agent.ok("plan", object{"wait": "0"})
	plan := agent.ok("plan", object{"refresh": "", "reserve": "", "wait": ""}).want(t, "summary.add", "1")
	agent.ok("list-plans", object{"status": ""}).want(t, "plans.0.plan_id", plan.text("plan_id"))
	agent.ok("show-plan", object{"plan_id": plan["plan_id"]}).want(t, "changes.0.addr", a[0])
	for _, short := range []object{{"brief": true}, {"wait": "1ms"}} {
		short["plan_id"] = plan["plan_id"]
		status := agent.ok("show-plan", short).want(t, "status", "needs_approval", "summary.add", "1", "changes", "[]")
		if size := len(status.String()); size > 700 {
			t.Errorf("a status takes %d bytes: %s", size, status)
		}
	}
	approveAndApply(e, agent, plan)
	agent.ok("state", object{}).want(t, "records.0.addr", a[0])
	agent.ok("state", object{"brief": true}).want(t, "addresses.0.addr", a[0])
	agent.ok("schema", object{"type": "test_thing", "brief": true}).
		want(t, "skeleton", "<nil>", "attributes.0.description", "<nil>", "attributes.0.optional", "<nil>")

	objects, err := filepath.Glob(filepath.Join(e.dir, "world/objects/*.json"))
	check(t, err)
	e.edit("world/objects/"+filepath.Base(objects[0]), "port 80", "port 81")
	for tool, arguments := range map[string]object{"drift": {}, "why": {"addrs": a, "refresh": "all"}} {
		agent.ok(tool, withWait(arguments, "0"))
		result := agent.ok(tool, arguments)
		wantContains(t, result.String(), `"differences"`, "port 80", "port 81")
		if size := len(result.String()); size > 2000 {
			t.Errorf("%s takes %d bytes: %s", tool, size, result)
		}
	}
	e.remove("world/objects/" + filepath.Base(objects[0]))
	wantContains(t, agent.ok("drift", object{}).text("next"), "Call plan", "gone is all that the provider says")
	agent.ok("withdraw", object{"plan_id": agent.ok("plan", object{})["plan_id"]})
}

func TestAnUnnamedAgentsReservationEndsWithItsProcess(t *testing.T) {
	inBothLanguages(t, restartWithReservations)
}

func restartWithReservations(t *testing.T, l language) {
	e := l.newEstate(t, l.declare("a"))
	named := e.startMCP("--actor", "ann")
	named.ok("reserve", object{"addrs": []string{l.prefix + "other"}})
	check(t, named.session.Close())

	first := e.startMCP()
	first.ok("reserve", object{"addrs": []string{l.prefix + "a"}})
	second := e.startMCP()
	second.fails("reserved", "plan", nil)
	check(t, first.session.Close())
	second.ok("plan", object{"reserve": "1h"})

	// Nothing that is killed can clear up after itself.
	third := e.startMCP()
	third.fails("reserved", "plan", nil)
	for pid := range childrenOf(second.server) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // One may have ended with another.
	}
	_ = second.server.Process.Kill()
	eventually(t, "the process ends", func() bool { return !isRunning(second.server.Process.Pid) })
	third.ok("plan", nil)
	third.ok("locks", nil).want(t, "locks.0.actor", "ann", "locks.1", "<nil>")
}

func TestANewProviderCostsOneCommand(t *testing.T) { inBothLanguages(t, addAProvider) }

func addAProvider(t *testing.T, l language) {
	const command = "plangate init --provider hashicorp/random"
	e := l.newEstate(t, l.declare("a"))
	agent := e.startMCP()
	proposal := object{"files": object{l.pick("pet.cue", "pet.tf"): l.pick(`package estate
import "pravo.dev/providers/hashicorp/random"
$random: random.#Provider
pet: $random.#Resource.random_pet & {}
`, `resource "random_pet" "pet" {}`)}}
	wantContains(t, agent.fails("invalid_spec", "plan", proposal).text("message"), command)
	installed := func() string { return fmt.Sprint(agent.ok("schema", object{"search": "pet"})["providers"]) }
	if before := installed(); !strings.Contains(before, "plangate/test") || strings.Contains(before, "random") {
		t.Errorf("the providers are %s", before)
	}

	wantExit(t, e.command("init", "--provider", "random"), 1, "NAMESPACE/TYPE")
	wantContains(t, e.run(strings.Fields(command)[1:]...), "random = hashicorp/random")
	e.run("init")
	wantContains(t, installed(), "hashicorp/random")
	approveAndApply(e, agent.toolClient, agent.ok("plan", proposal)).want(t, "added", "2")
}

func TestAdviceNamesWhatItsReaderHas(t *testing.T) {
	t.Parallel()
	e := inCUE.newEstate(t, inCUE.declare("a"))
	e.run("apply", "--auto-approve")
	e.write("world/faults/a", "read:error")
	wantExit(t, e.command("plan", "--refresh", "all"), 1, "plan --forget a")
	next := e.startMCP().fails("provider_error", "plan", object{"refresh": "all"}).text("next")
	if !strings.Contains(next, "naming a in plan's forget") || strings.Contains(next, "--") {
		t.Errorf("a tool's caller is told: %s", next)
	}
}
