//go:build linux

package main_test

import "testing"

func TestRunawayEvaluationIsRefusedAndTheServerGoesOn(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	client := e.startMCP("--eval-memory", "256MiB", "--max-resources", "50")
	const resource = "r: $builtin.#Resource.builtin_value & {input: "
	for flag, source := range map[string]string{
		"--eval-memory":   `import "strings"` + "\n" + resource + `strings.Repeat(strings.Repeat("x", 999999), 999999)}`,
		"--max-resources": `import "list"` + "\n" + `for i in list.Range(0, 100, 1) {many: "\(i)": $builtin.#Resource.builtin_id}`,
	} {
		files := object{"runaway.cue": "package quickstart\n" + source}
		client.fails("limit_exceeded", "plan", object{"files": files}).want(t, "details.limit", flag)
		client.ok("plan", object{}).want(t, "status", "needs_approval")
	}
	client.fails("limit_exceeded", "reserve", object{"addrs": []string{"config"}, "ttl": "25h"}).want(t,
		"details.limit", "--max-reservation")
}
