package bearing

import (
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

const head = `package p

import "example.com/lib"

env: *"dev" | "prod" @tag(env)
`

func version(text string) Version {
	library := "package lib\n#App: {zone: string, size: int, if zone == \"prod\" {big: size}, port: int}\n"
	v := Version{Source: snapshot.New(".", []snapshot.File{
		{Path: "main.cue", Data: []byte(head + text)}, {Path: "lib/lib.cue", Data: []byte(library)},
	})}
	if before, _, found := strings.Cut(head+text, "if key.id"); found {
		v.Shapes = []lang.Shape{{Pos: fault.Position{File: "main.cue", Line: strings.Count(before, "\n") + 1}}}
	}
	return v
}

// Each source has its edit in the form «old→new».
func TestOn(t *testing.T) {
	const loop = "for name, s in _all {conf: (name): file & {path: \"\\(env)/\\(name)\", text: s.text}}\n"
	const template = "#T: {name: string, size: int, path: \"\\(env)/\\(name)\", count: size}\n"
	for want, sources := range map[string][]string{
		"": {
			`web: file & {path: "\(env)/web", port: «80→81»}`,
			"web: file & {path: env}\n«→other: file & {path: \"x\"}»",
			"_text: «1→2»\nweb: file & {path: env, text: _text}",
			"web: {path: env, port: «1→2»}\ndb: {$depends_on: [web]}",
			template + `web: #T & {name: "web", size: «1→2»}`,
			loop + `_all: {a: text: «"x"→"y"», b: text: "z"}`,
			"app: lib.#App & {zone: env, size: 1, port: «1→2»}",
			"if key.id != \"\" {a: file}\nb: file & {port: «1→2»}",
			"if env == \"prod\" {a: file}\n«→// A comment.\n»b: 1",
		},
		"@tag": {
			"_size: {dev: 1, prod: «9→8»}\nweb: size: _size[env]",
			`if env == "prod" {web: port: «1→2»}`,
			`«→if env == "prod" {web: file}»`,
			`«if env == "prod" {web: file}→»`,
			"_a: «1→2»\n_b: _a\nif env == \"prod\" {web: port: _b}",
			"if env == \"prod\" {web: file}\nweb: port: «1→2»",
			"web: _kinds[env]\nweb: port: «1→2»",
			"_base: sub: port: «1→2»\nweb: _base\nif env == \"prod\" {web: sub: file}",
			"app: lib.#App & {zone: env, size: «1→2», port: 1}",
			"app: lib.#App & close({zone: env})\napp: size: «1→2»",
			"app: lib.#App & {zone: env, for k, v in _more {(k): v}}\n_more: size: «1→2»",
			template + `«→web: #T & {name: "web", size: 1}»`,
			loop + `_all: {a: text: "x"«→, b: text: "z"»}`,
			loop + "_on: «false→true»\n_all: {if _on {b: text: \"z\"}}",
			"let E = env\nX=_t: port: «1→2»\nif E == \"prod\" {web: X.port}",
			"web: {«→env: \"dev\", »if env == \"prod\" {db: file}}",
			"_m: {«a: 1, b: 2→b: 2, a: 1»}\nif env == \"prod\" {first: [for v in _m {v}][0]}",
			`«→zone: string @tag(zone)»`,
		},
		"@embed":           {"_d: _ @embed(file=d.json)\n_a: «1→2»\nweb: [if _d.on {_a}, 0][0]"},
		"values of others": {"if key.id != \"\" {a: file & {port: «1→2»}}"},
	} {
		for _, source := range sources {
			start, rest, _ := strings.Cut(source, "«")
			edit, end, _ := strings.Cut(rest, "»")
			was, is, _ := strings.Cut(edit, "→")
			got := On(version(start+was+end), version(start+is+end))
			if !strings.Contains(got, want) || (want == "") != (got == "") {
				t.Errorf("%s\ngives %q, want %q", source, got, want)
			}
		}
	}
}

func TestOnlyTagsAndGuardsBearOnAnEditToData(t *testing.T) {
	for text, held := range map[string]bool{"web: {policy: _d, path: env}": false, "web: policy: _d[env]": true} {
		with := func(data string) Version {
			source := []byte(head + "_d: _ @embed(file=d.json)\n" + text)
			files := []snapshot.File{{Path: "main.cue", Data: source}, {Path: "d.json", Data: []byte(data)}}
			return Version{Source: snapshot.New(".", files)}
		}
		if got := On(with("1"), with("2")); (got != "") != held {
			t.Errorf("%s gives %q", text, got)
		}
	}
}
