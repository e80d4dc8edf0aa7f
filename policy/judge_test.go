package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// plan has a known, an unknown and a secret file mode, a deletion, and a type with no mode.
const plan = `{"actor": "agent", "tags": {"env": "prod"},
 "summary": {"add": 4, "change": 1, "destroy": 2, "read": 0, "blast_radius": 7},
 "changes": [
  {"addr": "known", "mode": "managed", "type": "file", "action": "create", "before": null, "reasons": null,
   "after": {"id": {"$unknown": true}, "perm": "0644", "size": 7227701560655103597, "labels": {"team": "a"}, "ports": [80, -1.5]}},
  {"addr": "server", "mode": "managed", "type": "pet", "action": "replace", "before": {"id": "x"}, "after": {"id": {"$unknown": true}},
   "reverts": {"actor": "bob", "txn": "t"}},
  {"addr": "later", "mode": "managed", "type": "file", "action": "create", "before": null,
   "after": {"id": {"$unknown": true}, "perm": {"$unknown": true}, "size": {"$unknown": true}, "labels": {"$unknown": true}, "ports": [80, {"$unknown": true}]}},
  {"addr": "secret", "mode": "managed", "type": "key", "action": "update", "before": {"perm": {"$sensitive": true}}, "after": {"perm": {"$sensitive": true}}},
  {"addr": "old", "mode": "managed", "type": "pet", "action": "delete", "before": {"id": "y"}, "after": null, "uncertain": true}
 ]}`

const imports = "import (\n\"list\"\n\"strings\"\n\"encoding/json\"\n)\n_use: [list.Sum([]), strings.ToUpper(\"\"), json.Marshal(1)]\n"

// outcome describes a policy's answer in one line.
func outcome(text, document string) string {
	p, err := policy.Parse("p.cue", []byte(text))
	var result *policy.Result
	if err == nil {
		result, err = p.Judge([]byte(document))
	}
	if _, ok := errors.AsType[*policy.InvalidError](err); ok {
		return "invalid: " + err.Error()
	}
	switch {
	case err != nil:
		return "error: " + err.Error()
	case len(result.Violations) > 0:
		return fmt.Sprint("deny: ", result.Violations)
	case len(result.RequireApproval) > 0:
		return fmt.Sprintf("approve by %d: %q", result.MinApprovals, result.RequireApproval)
	case result.AutoApprove:
		return "auto"
	}
	return "pass"
}

type row struct{ policy, kind, mention string }

func check(t *testing.T, rows []row) {
	t.Helper()
	for _, r := range rows {
		if got := outcome(imports+r.policy, plan); !strings.HasPrefix(got, r.kind) || !strings.Contains(got, r.mention) {
			t.Errorf("%s\n got %s\nwant %s, mentioning %q", r.policy, got, r.kind, r.mention)
		}
	}
}

func TestConflictsAndErrorsDeny(t *testing.T) {
	check(t, []row{
		{`changes: [...{addr: string, mode: string, action: string
			if mode == "managed" && (action == "delete" || action == "replace") {error("\(addr): \(action) is not allowed")}}]`,
			"deny", "[changes.1: server: replace is not allowed changes.4: old: delete is not allowed]"},
		{`changes: [...{action: !="delete"}]`, "deny", "changes.4.action: old: invalid value"},
		{`summary: blast_radius: <=5`, "deny", "summary.blast_radius"},
		{`summary: blast_radius: <=7`, "pass", ""},
		{`changes: _, for c in changes if c.action == "delete" {error("no \(c.addr)")}`, "deny", "no old"},
		{`changes: _, _n: len([for c in changes if c.action == "create" {c}]) & <2`, "deny", ""},
		{`changes: list.MaxItems(4)`, "deny", ""},
		{`changes: list.MaxItems(5)`, "pass", ""},
		{`changes: [...matchN(0, [{action: "delete"}])]`, "deny", "changes.4"},
		{`changes: [...matchN(0, [{action: "import"}])]`, "pass", ""},
		{`#C: {action: !="import", ...}, changes: [...#C]`, "pass", ""},
		{`tags: close({team?: string})`, "deny", "tags.env"},
		{`tags: env: "prod"`, "pass", ""},
		{`tags: team: "a"`, "deny", "tags.team: is not set"},
		{`tags: team?: "a"`, "pass", ""},
		{`reason: =~"^TICKET-"`, "deny", "reason"},
		{`destroy: true`, "deny", "destroy"},
		{`changes: [...{uncertain: false}]`, "deny", "changes.4.uncertain"},
		{`changes: [{after: size: 7227701560655103597}, ...]`, "pass", ""},
		{`changes: [{after: size: 7227701560655103598}, ...]`, "deny", ""},
		{`changes: [{after: ports: [80, -1.5]}, ...]`, "pass", ""},
		{`changes: [{after: labels: owner: string}, ...]`, "deny", "known: is not set"},
	})
}

