//go:build linux

package main_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// filesHead begins a root whose resources are files.
func (l language) filesHead() string { return l.pick(builtinRoot, builtinRootInHCL) }

func (l language) fileAddress(name string) string { return l.pick(name, "builtin_file."+name) }

func (l language) declareFile(name, content string) string {
	format := l.pick(
		"\n%[1]s: $builtin.#Resource.builtin_file & {\n\tpath:    \"out/%[1]s\"\n\tcontent: %[2]q\n}\n",
		"\nresource \"builtin_file\" %[1]q {\n  path    = \"out/%[1]s\"\n  content = %[2]q\n}\n")
	return fmt.Sprintf(format, name, content)
}

// services returns a file of resources s0, s1 and so on, whose contents are "s0 size=1" and the like.
func (l language) services(count int) string {
	text := l.filesHead()
	for i := range count {
		text += l.declareFile(fmt.Sprint("s", i), fmt.Sprintf("s%d size=1", i))
	}
	return text
}

func (l language) applied(t *testing.T, text string) *estate {
	e := newEstate(t, map[string]string{l.file: text})
	e.run("apply", "--auto-approve")
	return e
}

func (l language) edit(old, replacement string) object {
	return object{"edits": []object{{"path": l.file, "old": old, "new": replacement}}}
}

func (l language) whole(text, old, replacement string) object {
	return object{"files": object{l.file: strings.Replace(text, old, replacement, 1)}}
}

func (c toolClient) apply(plan object) object {
	c.t.Helper()
	return c.ok("apply-saved-plan", object{"plan_id": plan["plan_id"], "wait": "2m"}).want(c.t, "status", "applied")
}

func TestAWholeFileFromAnOldCopyErasesNobodysWork(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		e := l.applied(t, l.services(3))
		e.setPolicy("auto_approve: true")
		daemon := e.startDaemon()
		connect := func() *mcpClient { return e.startMCP("--connect", "unix:"+daemon.socket) }
		a, b, c := connect(), connect(), connect()
		read := a.ok("source", object{"path": l.file})
		text := read.text("text")
		b.ok("source", object{"path": l.file})

		a.apply(a.ok("plan", l.whole(text, "s0 size=1", "s0 size=2")))
		b.apply(b.ok("plan", l.whole(text, "s1 size=1", "s1 size=3")))
		wantContains(t, e.read(l.file), "s0 size=2", "s1 size=3")

		// A goes on from its own text, which it has not read back.
		a.apply(a.ok("plan", l.whole(text, "s0 size=1", "s0 size=4")))
		wantContains(t, e.read(l.file), "s0 size=4", "s1 size=3")

		conflicting := l.whole(text, "s1 size=1", "s1 size=5")
		conflicting["base"] = object{l.file: read["hash"]}
		wantContains(t, c.fails("stale_plan", "plan", conflicting).text("message"), l.file+":", "size=3", "size=5")
		conflicting["base"] = object{l.file: "a hash that nobody gave"}
		c.fails("stale_plan", "validate", conflicting)
	})
}

func TestApprovedEditsOfOneFileAllApplyUnlessTheyConflict(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		saved := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
		e := l.applied(t, saved(l.services(4)))
		agent := e.startMCP()
		approved := func(arguments object) object {
			plan := agent.ok("plan", arguments).want(t, "status", "needs_approval")
			e.run("approve", plan.text("plan_id"), "--yes")
			return plan
		}
		last := "s3 size=1\"\n}\n"
		first := approved(l.edit("s0 size=1", "s0 size=2"))
		second := approved(l.edit(last, last+l.declareFile("added", "x")))
		rival := approved(l.edit("s0 size=1", "s0 size=3"))
		twin := approved(l.edit("s1 size=1\"\n}\n", "s1 size=1\"\n}\n"+l.declareFile("added", "y")))
		agent.apply(first)
		agent.apply(second)
		refusal := agent.fails("stale_plan", "apply-saved-plan", object{"plan_id": rival["plan_id"]})
		wantContains(t, refusal.text("message"), "conflict at "+l.file, "size=2", "size=3")
		agent.fails("stale_plan", "apply-saved-plan", object{"plan_id": twin["plan_id"]})

		want := saved(strings.Replace(l.services(4), "s0 size=1", "s0 size=2", 1) + l.declareFile("added", "x"))
		if got := e.read(l.file); got != want {
			t.Errorf("the file is\n%q\nwant\n%q", got, want)
		}
		agent.ok("plan", object{}).want(t, "status", "empty")
	})
}

