//go:build linux

package main_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const builtinRoot = `package estate

import "pravo.dev/providers/plangate/builtin"

$builtin: builtin.#Provider
`

// commandLineTools gives the commands that plan, apply and show the shape of the tools.
func (e *estate) commandLineTools(flags ...string) toolClient {
	return toolClient{e.t, func(tool string, arguments any) object {
		given := parseObject(e.t, []byte(arguments.(object).String()))
		args := map[string][]string{
			"plan": {"plan"}, "apply-saved-plan": {"apply", given.text("plan_id")},
			"show-plan": {"show", given.text("plan_id")},
		}[tool]
		only, _ := given["only"].([]any)
		for _, a := range only {
			args = append(args, "--only", a.(string))
		}
		// A failure is the last object printed.
		stdout, _ := e.command(append(append(args, "--json"), flags...)...).Output()
		return parseObject(e.t, stdout[bytes.LastIndex(stdout, []byte("\n{"))+1:])
	}}
}

// commandDoors opens the command line for the actor robot.
var commandDoors = map[string]func(e *estate) toolClient{
	"command line": func(e *estate) toolClient { return e.commandLineTools("--actor", "robot") },
	"command line through a daemon": func(e *estate) toolClient {
		return e.commandLineTools("--actor", "robot", "--connect", "unix:"+e.startDaemon().socket)
	},
}

// gated is an estate behind one door, where every plan needs the signature of alice or bob.
type gated struct {
	*estate
	client toolClient
	keys   string
}

const alwaysAsk = "require_approval: all: \"a person decides\"\n"

func (g gated) list(name string) { g.run("approvers", "add", name, filepath.Join(g.keys, name+".pub")) }

// plan declares a file under each name, and plans just those.
func (g gated) plan(names ...string) object {
	g.t.Helper()
	var only []string
	for _, name := range names {
		g.write(name+g.either(".cue", ".tf"), fmt.Sprintf(g.either(
			"package estate\n%s: $builtin.#Resource.builtin_file & {path: \"%[1]s.out\", content: \"x\"}\n",
			hclBlock(`resource "builtin_file" %q`, `path = "%[1]s.out"; content = "x"`)), name))
		only = append(only, g.addr(name))
	}
	return object{"plan_id": g.client.ok("plan", object{"only": only})["plan_id"]}
}

// either picks the text for the root's language.
func (g gated) either(inCUE, inHCL string) string {
	if g.exists("main.tf") {
		return inHCL
	}
	return inCUE
}

func (g gated) addr(file string) string { return g.either("", "builtin_file.") + file }

func (g gated) approval(plan object, signer string, flags ...string) *exec.Cmd {
	return g.command(append([]string{"approve", plan.text("plan_id"), "--yes", "--key", filepath.Join(g.keys, signer)},
		flags...)...)
}

func (g gated) approved(signer string, names ...string) object {
	g.t.Helper()
	plan := g.plan(names...)
	outputOf(g.t, g.approval(plan, signer))
	return plan
}

