//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// reading returns source that gives a resource the content of a file.
func (l language) reading(name, file string) string {
	if l == inHCL {
		return strings.Replace(l.declareFile(name, "X"), `"X"`, fmt.Sprintf("file(%q)", file), 1)
	}
	embedded := fmt.Sprintf("_%s: _ @embed(file=%q, type=text)\n", name, file)
	return "@extern(embed)\n\npackage estate\n" + embedded + strings.Replace(l.declareFile(name, "X"), `"X"`, "_"+name, 1)
}

func TestAProposalCarriesTheFilesThatTheSpecificationReads(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		e := newEstate(t, map[string]string{
			l.file: l.filesHead(), "policy." + l.file: l.reading("rules", "data/rules.json"), "data/rules.json": `{"s3": "read"}`,
			"key." + l.file: l.reading("key", "tls.key"), "tls.key": "hidden", "Makefile": "hidden",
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
			agent.fails("forbidden", "plan", object{"files": object{path: "x", "x." + l.file: l.reading("x", path)}})
		}
		for _, path := range []string{"unused.json", ".envrc"} {
			agent.fails("invalid_argument", "plan", object{"files": object{path: "{}"}})
		}

		files := object{"motd.txt": "hello", "motd." + l.file: l.reading("motd", "motd.txt")}
		plan := agent.ok("plan", object{"files": files}).want(t, "status", "needs_approval")
		approveAndApply(e, agent.toolClient, plan)
		if e.read("out/motd") != "hello" || e.read("motd.txt") != "hello" {
			t.Error("the new file did not reach its object")
		}
	})
}

func TestAFileThatIsOnlyReadAsBase64IsListed(t *testing.T) {
	t.Parallel()
	reader := strings.Replace(inHCL.reading("boot", "boot.txt"), "file(", "filebase64 (", 1)
	e := newEstate(t, map[string]string{"main.tf": inHCL.filesHead() + reader, "boot.txt": "hello"})
	wantContains(t, e.startMCP().ok("source", object{}).String(), "boot.txt")
}

func TestOnlyAnEditThatATagBearsOnNeedsAHuman(t *testing.T) {
	inBothLanguages(t, func(t *testing.T, l language) {
		tagged := "env: *\"dev\" | \"prod\" @tag(env)\n_size: {dev: \"small\", prod: \"large\"}\n"
		path, size := `"out/\(env)"`, "_size[env]"
		if l == inHCL {
			tagged = "variable \"env\" { default = \"dev\" }\nlocals { size = { dev = \"small\", prod = \"large\" } }\n"
			path, size = `"out/${var.env}"`, "local.size[var.env]"
		}
		e := l.applied(t, l.filesHead()+tagged+
			strings.Replace(l.declareFile("named", "plain"), `"out/named"`, path, 1)+
			strings.Replace(l.declareFile("sized", "X"), `"X"`, size, 1))
		e.setPolicy("auto_approve: true")
		agent := e.startMCP()
		agent.apply(agent.ok("plan", l.edit("plain", "other")).want(t, "status", "ready"))
		held := agent.ok("plan", l.edit("large", "huge")).want(t, "status", "needs_approval")
		wantContains(t, held.text("verdict.reasons"), "what the edits do depends on")
	})
}
