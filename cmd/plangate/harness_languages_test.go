//go:build linux

package main_test

import (
	"fmt"
	"strings"
	"testing"
)

// language writes things of the test provider in CUE or in HCL, so that one test serves both.
type language struct {
	name, file, head string
	// thing is the format of a declaration, from its name and its attributes.
	thing string
	// assign stands between an attribute's name and its value, and prefix before a thing's name in its address.
	assign, prefix string
}

var (
	inCUE = language{
		name: "CUE", file: "main.cue", assign: ": ",
		head: `package estate

import "pravo.dev/providers/plangate/test"

$test: test.#Provider & {dir: "world"}
`,
		thing: "%s: $test.#Resource.test_thing & {\n%s}\n",
	}
	inHCL = language{
		name: "HCL", file: "main.tf", assign: " = ", prefix: "test_thing.",
		head:  strings.ReplaceAll(builtinRootInHCL, "builtin", "test") + `provider "test" { dir = "world" }` + "\n",
		thing: "resource \"test_thing\" %q {\n%s}\n",
	}
)

func inBothLanguages(t *testing.T, test func(*testing.T, language)) {
	t.Parallel()
	for _, l := range []language{inCUE, inHCL} {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			test(t, l)
		})
	}
}

// declare returns a thing with pairs of an attribute's name and its expression.
func (l language) declare(name string, pairs ...string) string {
	attributes := fmt.Sprintf("  name%s%q\n", l.assign, name)
	for i := 0; i < len(pairs); i += 2 {
		attributes += "  " + pairs[i] + l.assign + pairs[i+1] + "\n"
	}
	return fmt.Sprintf(l.thing, name, attributes)
}

// pick returns the text for this language.
func (l language) pick(cue, hcl string) string {
	if l == inCUE {
		return cue
	}
	return hcl
}

// newEstate declares things under no policy, so that every plan of a tool waits for approval.
func (l language) newEstate(t *testing.T, things ...string) *estate {
	t.Helper()
	return newEstate(t, map[string]string{l.file: l.head + strings.Join(things, "")}, mirrorWithTestProvider(t))
}
