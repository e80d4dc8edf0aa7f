package cue

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

func TestMarksTravelAttributeByAttribute(t *testing.T) {
	for text, want := range map[string]string{
		`content: p.id, size: p.min`:                            `{content:!"hunter2" size:1}`,
		`content: "a\(p.id)", name: "a\(p.min)"`:                `{content:!"ahunter2" name:"a1"}`,
		`size: len(p.id), name: strings.ToUpper(p.list[0])`:     `{name:"X" size:!7}`,
		`keepers: {a: p.id, b: "x"}, lines: ["x", p.id]`:        `{keepers:{a:!"hunter2" b:"x"} lines:["x" !"hunter2"]}`,
		`members: ["x", p.id]`:                                  `{members:!["hunter2" "x"]}`,
		`rule: [{port: p.result, note: "n"}]`:                   `{rule:[{note:"n" port:!5}]}`,
		`name: "n", if p.result > 1 {content: "a"}`:             `{content:!"a" name:"n"}`,
		`name: "n", if p.result > 9 {content: "a"}`:             `{content:!null name:"n"}`,
		`size: *1 | int, if p.result > 9 {size: 2}`:             `{size:!1}`,
		`keepers: {a: "x", if p.result > 9 {b: "y"}}`:           `{keepers:!{a:"x"}}`,
		`keepers: (p.id): "x"`:                                  `{keepers:!{hunter2:"x"}}`,
		`lines: [if p.result > 9 {"a"}]`:                        `{lines:![]}`,
		`lines: [for v in [p] {"\(v.min)"}], any: {a: p.id}`:    `{any:{a:!"hunter2"} lines:["1"]}`,
		`content: json.Marshal(p.map), any: len([p.id, p.min])`: `{any:2 content:"{\"k\":\"v\"}"}`,
	} {
		t.Run(text, func(t *testing.T) {
			if got := show(evalWith(t, load(t, "p: #P, w: #F & {"+text+"}"), "w", secret)); got != want {
				t.Errorf("w is %s, want %s", got, want)
			}
		})
	}
}

func TestAnUnknownSecretStaysMarked(t *testing.T) {
	g := load(t, `p: #P, w: #F & {content: "a\(p.id)", size: len(p.id), keepers: {a: p.id, if p.result > 1 {b: "y"}}}`)
	input := port(map[string]cty.Value{"id": cty.UnknownVal(cty.String).Mark(values.Sensitive), "result": cty.UnknownVal(cty.Number)})
	if got, want := show(evalWith(t, g, "w", input)), `{content:!? keepers:!? size:!?}`; got != want {
		t.Errorf("w is %s, want %s", got, want)
	}
}

