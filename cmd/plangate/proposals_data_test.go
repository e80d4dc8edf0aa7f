//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// reading returns source that gives a resource the content of a file.
func (d dialect) reading(name, file string) string {
	if d.name == "hcl" {
		return strings.Replace(d.declare(name, "X"), `"X"`, fmt.Sprintf("file(%q)", file), 1)
	}
	embedded := fmt.Sprintf("_%s: _ @embed(file=%q, type=text)\n", name, file)
	return "@extern(embed)\n\npackage estate\n" + embedded + strings.Replace(d.declare(name, "X"), `"X"`, "_"+name, 1)
}

func TestAProposalCarriesTheFilesThatTheSpecificationReads(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, d dialect) {
		e := newEstate(t, map[string]string{
			d.file: d.head, "policy." + d.file: d.reading("rules", "data/rules.json"), "data/rules.json": `{"s3": "read"}`,
			"key." + d.file: d.reading("key", "tls.key"), "tls.key": "hidden", "Makefile": "hidden",
		})
		e.run("apply", "--auto-approve")
		e.setPolicy("auto_approve: true")
		agent := e.startMCP()
		listed := agent.ok("source", object{}).String()
		if !strings.Contains(listed, "rules.json") || strings.Contains(listed, "tls.key") {
			t.Errorf("source lists %s", listed)
		}
		agent.ok("source", object{"path": "data/rules.json"}).want(t, "text", `{"s3": "read"}`)
		edit := object{"edits": []object{{"path": "data/rules.json", "old": "read", "new": "write"}}}
		agent.apply(agent.ok("plan", edit))
		if e.read("out/rules") != `{"s3": "write"}` || e.read("data/rules.json") != e.read("out/rules") {
			t.Errorf("the object has %s", e.read("out/rules"))
		}

		for _, path := range []string{"tls.key", "Makefile"} {
			agent.fails("invalid_argument", "source", object{"path": path})
			agent.fails("forbidden", "plan", object{"edits": []object{{"path": path, "old": "hidden", "new": "x"}}})
			agent.fails("forbidden", "plan", object{"files": object{path: "x", "x." + d.file: d.reading("x", path)}})
		}
		for _, path := range []string{"unused.json", ".envrc"} {
			agent.fails("invalid_argument", "plan", object{"files": object{path: "{}"}})
		}

		files := object{"motd.txt": "hello", "motd." + d.file: d.reading("motd", "motd.txt")}
		plan := agent.ok("plan", object{"files": files}).want(t, "status", "needs_approval")
		approveAndApply(e, agent.toolClient, plan)
		if e.read("out/motd") != "hello" || e.read("motd.txt") != "hello" {
			t.Error("the new file did not reach its object")
		}
	})
}

func TestOnlyAnEditThatATagBearsOnNeedsAHuman(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, d dialect) {
		tagged := "env: *\"dev\" | \"prod\" @tag(env)\n_size: {dev: \"small\", prod: \"large\"}\n"
		path, size := `"out/\(env)"`, "_size[env]"
		if d.name == "hcl" {
			tagged = "variable \"env\" { default = \"dev\" }\nlocals { size = { dev = \"small\", prod = \"large\" } }\n"
			path, size = `"out/${var.env}"`, "local.size[var.env]"
		}
		e := d.applied(t, d.head+tagged+
			strings.Replace(d.declare("named", "plain"), `"out/named"`, path, 1)+
			strings.Replace(d.declare("sized", "X"), `"X"`, size, 1))
		e.setPolicy("auto_approve: true")
		agent := e.startMCP()
		agent.apply(agent.ok("plan", d.edit("plain", "other")).want(t, "status", "ready"))
		held := agent.ok("plan", d.edit("large", "huge")).want(t, "status", "needs_approval")
		wantContains(t, held.text("verdict.reasons"), "what the edits do depends on")
	})
}