func TestAnswers(t *testing.T) {
	check(t, []row{
		{``, "pass", ""},
		{`auto_approve: true`, "auto", ""},
		{`actor: _, if actor == "ci" {auto_approve: true}`, "pass", ""},
		{`summary: _, auto_approve: summary.destroy < 3`, "auto", ""},
		{`changes: _, auto_approve: true, min_approvals: 2
			for c in changes if c.action == "delete" {require_approval: (c.addr): "deletes \(c.addr)"}`, "approve by 2", `["old: deletes old"]`},
		{`changes: _, for c in changes if c.uncertain {require_approval: (c.addr): "x"}`, "approve", `["old: x"]`},
		{`changes: _, for c in changes if c.uncertain != _|_ {require_approval: (c.addr): "x"}`, "approve", `["old: x"]`},
		{`changes: _, for c in changes if c.reverts != _|_ {require_approval: (c.addr): c.reverts.actor}`, "approve", `["server: bob"]`},
		{`changes: _, for c in changes for r in c.reasons {require_approval: (c.addr): r}`, "pass", ""},
		{`files: _, auto_approve: len(files) == 0`, "auto", ""},
	})
}

func TestMistakesMakeAPolicyInvalid(t *testing.T) {
	check(t, []row{
		{`chnages: [...{action: "create"}]`, "invalid", "no field chnages"},
		{`auto_aprove: true`, "invalid", "no field auto_aprove"},
		{`changes: [...{acton: "create"}]`, "invalid", "no field changes.*.acton"},
		{`changes: [...{acton?: "create"}]`, "invalid", "acton"},
		{`summary: destroyed: 0`, "invalid", "summary.destroyed"},
		{`changes: _, for c in changes if c.acton != _|_ {error("x")}`, "invalid", "acton"},
		{`changes: _, for c in changes if c.type == "none" if c.adr == "a" {error("x")}`, "invalid", "adr"},
		{`changes: _, for c in changes if c.type == "none" {require_aproval: a: "x"}`, "invalid", "require_aproval"},
		{`changes: _, _d: [for c in changes {c}], for d in _d if (*d.acton | "") == "x" {error("x")}`, "invalid", "acton"},
		{`#C: {acton: string, ...}, changes: [...#C]`, "invalid", "acton"},
		{`changes: _, for c in changes if c.action == "destroy" {error("x")}`, "invalid", `never "destroy"`},
		{`changes: [...{action: !="remove"}]`, "invalid", `never "remove"`},
		{`changes: _, for c in changes if list.Contains(["delte"], c.action) {error("x")}`, "invalid", `never "delte"`},
		{`changes: [{after: prem: "0644"}, ...]`, "invalid", "known has no attribute prem"},
		{`changes: _, for c in changes if c.addr == "known" if c.after.prem == "0777" {error("x")}`, "invalid", "prem"},
		{`changes: _, _r: {for c in changes if c.addr == "known" if c.after.prem == "0777" {error("x")}}`, "invalid", "prem"},
		{`changes: _, if "\({a: b, b: changes[0].after.prem}.a)" == "0777" {error("x")}`, "invalid", "prem"},
		{`changes: _, #a: #b, #b: changes[0].after.prem, if "x\(#a)" == "x0777" {error("x")}`, "invalid", "prem"},
		{`changes: _, for c in changes if c.addr == "known" {let v = {a: b, b: c.after.prem}, if "\(v.a)" == "0777" {error("x")}}`, "invalid", "prem"},
		{`for c in changes {}`, "invalid", `"changes: _"`},
		{`changes: _, for c in changes if c.addr > 5 {error("x")}`, "invalid", "invalid operands"},
		{`summary: _, auto_approve: 1/summary.read > 0`, "invalid", ""},
		{`auto_approve: "yes"`, "invalid", "true or false"},
		{`auto_approve: bool`, "invalid", "true or false"},
		{`min_approvals: 0`, "invalid", "at least 1"},
		{`require_approval: true`, "invalid", "struct of reasons"},
		{`require_approval: ["a"]`, "invalid", "struct of reasons"},
		{`changes: _, for c in changes {require_approval: (c.addr): true}`, "invalid", "struct of reasons"},
		{`changes: _, for c in changes if c.addr == "known" if c.after.prem == "0777" {require_approval: a: "b"}`, "invalid", "prem"},
		{`require_approval: a: true`, "invalid", "struct of reasons"},
		{`permit: type: ["http"]`, "invalid", "permit takes"},
		{`actor: _, if actor == "a" {permit: types: ["http"]}`, "invalid", "under a condition"},
		{`#T: {a?: #T, b?: #T}, changes: [...{after: null | #T}]`, "invalid", "recursive"},
		{`changes: [`, "invalid", "p.cue:7"},
	})
}

