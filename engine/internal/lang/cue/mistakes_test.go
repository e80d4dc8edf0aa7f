package cue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

func TestAConflictNamesBothSides(t *testing.T) {
	err := refusal(t, files{
		"bad.cue":  `server: min: "two"`,
		"main.cue": `server: #P & {min: 2}`,
	}.input())
	want := "server.min: conflicting values \"two\" and 2 (mismatched types string and int):\n    bad.cue:2:14\n    main.cue:2:20"
	if err.Message != want {
		t.Errorf("got:\n%s\nwant:\n%s", err.Message, want)
	}
	if d := err.Details.Diagnostics[0]; d.Addr != "server" || d.File != "bad.cue" || d.Line != 2 || d.Column != 14 {
		t.Errorf("got the diagnostic %+v", d)
	}
}

func TestMistakesAreRefusedWhereTheyAreWritten(t *testing.T) {
	// ^ marks the position that the first diagnostic must give.
	for text, want := range map[string]string{
		`w: #F & {contnet: ^"x"}`:                                                   "w.contnet: field not allowed; did you mean content?",
		`w: #F & {rule: [{port: 1, nte: ^"x"}]}`:                                    "w.rule[0].nte: field not allowed; did you mean note?",
		`^w: $test.#Resource.fiel`:                                                  "no resource type fiel; did you mean file?",
		`^w: $test.#Function.uper`:                                                  "no function uper; did you mean upper?",
		`w: $test.^#Resources.file & {}`:                                            "undefined field: #Resources",
		`w: pravo.^#Outptu & {value: 1}`:                                            "did you mean #Output?",
		`p: #P, w: #F & {content: ^"\(p.reslt)"}`:                                   "p has no attribute reslt; did you mean result?",
		`p: #P, w: #F & {content: *^p.reslt | "x"}`:                                 "p has no attribute reslt",
		`p: #F, w: #F & {size: ^p.rule.port}`:                                       "select an element first",
		`port: #P, w: #F & {content: ^prot.id}`:                                     `reference "prot" not found; did you mean port?`,
		`c: {name: "x"}, w: #F & {content: c.^nmae}`:                                "undefined field: nmae; did you mean name?",
		`p: #P, w: #F & {content: ^p.result}`:                                       "w.content: must be a string, but is a number",
		`c: {}, w: #F & {content: ^"\(c.id)"}`:                                      "invalid interpolation: undefined field: id",
		`#A: {b: c, c: d.id, d: {}, s: "\(b)"} | 1, w: #F & {content: (#A & {}).s}`: "w.content: ",
		`lines: ["a"], w: #F & {lines: [for l in ^lines {l}]}`:                      "hides any outer lines",
		`keepers: {}, w: #F & {keepers: {for k, v in ^keepers {(k): v}}}`:           "hides any outer keepers",
		`_t: $test & {token: "x"}, w: ^_t.#Resource.file`:                           "cannot add to its configuration",
		`$b: ^$test & {token: "x"}`:                                                 "copies $test",
		`#T: #F & {name!: string}, ^w: #T`:                                          "w.name: is required",
		`#G: {f!: #F}, ^g: #G`:                                                      "g.f: is required",
		`c: {}, for x in c.^typo {w: #F}`:                                           "undefined field: typo",
		`c: _, for x in c {w: #F}`:                                                  "cannot range over",
		`c: {}, if c.^typo {w: #F}`:                                                 "undefined field: typo",
		`c: {}, g: "a\(c.typo)": #F`:                                                "undefined field: typo",
		`#G: {n: int, if n > 1 {f: #F}}, g: #G`:                                     "non-concrete value int",
		`#G: {n: int, pool: [for i in list.Range(0, n, 1) {#F}]}, g: #G`:            "g.pool: ",
		`k: string, _t: a: #F, w: _t[k]`:                                            "must be concrete string",
		`#G: {n: ^string, f: #F & {name: "x\(n)"}}, g: #G`:                          "; g.n has no value: set it, or give it a default",
		`#G: {n: ^int, if n > 2 {f: #F}}, g: #G`:                                    "; g.n has no value",
		`#G: {n!: string, f: #F & {name: ^n}}, g: #G`:                               "; g.n has no value",
		`w: #F & {any: ^yaml.Unmarshal("a: 1\n  b: 2")}`:                            "the text given to yaml.Unmarshal is not valid YAML: near its line 2, mapping values",
		`w: #F & {any: ^json.Unmarshal("{a")}`:                                      "the text given to json.Unmarshal is not valid JSON",
		`f: ^a: #F, _n: f.a.id, f: a: name: _n`:                                     "dependency cycle: f.a -> f.a",
		"w: #F & {content: \"\"\" \n\ta \n\t\"\"\" \n}":                             "this line ends in spaces or tabs",
		`p: #P, w: #F & {content: ^"\(p.list)"}`:                                    "invalid interpolation: p.list is a list or a struct",
		`p: #P, c: {n: 1, ^$depends_on: [p]}`:                                       "c: $depends_on orders nothing here",
		`p: #P, g: r: #F, gg: ^$depends_on: [p]`:                                    "gg: $depends_on orders nothing here",
		`p: #P, g: r: #F, c: {ids: [for r in g {r.id}], ^$depends_on: [p]}`:         "c: $depends_on orders nothing here",
		`p: #P, #C: {n: int}, c: #C & {n: 1, ^$depends_on: [p]}`:                    "c: $depends_on orders nothing here",
		`p: #P, ^$depends_on: [p]`:                                                  "cannot order a whole root",
		`p: #P, w: #F & {any: {a: p.id, $depends_on: [p]}}`:                         "belongs on a resource or a group",
		`#A: {#cloud: test.#Provider, f: #cloud.#Resource.file}, ^a: #A`:            "a: its parameter #cloud is given no provider",
		`#A: {#cloud: _, f: #cloud.#Resource.file}, a: #A`:                          "; a.#cloud has no value",
		`#A: {#cloud!: test.#Provider, f: #cloud.#Resource.file}, a: #A`:            "; a.#cloud has no value",
		`w: #F & {size: ^"1"}`:                                                      "w.size: must be a number, but is a string",
		`w: #F & {keepers: a: ^1}`:                                                  "w.keepers.a: must be a string",
		`w: #F & {rule: ^{port: 1}}`:                                                "must be a list, but is a struct; write [{...}]",
		`w: #F & {content: ^'bytes'}`:                                               "is bytes",
		`w: #F & {content: ^string}`:                                                "w.content: incomplete value string",
		`w: #F & {id: ^"x"}`:                                                        "w.id: is computed by the provider",
		`^w: $test.#Resource.strict & {rule: [{port: 1}]}`:                          "w.length: is required",
		`^w: $test.#Resource.strict & {length: 1}`:                                  "w.rule: is required",
		`w: $test.#Resource.strict & {length: 1, rule: ^[]}`:                        "w.rule: needs at least 1",
		`w: #F & {rule: ^[{port: 1}, {port: 2}, {port: 3}]}`:                        "w.rule: takes at most 2",
		`w: #F & {owner: port: ^null}`:                                              "is required, and may not be null",
		`w: #F & {any: ^#P}`:                                                        "cannot be declared inside another",
		`^a: #P & {min: b.result}, b: #P & {min: a.result}`:                         "dependency cycle: a -> b -> a",
		`^a: #P & {$depends_on: [a]}`:                                               "dependency cycle: a -> a",
		`$test: token: a.id, a: #P`:                                                 "dependency cycle: $test -> a -> $test",
		`a: #P, b: ^a & {min: 1}`:                                                   "b: this regular field copies a",
		`g: a: #P, h: ^g`:                                                           "h: this regular field copies g",
		`a: #P, all: [^a]`:                                                          "all[0]: this regular field copies a",
		`_p: #P, p: _p, w: #F & {content: *_p.id | ^"x"}`:                           "_p is a template, not a resource",
		`_t: test.#Provider, w: ^_t.#Resource.file`:                                 "a provider must be a regular field",
		`^w: #F & #P`:                                                             "declared as both file and port",
		`^w: #F | #P`:                                                             "a disjunction or a builtin here may yield resources",
		`k: ^int, w: [#F, #P][k]`:                                                 "must be concrete int",
		`w: {^$kind: "resource"}`:                                                 "cannot be written by hand",
		`pem: #P, w: #F & {keepers: pem: ^pem.id}`:                                `hides any outer pem; quote the label, so that it hides nothing: "pem": pem.id`,
		`name: "n", w: #F & {name: "\(^name)-x"}`:                                 "hides any outer name",
		`on: ^bool, if on {w: #F}`:                                                "on has no value",
		`^if "yes" {w: #F}`:                                                       `cannot use "yes" (type string) as type bool`,
		`for x in 5 {w: #F}`:                                                      "cannot range over 5",
		`w: lib.^#Tempalte & {n: 1}`:                                              "undefined field: #Tempalte",
		`_t: web: #F, g: {w: _t.^wbe}`:                                            "g.w: undefined field: wbe; did you mean web?",
		`#G: {w: _}, _t: {}, g: #G & {w: _t.^web & {}}`:                           "g.w: undefined field: web",
		`if true {^error("stop")}`:                                                "stop",
		`g: {(^1): #F}`:                                                           "integer fields not supported",
		`#App: {count: *1 | int}, a: #App & {^cuont: 3}`:                          "a.cuont: field not allowed; did you mean count?",
		`s: [string]: {n: ^int}, s: a: n: "x"`:                                    "s.a.n: conflicting values",
		`_unused: ^1 & 2`:                                                         "_unused: conflicting values",
		`#A: {n: ^<5, f: #F}, a: #A & {n: 7}`:                                     "a.n: invalid value 7",
		`g: {f: #F, if true {^error("stop")}}`:                                    "stop",
		`a: {b: a, f: #F}`:                                                        "",
		`c: {}, if ^c.a == _|_ {c: a: 1}, w: #F & {size: c.a}`:                    "circular dependency",
		`w: #F & {$depends_on: [^"p"]}`:                                           "write a reference, without quotes",
		`w: #F & {$from: ^"a b"}`:                                                 "is not an address",
		`p: #P, w: #F & {$from: ^p.id}`:                                           "may not read a resource",
		`w: #F & {$lifecycle: prevent_destory: ^true}`:                            "did you mean prevent_destroy?",
		`w: #F & {$lifecycle: refresh: ^"soon"}`:                                  "is not a refresh age",
		`w: #F & {$lifecycle: ignore_changes: [^"contnet"]}`:                      "did you mean content?",
		`w: #F & {$form: ^"a"}`:                                                   "did you mean $from?",
		`$test: $version: ^"~> 2.0"`:                                              "run plangate init -upgrade",
		`$settings: refesh: ^"1h"`:                                                "did you mean refresh?",
		`^o: pravo.#Output`:                                                       "o.value: is required",
		`c: $test.#Function.upper & {args: ^["a", "b"]}`:                          "takes 1 arguments, and is given 2",
		`e: $test.#Ephemeral.token, w: #F & {content: ^e.id}`:                     "w.content: reads an ephemeral value",
		`e: $test.#Ephemeral.token, w: #F & {rule: [{port: ^len(e.id)}]}`:         "w.rule[0].port: reads an ephemeral value",
		`e: $test.#Ephemeral.token, w: #F & {if e.id == "" {size: ^1}}`:           "w.size: reads an ephemeral value",
		`e: pravo.#SecretEnv & {name: "A"}, o: pravo.#Output & {value: ^e.value}`: "o.value: reads an ephemeral value",
		`w: #F & {content: ^}`:                                                    "expected operand",
		"package estate\nimport ^\"pravo.dev/providers/acme/tset\"":               "run plangate init; did you mean acme/test?",
		"package estate\nimport ^\"github.com/x/y\"":                              "cannot find package",
		"package estate\nimport ^\"strngs\", a: strngs.X":                         "builtin package \"strngs\" undefined",
		"\n^package other":                                                        "a root holds one package",
		"@experiment(try), package estate\na: {}, ^try {w: a.b?}":                 "is not supported in a specification",
		"@experiment(explicitopen), package estate\n#A: {}, b: ^#A...":            "is not supported in a specification",
	} {
		t.Run(text, func(t *testing.T) {
			d := refusal(t, files{"main.cue": strings.Replace(text, "^", "", 1), "lib/lib.cue": library}.input()).Details.Diagnostics[0]
			if !strings.Contains(d.Message, want) || d.Line == 0 {
				t.Errorf("got %+v, want a position and %q", d, want)
			}
			if column := strings.Index(text[strings.LastIndex(text, "\n")+1:], "^") + 1; column > 0 && (d.File != "main.cue" || d.Line != 2 || d.Column != column) {
				t.Errorf("%q is at %s:%d:%d, want main.cue:2:%d", d.Message, d.File, d.Line, d.Column, column)
			}
		})
	}
}