func TestOneValueAmongManyCostsThreeSmallCalls(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		e := l.applied(t, l.services(300))
		e.setPolicy("auto_approve: true")
		agent := e.startMCP()
		found := agent.ok("source", object{"search": "S217 size"})
		line := found.text("matches.0.text")
		plan := agent.ok("plan", l.edit(line, strings.Replace(line, "size=1", "size=100", 1)))
		result := agent.apply(plan)
		if spent := len(found.String() + plan.String() + result.String()); spent >= 3000 {
			t.Errorf("the results take %d bytes:\n%s\n%s\n%s", spent, found, plan, result)
		}
		wantContains(t, e.read("out/s217"), "size=100")

		declared := agent.ok("source", object{"addr": l.fileAddress("s21")}).list("matches")
		if len(declared) != 1 || declared[0].text("text") != strings.TrimSpace(l.declareFile("s21", "s21 size=1")) {
			t.Errorf("the declarations of s21 are %v", declared)
		}
		agent.fails("not_found", "source", object{"addr": l.fileAddress("s300")})
	})
}

func TestABadEditSaysWhatIsWrong(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		agent := l.applied(t, l.services(2)).startMCP()
		for old, words := range map[string]string{
			"size=1": "occurs 2 times", "size=9": "does not occur", "": "old is empty", "s1   size=1": `has "s1 size=1"`,
		} {
			wantContains(t, agent.fails("invalid_argument", "plan", l.edit(old, "x")).text("message"), words)
		}
		agent.fails("invalid_argument", "plan", object{"edits": []object{{"path": l.file, "old": "s1 size=1"}}})
		agent.fails("not_found", "plan", object{"edits": []object{{"path": "x" + l.file, "old": "a", "new": "b"}}})
	})
}

func TestADryRunStoresNothingAndUndoKeepsLaterWork(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		e := l.applied(t, l.services(2))
		agent := e.startMCP()
		before := agent.ok("list-plans", object{}).String()
		whatIf := agent.ok("plan", object{"replace": []string{l.fileAddress("s0")}, "dry_run": true})
		whatIf.want(t, "status", "needs_approval", "changes.0.action", "replace")
		if whatIf["plan_id"] != nil || agent.ok("list-plans", object{}).String() != before {
			t.Errorf("a dry run was stored: %s", whatIf)
		}

		extra := "extra" + l.file
		mistake := l.edit("s0 size=1", "s0 size=2")
		mistake["files"] = object{extra: l.pick("package estate\n", "") + l.declareFile("new", "x")}
		txn := approveAndApply(e, agent.toolClient, agent.ok("plan", mistake))["txn"]
		approveAndApply(e, agent.toolClient, agent.ok("plan", l.edit("s1 size=1", "s1 size=3")))
		undo := agent.ok("plan", object{"undo": txn, "reason": "too big"})
		wantContains(t, e.run("show", undo.text("plan_id")), fmt.Sprintf("undo %s: too big", txn))
		approveAndApply(e, agent.toolClient, undo)
		want := strings.Replace(l.services(2), "s1 size=1", "s1 size=3", 1)
		if e.read(l.file) != want || e.exists(extra) || e.exists("out/new") || e.read("out/s0") != "s0 size=1" {
			t.Errorf("after the undo, the file is\n%s", e.read(l.file))
		}
		agent.fails("not_found", "plan", object{"undo": "txn-000000000000"})
		applies := agent.ok("log", object{}).list("transactions")
		agent.fails("invalid_argument", "plan", object{"undo": applies[len(applies)-1]["txn"]})
	})
}

func TestEightAgentsShareOneFile(t *testing.T) {
	const agents, rounds = 8, 3
	inBothLanguages(t, func(t *testing.T, l language) {
		e := l.applied(t, l.services(agents))
		e.setPolicy("auto_approve: true")
		daemon := e.startDaemon()
		var all sync.WaitGroup
		wanted := make([][]string, agents)
		for i := range agents {
			agent := e.startMCP("--connect", "unix:"+daemon.socket, "--actor", fmt.Sprint("agent", i))
			all.Go(func() {
				wanted[i] = l.work(t, agent.toolClient, i, rounds)
			})
		}
		all.Wait()
		for _, texts := range wanted {
			wantContains(t, e.read(l.file), texts...)
		}
		e.startMCP().ok("plan", object{}).want(t, "status", "empty")
	})
}

// work has one agent change its own service and add others, and returns the texts that the file must then have.
func (l language) work(t *testing.T, agent toolClient, number, rounds int) (wanted []string) {
	random := rand.New(rand.NewPCG(uint64(number), 19))
	name := fmt.Sprint("s", number)
	content := name + " size=1"
	for round := range rounds {
		next := fmt.Sprintf("%s size=%d", name, round+2)
		arguments := l.edit(content, next)
		if random.IntN(2) == 0 {
			added := l.declareFile(fmt.Sprintf("%s_%d", name, round), "added")
			text := agent.call("source", object{"path": l.file}).text("text")
			arguments = l.whole(text+added, content, next)
			wanted = append(wanted, added)
		}
		plan := agent.call("plan", arguments)
		result := agent.call("apply-saved-plan", object{"plan_id": plan["plan_id"], "wait": "2m"})
		if result.text("status") != "applied" {
			t.Errorf("agent %d, round %d: %s\n%s", number, round, plan, result)
			return nil
		}
		content = next
	}
	return append(wanted, l.declareFile(name, content))
}