func TestHiddenValuesNeverSatisfyAConstraint(t *testing.T) {
	files := func(rule string) string { return `changes: [...{type: _, if type == "file" {` + rule + `}}]` }
	check(t, []row{
		{files(`after: perm: "0644"`), "deny", "changes.2: later: after.perm is not known until apply"},
		{files(`after: perm: !="0777"`), "deny", "later: after.perm"},
		{files(`after: perm?: "0644" | "0600"`), "deny", "later: after.perm"},
		{files(`after: perm: strings.MinRunes(1)`), "deny", "later: after.perm"},
		{files(`after: [=~"^pe"]: !="0777"`), "deny", "later: after.perm"},
		{files(`after: labels: team: "a"`), "deny", "later: after.labels"},
		{files(`after: labels: [string]: !="b"`), "deny", "later: after.labels"},
		{files(`after: ports: [...<100]`), "deny", "later: after.ports.1"},
		{files(`after: null | {perm: !="0777"}`), "approve", "later: after.perm"},
		{files(`after: perm: string`), "pass", ""},
		{`changes: [...{type: _, if type == "key" {after: perm: !="0777"}}]`, "deny", "secret: after.perm is secret"},
		{`changes: [...{type: _, if type == "key" {after: perm: $sensitive: true}}]`, "pass", ""},
		{`changes: _, for c in changes if c.type == "file" {_ok: (c.addr): c.after.perm & !="0777"}`, "deny", "later: after.perm"},
		{`#Safe: {perm: !="0777", ...}` + "\n" + files(`after: #Safe`), "deny", "later: after.perm"},
	})
}