func TestAMistakeInDataIsReportedOnceAndNotUnderItsReaders(t *testing.T) {
	const estate = `#S: {env: "dev" | "prod", n: <5, note: string}
		s: #S & {env: "dev", n: 1, note: "x"}
		twice: s.n * 2
		#App: {settings: _, f: #F & {name: "\(settings.env)-\(settings.n)"}}
		app: #App & {settings: s}
		o: pravo.#Output & {value: s.note}
		w: #F & {size: "another mistake"}`
	for sound, wrong := range map[string]string{`env: "dev",`: `env: "qa",`, "n: 1": "n: 7"} {
		var got []string
		for _, d := range refusal(t, files{"main.cue": strings.Replace(estate, sound, wrong, 1)}.input()).Details.Diagnostics {
			got = append(got, d.Addr)
		}
		if name, _, _ := strings.Cut(wrong, ":"); strings.Join(got, " ") != "s."+name+" w" {
			t.Errorf("%s gave mistakes in %v", wrong, got)
		}
	}
}

func TestAGroupThatIsEmptyForNowKeepsItsDependsOn(t *testing.T) {
	acceptsEach(t,
		`g: {$depends_on: [p], on: false, if on {f: #F}}`,
		`g: {$depends_on: [p], for name in [] {(name): #F}}`,
		`_names: {}, g: $depends_on: [p], for name, _ in _names {g: (name): #F}`,
		`_names: {a: false}, g: $depends_on: [p], for name, on in _names if on {g: (name): #F}`,
		`#G: {n: int, pool: [for i in list.Range(0, n, 1) {#F}]}, g: #G & {n: 0, $depends_on: [p]}`,
		`g: {$depends_on: [p], [string]: #F}`,
		`_late: {name: "n", $depends_on: [p]}, w: #F & _late`,
	)
}

func TestQuotingTheLabelCuresTheHiding(t *testing.T) {
	g := load(t, `pem: #P, w: #F & {keepers: "pem": pem.id}`)
	if got, want := show(evalWith(t, g, "w", applied)), `{keepers:{pem:"5"}}`; got != want {
		t.Errorf("w is %s, want %s", got, want)
	}
}

func TestTooManyResourcesNameTheFlag(t *testing.T) {
	e := NewEvaluator(lang.Limits{MaxNodes: 3})
	defer e.Close()
	for _, count := range []int{4, 3, 4, 2} {
		estate := files{}
		for i := range count {
			estate[fmt.Sprintf("f%d.cue", i)] = fmt.Sprintf("p%d: #P", i)
		}
		g, err := e.Load(t.Context(), estate.input())
		switch {
		case count <= 3 && (err != nil || g.Count(lang.Resource) != count):
			t.Errorf("%d resources gave %v", count, err)
		case count > 3 && (!fault.Is(err, fault.LimitExceeded) || fault.From(err, "").Details.Limit != "--max-resources"):
			t.Errorf("%d resources gave %v, want limit_exceeded", count, err)
		}
	}
}
