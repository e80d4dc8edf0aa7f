//go:build linux

package main_test

import (
	"strings"
	"testing"
)

// computing returns source that gives a resource the value of an expression.
func (l language) computing(name, expression string) string {
	return strings.Replace(l.declareFile(name, "X"), `"X"`, expression, 1)
}

// lateFile is a file that a colleague adds after a proposal was approved, and what the refusal must then say.
type lateFile struct {
	proposal     object
	text, reason string
}

// wantStale checks that each late file keeps its proposal from being written.
func (l language) wantStale(t *testing.T, e *estate, agent *mcpClient, cases map[string]lateFile) {
	late := "late." + l.file
	head := l.pick("package estate\n", "")
	for name, c := range cases {
		e.write(late, head)
		before := e.read(l.file) + e.read("rules.txt")
		id := agent.ok("plan", c.proposal).text("plan_id")
		e.run("approve", id, "--yes")
		e.write(late, head+c.text)
		refusal := agent.fails("stale_plan", "apply-saved-plan", object{"plan_id": id}).text("message")
		if !strings.Contains(refusal, c.reason) || e.read(l.file)+e.read("rules.txt") != before {
			t.Errorf("%s: the root was written, or the refusal lacks %q: %s", name, c.reason, refusal)
		}
	}
}

func TestAnApprovedProposalChangesNothingThatCameAfterItInCUE(t *testing.T) {
	t.Parallel()
	l := inCUE
	root := l.filesHead() + "_size: \"small\"\n" + l.computing("sized", "_size") + l.declareFile("flag", "on")
	e := newEstate(t, map[string]string{l.file: root, "rules.txt": ""})
	grow := l.edit("small", "large")
	l.wantStale(t, e, e.startMCP(), map[string]lateFile{
		"a conflict":          {grow, `_size: "small"`, "does not evaluate with the proposed files"},
		"a half-written file": {grow, "half: {", "does not evaluate"},
		"a guard": {
			grow, `if flag.content == "on" {` + l.computing("extra", "_size") + "}", "depends on the values of others",
		},
		"a setting": {grow, `if _size == "large" {$settings: state: path: "other"}`, "another change to $settings"},
	})
}

func TestAnApprovedProposalChangesNothingThatCameAfterItInHCL(t *testing.T) {
	t.Parallel()
	l := inHCL
	const locals = "locals {\n  size  = \"small\"\n  label = \"${timestamp()}-old\"\n}\n"
	root := l.filesHead() + locals + l.declareFile("flag", "on") + l.reading("rules", "rules.txt") +
		l.computing("sized", "local.size") + l.computing("labelled", "local.label")
	e := newEstate(t, map[string]string{l.file: root, "rules.txt": "read"})
	agent := e.startMCP()
	relabel := l.edit("-old", "-new")
	permit := object{"edits": []object{{"path": "rules.txt", "old": "read", "new": "write"}}}
	const reason = "another change to builtin_file.extra"
	l.wantStale(t, e, agent, map[string]lateFile{
		"a reader of a local value": {relabel, l.computing("extra", "local.label"), reason},
		"a checksum of a file":      {permit, l.computing("extra", `filesha256("rules.txt")`), reason},
		"a count": {
			l.edit("small", "large"), l.computing("extra", "local.size\n  count = length(builtin_file.flag.content)"),
			"depends on the values of others",
		},
	})

	e.write("late."+l.file, l.computing("extra", "local.label"))
	relabel["only"] = []string{"builtin_file.labelled"}
	wantContains(t, agent.fails("forbidden", "plan", relabel).text("message"), "builtin_file.extra")
}
