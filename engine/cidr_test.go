package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine"
)

const importCIDR = "import \"pravo.dev/pravo/cidr\"\n"

func TestCIDRNeedsNoInit(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin"}, "")
	// As in a root that an earlier release initialised.
	e.must(os.Remove(filepath.Join(e.dir, "cue.mod/gen/pravo.dev/pravo/cidr/cidr.cue")))
	e.source(importCIDR + `
prefix: "10.1.0.0/16"
subnets: {}
for i, zone in ["a", "b"] {
	subnets: (zone): $builtin.#Resource.builtin_value & {
		input: (cidr.#Subnet & {"prefix": prefix, newbits: 4, netnum: i}).out
	}
}
mask: $builtin.#Resource.builtin_value & {input: (cidr.#Netmask & {prefix: subnets.b.input}).out}
_last: cidr.#Host & {prefix: "fd00::/8", hostnum: -1}
last: $builtin.#Resource.builtin_value & {input: _last.out}`)
	e.apply(e.plan(engine.PlanRequest{}))
	e.expect()
	for addr, want := range map[string]string{
		"subnets.a": "10.1.0.0/20", "subnets.b": "10.1.16.0/20", "mask": "255.255.240.0",
		"last": "fdff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
	} {
		if got := e.attribute(addr, "input"); got != want {
			t.Errorf("%s is %s, want %s", addr, got, want)
		}
	}

	e.source(importCIDR + `
full: $builtin.#Resource.builtin_value & {input: (cidr.#Host & {prefix: "10.0.0.0/30", hostnum: 4}).out}`)
	_, err := e.tryPlan(engine.PlanRequest{})
	expectError(t, err, engine.InvalidSpec, "10.0.0.0/30 has no host number 4", "main.cue:4")
}

func TestCIDROfAnUnknownIsUnknownUntilTheApply(t *testing.T) {
	t.Parallel()
	e := newEstate(t, []string{"builtin", "random"}, importCIDR+`
n: $random.#Resource.random_integer & {min: 7, max: 7}
_subnet: cidr.#Subnet & {prefix: "10.0.0.0/16", newbits: 8, netnum: n.result}
subnet: $builtin.#Resource.builtin_value & {input: _subnet.out}
host: $builtin.#Resource.builtin_value & {input: (cidr.#Host & {prefix: subnet.input, hostnum: n.result}).out}
mask: $builtin.#Resource.builtin_value & {input: (cidr.#Netmask & {prefix: _subnet.out}).out}`)
	doc := e.plan(engine.PlanRequest{})
	for _, c := range doc.Changes {
		if got := string(c.After["input"]); c.Addr != "n" && got != `{"$unknown":true}` {
			t.Errorf("%s is planned as %s", c.Addr, got)
		}
	}
	e.apply(doc)
	e.expect()
	for addr, want := range map[string]string{"subnet": "10.0.7.0/24", "host": "10.0.7.7", "mask": "255.255.255.0"} {
		if got := e.attribute(addr, "input"); got != want {
			t.Errorf("%s is %s, want %s", addr, got, want)
		}
	}
}