func TestConditionsOnHiddenValuesNeedApproval(t *testing.T) {
	var rows []row
	for _, clauses := range []string{
		`if c.after.perm == "0777"`,
		`if c.after.perm != "0644"`,
		`if c.after["perm"] =~ "7$"`,
		`if c.after.size < 5`,
		`if "\(c.after.perm)" == "0777"`,
		`if strings.HasSuffix(c.after.perm, "7")`,
		`if list.Contains(["0777"], c.after.perm)`,
		`if list.Contains(c.after.ports, 22)`,
		`if strings.Contains(json.Marshal(c.after.labels), "evil")`,
		`if (*c.after.perm | "") == "0777"`,
		`if (c.after.perm & "0777") != _|_`,
		`if (c & {after: perm: "0777"}) != _|_`,
		`if c.after.labels.evil != _|_`,
		`if c.after.perm == null`,
		`if len(c.after.labels) > 3`,
		`if c.after.ports == [80, 22]`,
		`for k, v in c.after.labels if k == "evil"`,
		`for k, v in c.after if k == "perm" if v == "0777"`,
		`for p in c.after.ports if p == 22`,
		`for name in ["perm"] if c.after[name] == "0777"`,
		`if c.after[strings.ToLower("PERM")] == "0777"`,
		`let a = c.after let p = a.perm if p == "0777"`,
		`if {x: c.after}.x.perm == "0777"`,
		`if [c][0].after.perm == "0777"`,
		`if (_bad & {in: c}).out`,
		`if _byAddr[c.addr].perm == "0777"`,
		`if _modes[c.addr] == "0777"`,
		`for d in list.Concat([[c], []]) if d.after.perm == "0777"`,
	} {
		rows = append(rows, row{`changes: _, auto_approve: true
			#bad: {in: _, out: in.after.perm == "0777"}
			for c in changes if c.type == "file" ` + strings.ReplaceAll(clauses, "_bad", "#bad") + ` {require_approval: hit: "x"}
			_byAddr: {for c in changes {(c.addr): c.after}}
			_modes: {}
			for c in changes if c.type == "file" {_modes: (c.addr): c.after.perm}`, "approve", "later: after."})
	}
	check(t, append(rows,
		row{`changes: [...{type: _, after: _, if type == "file" if after.perm == "0777" {error("x")}}]`, "approve", "later: after.perm is not known until apply, so the rule at p.cue:7"},
		row{`changes: [...{type: _, if type == "file" {after: {perm: string, if perm != "0644" {error("x")}}}}]`, "approve", "later: after.perm"},
		row{`changes: [...{type: _, if type == "file" {after: A={if A.perm != "0644" {error("x")}}}}]`, "approve", "later: after.perm"},
		row{`changes: _, for c in changes if c.type == "key" if c.before.perm != c.after.perm {error("x")}`, "approve", "secret: after.perm is secret"},
		row{`changes: _, auto_approve: changes[2].after.perm != "0777"`, "approve", "later"},
		row{`changes: _, for c in changes if c.type == "file" if c.after.perm == "0777" {min_approvals: 3, require_approval: a: "x"}`, "approve by 3", ""},
		row{`_quorum: 3, let Q = _quorum, changes: _, for c in changes if c.type == "file" if c.after.perm == "0777" {min_approvals: Q}`, "approve by 3", ""},
		row{`changes: _, for c in list.Reverse(changes) if c.type == "file" if c.after.perm == "0644" {error("bad \(c.addr)")}`, "deny", "bad known"},
		row{`changes: _, for i in [2, 0] if changes[i].after.perm == "0644" {error("bad \(changes[i].addr)")}`, "deny", "bad known"},
	))
}