func TestAnErrorThatInvolvesASecretGivesOnlyPathAndPosition(t *testing.T) {
	for _, text := range []string{
		`content: p.id & "other"`, `content: json.Unmarshal(p.id)`, `content: {a: "x"}[p.id]`, `owner: (p.id): 1`,
		`keepers: (p.id): 1`, `content: strings.ToUpper(p.id) & =~"^x"`, `(p.id): 1`, `$import: p.id`,
		`if p.result > 1 {content: "\(p.result)" & "6"}`,
	} {
		t.Run(text, func(t *testing.T) {
			config := evalWith(t, load(t, "p: #P, w: #F & {"+text+"}"), "w", secret)
			if len(config.Diagnostics) == 0 {
				t.Fatalf("w is %s, want an error", show(config))
			}
			d := config.Diagnostics[0]
			if message := strings.ToLower(d.Message); strings.Contains(message, "hunter") || strings.Contains(message, "5") || d.Line != 2 || d.Addr != "w" {
				t.Errorf("got %+v", d)
			}
		})
	}
	for _, text := range []string{
		`w: #F & {password: "hunter2", password: "other"}`,
		`w: pravo.#Output & {sensitive: true, value: "hunter2" & int}`,
		`#T: #F & {password: =~"^x"}, g: close({w: #T & {password: "hunter2"}})`,
	} {
		if err := refusal(t, files{"main.cue": text}.input()); strings.Contains(err.Message, "hunter") || !strings.Contains(err.Message, "main.cue:2:") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}

func TestEphemeralValuesFlowOnlyWhereNothingIsStored(t *testing.T) {
	g := load(t, `e: pravo.#SecretEnv & {name: "TOKEN"}
		$other: test.#Provider & {token: e.value}
		w: #F & {key_wo: "k\(e.value)"}
		next: $test.#Ephemeral.token & {seed: e.value}
		call: $test.#Function.upper & {args: [e.value]}
		leak: #F & {content: call.result}`)
	token := cty.StringVal("t").Mark(values.Ephemeral)
	input := cty.ObjectVal(map[string]cty.Value{"value": token, "result": token})
	for a, want := range map[addr.Addr]string{"$other": `{token:!"t"}`, "w": `{key_wo:!"kt"}`, "next": `{seed:!"t"}`, "call": `{args:[!"t"]}`} {
		if config := evalWith(t, g, a, input); show(config) != want || !config.Value.HasMarkDeep(values.Ephemeral) {
			t.Errorf("%s is %s, want %s, marked ephemeral", a, show(config), want)
		}
	}
	if got := show(evalWith(t, g, "leak", input)); !strings.Contains(got, "leak.content: reads an ephemeral value") {
		t.Errorf("leak is %s, want it refused", got)
	}
}

func TestIntegersKeepEveryDigit(t *testing.T) {
	g := load(t, `p: #P & {min: 7227701560655103597, max: min + 1}
		w: #F & {size: p.result + 1, content: "\(p.result)", any: 123456789012345678901234567890123456789012345678901234567890}`)
	if got, want := show(evalWith(t, g, "p", cty.NilVal)), `{max:7227701560655103598 min:7227701560655103597}`; got != want {
		t.Errorf("p is %s, want %s", got, want)
	}
	input := port(map[string]cty.Value{"result": cty.MustParseNumberVal("18446744073709551617")})
	want := `{any:123456789012345678901234567890123456789012345678901234567890 content:"18446744073709551617" size:18446744073709551618}`
	if got := show(evalWith(t, g, "w", input)); got != want {
		t.Errorf("w is %s, want %s", got, want)
	}
}

func TestANumberThatTheSourceChoosesKeepsItsSpellingThroughAProvider(t *testing.T) {
	recorded := port(map[string]cty.Value{"min": cty.NumberIntVal(100)})
	for source, want := range map[string]string{
		`min: 1e2`:                                   "1E+2",
		`min: [if q.id != "" {1e2}][0]`:              "1E+2",
		`min: [if q.id == "" {0.5}, 100.0][0]`:       "100.0",
		`min: *1 | number, if q.id != "" {min: 1e2}`: "1E+2",
		// Either could be meant, so the number is read as the provider gives it.
		`min: [if q.id == "" {100}, 1e2][0]`:      "100",
		`min: [if q.id == "" {1e2}, q.result][0]`: "100",
	} {
		g := load(t, `q: #P, p: #P & {`+source+`}, w: #F & {name: "\(p.min)"}`)
		if got := show(evalWith(t, g, "w", recorded)); got != `{name:"`+want+`"}` {
			t.Errorf("with %s, w is %s, want the name %s", source, got, want)
		}
	}
}

func TestInputsStayText(t *testing.T) {
	const text = "\"\\(x)\", y: 1 \x00 \n é \\ \ufeff"
	g := load(t, `p: #P, w: #F & {content: p.id + "", keepers: (p.id): "v"}`)
	w := evalWith(t, g, "w", port(map[string]cty.Value{"id": cty.StringVal(text)})).Value
	if got := w.GetAttr("content").AsString(); got != text || w.GetAttr("keepers").HasIndex(cty.StringVal(text)).False() {
		t.Errorf("w is %#v", w)
	}
}

func TestWhatOnlyTheInputsShowIsADiagnostic(t *testing.T) {
	for text, want := range map[string]string{
		`size: p.result & <3`:       "w.size: invalid value 5 (out of bound <3)",
		`content: "\(p.seed)"`:      "w.content: invalid interpolation: cannot use null",
		`content: p.list[3]`:        "w.content: reads p.list[3], which is not there",
		`content: p.map.other + ""`: "w.content: undefined field: other",
		`content: p.result + 1`:     "w.content: must be a string, but is a number",
		`owner: port: p.seed | 1`:   "incomplete value",
	} {
		if got := show(evalWith(t, load(t, "p: #P, w: #F & {"+text+"}"), "w", applied)); !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %q", text, got, want)
		}
	}
}

func TestConfigurationsHaveTheTypeOfTheirBlock(t *testing.T) {
	provider, _ := testSchema()
	want := provider.Type("resource", "file").Block.ImpliedType().WithoutOptionalAttributesDeep()
	for _, form := range forms {
		g := mustLoad(t, withForm(form.text))
		for _, input := range []cty.Value{planned, applied, cty.DynamicVal} {
			if errs := evalWith(t, g, "w", input).Value.Type().TestConformance(want); len(errs) > 0 {
				t.Errorf("%s: %v", form.text, errs)
			}
		}
	}
}
