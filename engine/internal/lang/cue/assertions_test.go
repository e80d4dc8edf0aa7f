package cue

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// verdict evaluates the assertions of a graph, and returns the first failure.
func verdict(t *testing.T, g *lang.Graph, input cty.Value) string {
	t.Helper()
	for node := range g.OfKind(lang.Assertion) {
		if config := evalWith(t, g, node.Addr, input); len(config.Diagnostics) > 0 {
			return config.Diagnostics[0].Message
		}
	}
	return ""
}

func TestAnAssertionThatNoNodeReadsIsCheckedOnceItsValuesAreKnown(t *testing.T) {
	fit := port(map[string]cty.Value{
		"id": cty.StringVal("v2"), "result": cty.NumberIntVal(2000), "list": cty.ListVal([]cty.Value{cty.StringVal("y"), cty.StringVal("z")}),
	})
	for text, want := range map[string]string{
		`_ok: true & (p.result > 100)`:     "_ok: conflicting values",
		`version: p.id & =~"^v2"`:          `version: invalid value "5"`,
		`if p.result < 100 {error("low")}`: "low",
		`#M: {n: int, if n < 1024 {_err: error("low")}, r: #F}, m: #M & {n: p.result}`:  "m._err: low",
		`#M: {n: int, r: #F} & matchIf({...}, {n: >10, ...}, _), m: #M & {n: p.result}`: "out of bound >10",
		`w: #F & {_ok: true & (p.result > 100)}`:                                        "w._ok: conflicting values",
		`_l: list.MinItems(2) & p.list`:                                                 "does not satisfy list.MinItems(2)",
		`_l: [...!="x"] & p.list`:                                                       `_l: [0]: invalid value "x"`,
		`c: list.UniqueItems() & ["5", p.id], w: #F & {name: c[0]}`:                     "does not satisfy list.UniqueItems",
		`_u: {for k, v in {a: p.id, b: "\(5 + 0 * p.result)"} {(v): k}}`:                "_u: ",
		`#C: {v2?: int, name: string}, _c: #C & yaml.Unmarshal("\"\(p.id)\": 1")`:       "field not allowed",
	} {
		t.Run(text, func(t *testing.T) {
			g := load(t, "p: #P, "+text)
			if got := verdict(t, g, applied); !strings.Contains(got, want) || strings.HasPrefix(got, ":") {
				t.Errorf("got %q, want %q", got, want)
			}
			if got := verdict(t, g, fit) + verdict(t, g, planned); got != "" {
				t.Errorf("values that fit, or are unknown, gave %q", got)
			}
		})
	}
}

func TestAnAssertionLiesWithinItsGroupAndQuotesNoSecret(t *testing.T) {
	g := load(t, `p: #P, g: {r: #F, _ok: p.id & =~"^x"}`)
	if node := nodeAt(t, g, `g."_ok".$assertion`); !addr.Addr("g").Covers(node.Addr) || addr.Join(node.Deps) != "p" {
		t.Errorf("the assertion is %+v", node)
	}
	if got := verdict(t, g, secret); !strings.Contains(got, "g._ok: does not evaluate; the reason is withheld") {
		t.Errorf("got %q", got)
	}
}

func TestTypesDefaultsAndAttributesNeedNoAssertion(t *testing.T) {
	g := load(t, `p: #P, #M: {n: *1 | int, s: string, _db: #P, r: #F & {size: n & >0, name: s, lines: list.MinItems(1) & [s]}}
		m: #M & {n: p.result, s: p.id, _db: p}`)
	for node := range g.OfKind(lang.Assertion) {
		t.Errorf("there is the assertion %s", node.Addr)
	}
}

func TestAnAssertionThatCouldNeverRunIsRefused(t *testing.T) {
	refusesEach(t, map[string]string{
		`e: pravo.#SecretEnv & {name: "A"}, if e.value == "" {_err: _|_}`: "_err: this assertion would never run",
	})
}

func TestAMistakeOutlastsTheFieldThatMetItFirst(t *testing.T) {
	for _, reader := range []string{`a: #F & {size: z}`, `a: #F`} {
		in := files{"a.cue": reader, "z.cue": `#M: {n: *1 | int}, z: [if (#M & {typo: 1}).n > 0 {1}][0]`}.input()
		if err := refusal(t, in); !strings.Contains(err.Message, "field not allowed") {
			t.Errorf("beside %s the error is %v", reader, err)
		}
	}
}

func TestAValidatorOnANodeIsJudgedOnceItsValuesAreKnown(t *testing.T) {
	g := load(t, `p: #P, w: #P & matchN(1, [{min!: >9, ...}, {seed!: _, ...}]) & {min: p.result}`)
	if got := show(evalWith(t, g, "w", applied)); !strings.Contains(got, "does not satisfy matchN") {
		t.Errorf("got %s", got)
	}
}