func TestHiddenValuesThatNoRuleReadsDoNotMatter(t *testing.T) {
	check(t, []row{
		{`changes: _, for c in changes if c.addr == "known" if c.after.perm == "0777" {error("x")}`, "pass", ""},
		{`changes: _, for c in changes if strings.HasPrefix(c.addr, "kn") {if c.after.perm == "0777" {error("x")}}`, "pass", ""},
		{`changes: _, _watch: ["known"], for c in changes if list.Contains(_watch, c.addr) if c.after.perm == "0777" {error("x")}`, "pass", ""},
		{`changes: _, _watch: known: true, for c in changes if _watch[c.addr] != _|_ if c.after.perm == "0777" {error("x")}`, "pass", ""},
		{`changes: _, for c in changes if c.after != null if c.addr == "none" {error("x")}`, "pass", ""},
		{`changes: _, _new: [for c in changes if c.action == "create" {c}], auto_approve: len(_new) == 2 && _new[0].after.perm == "0644"`, "auto", ""},
		{`changes: _, for c in changes if c.type == "file" if c.after.perm.$unknown != _|_ {error("\(c.addr) must be known")}`, "deny", "later must be known"},
	})
}

func TestPolicyCannotReachOutside(t *testing.T) {
	for _, text := range []string{
		"import \"tool/file\"\n_f: file.Read & {filename: \"plan.json\"}",
		"import \"example.com/rules\"\nrules",
		"@extern(embed)\npackage p\n_x: _ @embed(file=\"plan.json\")",
		"@experiment(try)\npackage p",
	} {
		if got := outcome(text, plan); !strings.Contains(got, "a policy may") {
			t.Errorf("%s\n got %s", text, got)
		}
	}
}

func TestPolicySavedOnWindowsIsTheSamePolicy(t *testing.T) {
	clean := "package p\n\nrequire_approval: all: \"\"\"\n\tone\n\ttwo\n\t\"\"\"\n"
	saved := "\xef\xbb\xbf" + strings.ReplaceAll(clean, "\n", "\r\n")
	if got, want := outcome(saved, plan), `approve by 1: ["all: one\ntwo"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if policy.Digest([]byte(saved)) != policy.Digest([]byte(clean)) {
		t.Error("the digests differ")
	}
	if got := outcome("\xff\xfea\x00:\x00", plan); !strings.Contains(got, "UTF-16") {
		t.Errorf("UTF-16 gives %s", got)
	}
}

func TestPermit(t *testing.T) {
	p, err := policy.Parse("p.cue", []byte("permit: types: [\"http\"]\npermit: outside_root: true\nactor: \"nobody\""))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%+v", p.Permit().Union(policy.Permit{Types: []string{"external", "http"}, Env: []string{"A"}}))
	if want := "{Types:[external http] ProviderPaths:false ProviderConfig:false Env:[A] OutsideRoot:true}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatIsNoPlanDocumentIsAnError(t *testing.T) {
	for _, document := range []string{"", "null", "[]", `{"kind": "error"}`} {
		if got := outcome("auto_approve: true", document); !strings.HasPrefix(got, "error: reading the plan document") {
			t.Errorf("%q gives %s", document, got)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	policies := map[string]string{
		"pattern":   `changes: [...{addr: _, action: _, if action == "delete" {error("\(addr) may not go")}}]`,
		"approvals": `changes: _, for c in changes if c.action == "create" {require_approval: (c.addr): "creates"}`,
		"attribute": `changes: _, for c in changes if c.type == "file" if c.after.perm == "0777" {error("open")}`,
		"loop":      `changes: _, for c in changes if c.action == "create" {error("\(c.addr) may not come")}`,
		"denials":   `changes: [...{addr: _, action: _, if action == "create" {error("\(addr) may not come")}}]`,
	}
	for name, text := range policies {
		for _, size := range []int{1, 1000, 10000} {
			changes := make([]string, size)
			for i := range changes {
				changes[i] = fmt.Sprintf(`{"addr": "f%d", "mode": "managed", "type": "file", "action": "create", "before": null,
					"after": {"id": {"$unknown": true}, "perm": "0644", "filename": "f.txt", "content": "text"}}`, i)
			}
			document := []byte(`{"changes": [` + strings.Join(changes, ",") + `]}`)
			b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
				p, err := policy.Parse("p.cue", []byte(text))
				for err == nil && b.Loop() {
					_, err = p.Judge(document)
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