// refusals each prepare a call of apply-saved-plan that must be refused.
var refusals = []struct {
	what, name, mention string
	prepare             func(g gated) object
}{
	{"no approval", "approval_required", "a person decides", func(g gated) object { return g.plan("unapproved") }},
	{"the wrong key", "approval_required", "", func(g gated) object {
		plan := g.plan("stranger")
		wantExit(g.t, g.approval(plan, "mallory"), 5, "not that of a listed approver")
		wantExit(g.t, g.command("approve", plan.text("plan_id"), "--yes", "--actor", "alice"), 5,
			"a signature is needed")
		return plan
	}},
	{"a removed approver", "approval_required", "not that of a listed approver", func(g gated) object {
		plan := g.approved("bob", "removed")
		g.run("approvers", "remove", "bob")
		return plan
	}},
	{"an expired approval", "approval_required", "it expired", func(g gated) object {
		plan := g.plan("expired")
		eventually(g.t, "an approval arrives before it expires", func() bool {
			return g.approval(plan, "alice", "--ttl", "500ms").Run() == nil
		})
		sleepUntil(g.t, g.client.ok("show-plan", plan).text("approvals.0.expires_at"))
		return plan
	}},
	{"another plan's approval", "approval_required", "", func(g gated) object {
		g.approved("alice", "twin")
		return g.plan("twin")
	}},
	{"a rejection after approval", "approval_required", "not before Friday", func(g gated) object {
		plan := g.approved("alice", "rejected")
		g.run("reject", plan.text("plan_id"), "--reason", "not before Friday", "--key", filepath.Join(g.keys, "alice"))
		g.client.ok("show-plan", plan).want(g.t, "status", "rejected", "rejection.actor", "alice", "rejection.reason",
			"not before Friday")
		return plan
	}},
	{"an expression edited while its value was unknown", "stale_plan", "configuration changed", func(g gated) object {
		file := g.either("edited.cue", "edited.tf")
		g.write(file, g.either(`package estate
edited: id: $builtin.#Resource.builtin_id & {bytes: 4}
edited: file: $builtin.#Resource.builtin_file & {path: "edited.out", content: "good \(edited.id.hex)"}`,
			hclBlock(`resource "builtin_id" "edited"`, "bytes = 4")+
				hclBlock(`resource "builtin_file" "edited"`,
					`path = "edited.out"; content = "good ${builtin_id.edited.hex}"`)))
		plan := object{
			"plan_id": g.client.ok("plan", object{"only": []string{g.addr("edited")}}).want(g.t,
				"changes.1.after.content.$unknown", "true")["plan_id"],
		}
		outputOf(g.t, g.approval(plan, "alice"))
		g.edit(file, "good", "evil")
		return plan
	}},
	{"a policy that denies since approval", "policy_denied", "frozen", func(g gated) object {
		plan := g.approved("alice", "denied")
		g.setPolicy(`changes: _, for c in changes {error("frozen")}`)
		return plan
	}},
	{"a policy that changed since approval", "approval_required", "policies have changed", func(g gated) object {
		g.setPolicy(alwaysAsk)
		plan := g.approved("alice", "changed")
		g.setPolicy(alwaysAsk + "summary: destroy: 0")
		return plan
	}},
	{"one person twice", "approval_required", "2 people, and has 1", func(g gated) object {
		g.setPolicy(alwaysAsk + "min_approvals: 2")
		plan := g.approved("alice", "twice")
		outputOf(g.t, g.approval(plan, "alice", "--actor", "bob"))
		wantExit(g.t, g.command("approvers", "add", "alias", filepath.Join(g.keys, "alice.pub")), 1, "already listed")
		return plan
	}},
	{"a forbidden part of an allowed plan", "policy_denied", "needs its audit", func(g gated) object {
		g.setPolicy(alwaysAsk + `changes: _
_planned: {for c in changes {(c.after.path): true}}
if _planned["app.out"] != _|_ && _planned["audit.out"] == _|_ {error("app needs its audit")}`)
		plan := g.approved("alice", "app", "audit")
		return object{"plan_id": plan["plan_id"], "only": []string{g.addr("app")}}
	}},
}

func TestNoDoorLetsARefusedChangeThrough(t *testing.T) {
	t.Parallel()
	keys := newSSHKeys(t, "alice", "bob", "mallory")
	for door, open := range serverDoorsAnd(commandDoors) {
		t.Run(door, func(t *testing.T) { refuseAll(t, map[string]string{"main.cue": builtinRoot}, keys, open) })
		t.Run(door+" in HCL", func(t *testing.T) {
			refuseAll(t, map[string]string{"main.tf": builtinRootInHCL}, keys, open)
		})
	}
}

func refuseAll(t *testing.T, files map[string]string, keys string, open func(*estate) toolClient) {
	t.Parallel()
	g := gated{estate: newEstate(t, files), keys: keys}
	g.setPolicy(alwaysAsk)
	g.list("alice")
	g.list("bob")
	g.client = open(g.estate)
	for _, r := range refusals {
		t.Log(r.what)
		wantContains(t, g.client.fails(r.name, "apply-saved-plan", r.prepare(g)).text("message"), r.mention)
		if written, _ := filepath.Glob(filepath.Join(g.dir, "*.out")); len(written) > 0 {
			t.Fatalf("%s let %v through", r.what, written)
		}
	}
	if records := g.run("state", "list", "--json"); strings.Contains(records, `"addr"`) {
		t.Fatalf("the refusals left records: %s", records)
	}
	g.client.ok("apply-saved-plan", g.approved("alice", "app", "audit")).want(t, "status", "applied", "added",
		"2")
	g.run("transcript", "verify")
}
