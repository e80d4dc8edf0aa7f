package estatetest

import (
	"fmt"
	"strings"
)

const cueProviders = `package estate

import (
	loc "pravo.dev/providers/hashicorp/local"
	nul "pravo.dev/providers/hashicorp/null:null_"
	rnd "pravo.dev/providers/hashicorp/random"
	tim "pravo.dev/providers/hashicorp/time"
)

$local:  loc.#Provider
$null:   nul.#Provider
$random: rnd.#Provider
$time:   tim.#Provider

#Pass: {given: _, taken: "\(given)"}
`

const cueTestProvider = `package estate

import tst "pravo.dev/providers/plangate/test"

$test: tst.#Provider & {$path: %q}
`

// CUE returns the estate's source files by name. The names never change.
func (e *Estate) CUE() map[string]string {
	var bodies [3]string
	for _, n := range e.nodes {
		bodies[n.id%len(bodies)] += "\n" + n.cue()
	}
	files := map[string]string{"main.cue": cueProviders}
	if e.testProvider != "" {
		files["test.cue"] = fmt.Sprintf(cueTestProvider, e.testProvider)
	}
	for i, body := range bodies {
		files[fmt.Sprintf("part%d.cue", i)] = cueFile(body)
	}
	return files
}

func cueFile(body string) string {
	if strings.Contains(body, "strings.") {
		body = "\nimport \"strings\"\n" + body
	}
	return "package estate\n" + body
}

func (n *node) cue() string {
	head := fmt.Sprintf("$%s.#%s.%s & ", n.kind.provider, n.kind.family, n.kind.typ)
	switch n.kind {
	case reading:
		return fmt.Sprintf("%s: %s{filename: %s.filename}\n", n.name, head, n.subject.name)
	case parsing:
		return fmt.Sprintf("%s: %s{args: [%s.rfc3339]}\n", n.name, head, n.subject.name)
	}
	key, indent, label := "", "", n.name+": "
	if n.keys != nil {
		key, indent, label = `\(key)`, "\t", label+"(key): "
	}
	before, fields := n.cueInput(key)
	for _, argument := range n.kind.fixed(n.size) {
		// The quotes keep a label from hiding the key of a loop.
		fields = append(fields, `"`+strings.Replace(argument, " =", `":`, 1))
	}
	if n.kind == file {
		fields = append(fields, `filename: "`+n.filename(key)+`"`)
	}
	if n.kind == thing || n.kind == legacy {
		fields = append(fields, `name: "`+n.thingName(key)+`"`)
	}
	if n.parent != nil {
		fields = append(fields, "parent: "+n.parent.name+".name")
	}
	if n.kind == nested {
		members := quotedList(n.members())
		fields = append(fields,
			"block_set: [for m in "+members+" {key: m}]", "attr_map: {for m in "+members+" {(m): weight: 2}}")
	}
	text := indent + label + head + "{\n"
	for _, field := range append(fields, n.cueLifecycle()...) {
		text += indent + "\t" + field + "\n"
	}
	text += indent + "}\n"
	if n.keys != nil {
		text = fmt.Sprintf("%s: _\nfor key in %s {\n%s}\n", n.name, quotedList(n.keys), text)
	}
	if n.movedFrom != "" {
		text += fmt.Sprintf("%s: $from: %q\n", n.name, n.movedFrom)
	}
	return before + text
}

// cueInput returns the declarations before the node, and its fields, that give it its text.
func (n *node) cueInput(key string) (before string, fields []string) {
	field := n.kind.input + ": "
	if n.kind.keyed {
		field += "k: "
	}
	end := ""
	if n.kind.block != "" {
		field = fmt.Sprintf("%s: [{%q: ", n.kind.block, n.kind.input)
		end = "}]"
	}
	text := ""
	for _, p := range n.text {
		text += p.cue()
	}
	switch {
	case n.form == throughHidden:
		before, text = fmt.Sprintf("_%s: \"%s\"\n", n.name, text), `\(_`+n.name+`)`
	case n.form == throughLet:
		before, text = fmt.Sprintf("let L%s = \"%s\"\n", n.name, text), `\(L`+n.name+`)`
	case n.form == throughTemplate:
		text = `\((#Pass & {given: "` + text + `"}).taken)`
	case n.form == throughPattern && key == "":
		return fmt.Sprintf("[=~\"^%s$\"]: %s\"%s\"%s\n", n.name, field, text, end), nil
	}
	return before, []string{field + `"` + key + text + `"` + end}
}

func (p part) cue() string {
	switch {
	case p.node == nil:
		return p.literal
	case p.node.keys == nil:
		return `\(` + p.node.name + "." + p.attribute + `)`
	}
	return fmt.Sprintf(`\(strings.Join([for k, v in %s if k != "$from" {"\(v.%s)"}], ","))`, p.node.name, p.attribute)
}

func (n *node) cueLifecycle() (fields []string) {
	switch {
	case n.after != nil && n.after.keys != nil:
		fields = append(fields, fmt.Sprintf(`$depends_on: [for k, v in %s if k != "$from" {v}]`, n.after.name))
	case n.after != nil:
		fields = append(fields, "$depends_on: ["+n.after.name+"]")
	}
	if n.replacesEarly() {
		fields = append(fields, "$lifecycle: create_before_destroy: true")
	}
	if n.ignoreInput {
		fields = append(fields, fmt.Sprintf("$lifecycle: ignore_changes: [%q]", n.kind.inputPath()))
	}
	return fields
}

func quotedList(texts []string) string { return `["` + strings.Join(texts, `", "`) + `"]` }
