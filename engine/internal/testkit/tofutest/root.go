package tofutest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/testkit/estatetest"
)

// Root is a generated root.
type Root struct {
	random       *rand.Rand
	main, shared *module
	// serial makes names and literals unique.
	serial int
	// undo takes back the last edit.
	undo func()
}

// module is one directory.
type module struct {
	root         *Root
	declarations []*declaration
	// flag and size are the defaults of two variables.
	flag bool
	size int
}

// kind is what a declaration declares.
type kind int

const (
	thing kind = iota
	nested
	lookup
	call
	textLocal
	tableLocal
	output
)

// repetition is how a block is repeated.
type repetition int

const (
	single repetition = iota
	counted
	keyed
	enabled
)

type declaration struct {
	kind kind
	// name is its present name, and born the one it had first. Its objects are named after that.
	name, born string
	removed    bool
	repetition repetition
	// repeat is the value of count, for_each or enabled, and the others are those of its arguments.
	repeat, value, key, table text
	// dependsOn and lifecycle are whole lines, or empty.
	dependsOn, lifecycle text
}

// text spells an expression. It is a function so that it follows what becomes of the declarations that it names.
type text func() string

// New returns a root with about that many declarations.
func New(seed uint64, size int) *Root {
	r := &Root{random: rand.New(rand.NewPCG(seed, 0))}
	r.shared = &module{root: r, flag: true, size: 1}
	r.main = &module{root: r, flag: true, size: 2}
	for _, k := range []kind{thing, textLocal, thing, lookup, output} {
		r.shared.add(k)
	}
	r.shared.declarations[4].name = "out"
	for _, k := range []kind{thing, tableLocal, thing, call, lookup, nested} {
		r.main.add(k)
	}
	for len(r.main.declarations) < size {
		r.main.add(kind(r.random.IntN(int(output) + 1)))
	}
	r.main.add(output)
	return r
}

func (r *Root) word(prefix string) string {
	r.serial++
	return fmt.Sprint(prefix, r.serial)
}

func (r *Root) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func (m *module) add(k kind) *declaration {
	name := m.root.word("n")
	d := &declaration{kind: k, name: name, born: name}
	m.declarations = append(m.declarations, d)
	m.writerOf(d, false).fill()
	return d
}

// Edit changes the root, and says how.
func (r *Root) Edit() string {
	m := r.main
	if r.oneIn(4) {
		m = r.shared
	}
	d := m.declarations[r.random.IntN(len(m.declarations))]
	moduleBefore, before := *m, *d
	r.undo = func() { *m, *d = moduleBefore, before }
	w := m.writerOf(d, true)
	isBlock := d.kind == thing || d.kind == nested || d.kind == call
	switch choice := r.random.IntN(10); {
	case choice == 0:
		m.flag = !m.flag
		return "flip var.flag"
	case choice == 1:
		m.size = (m.size + 1 + r.random.IntN(2)) % 4
		return "change var.size"
	case choice == 2 && m == r.main:
		return "add " + m.add(kind(r.random.IntN(int(output)+1))).name
	case d.removed || (choice == 3 && d.name != "out"):
		d.removed = !d.removed
		return "remove or restore " + d.name
	case choice == 4 && isBlock && d.name == d.born:
		d.name = r.word("moved")
		return "rename " + d.born
	case choice <= 6:
		w.fill()
		return "rewrite " + d.name
	}
	d.value = w.text(2)
	d.table = w.table()
	return "change the value of " + d.name
}

// Undo takes back the last edit.
func (r *Root) Undo() { r.undo() }

const header = `terraform {
  required_providers {
    test = { source = %q }
  }
}
variable "flag" { default = %t }
variable "size" { default = %d }
variable "prefix" { default = "root" }
variable "in" { default = "in" }
variable "secret" {
  default   = "s3cr3t"
  sensitive = true
}
variable "table" {
  type    = map(object({ v = string, w = optional(string, "w") }))
  default = { a = { v = "va" }, c = { v = "vc", w = null } }
}
`

// Files returns the text of each file. The declarations of a module are spread over three.
func (r *Root) Files() map[string]string {
	files := map[string]string{}
	for dir, m := range map[string]*module{"": r.main, "shared/": r.shared} {
		files[dir+"variables.tf"] = fmt.Sprintf(header, estatetest.TestProviderSource, m.flag, m.size)
		files[dir+"0.tf"], files[dir+"1.tf"] = "", ""
		for i, d := range m.declarations {
			if !d.removed {
				files[fmt.Sprint(dir, i%2, ".tf")] += d.spell()
			}
		}
	}
	return files
}

// String returns all the files.
func (r *Root) String() string {
	var parts []string
	for name, content := range r.Files() {
		parts = append(parts, "-- "+name+"\n"+content)
	}
	slices.Sort(parts)
	return strings.Join(parts, "")
}

var prefixes = map[kind]string{
	thing: "test_thing.", nested: "test_nested.", lookup: "data.test_lookup.", call: "module.",
	textLocal: "local.", tableLocal: "local.",
}

func (d *declaration) address() string { return prefixes[d.kind] + d.name }

const nestedBody = `  anything = [%[1]s]
  attr_map = { for k, e in %[2]s : k => { key = e.v } }
  dynamic "block_list" {
    for_each = %[2]s
    content { key = "${block_list.key}:${block_list.value.v}" }
  }
`

func (d *declaration) spell() string {
	suffix := map[repetition]string{single: "0", enabled: "0", counted: "${count.index}", keyed: "${each.key}"}
	name := `"${var.prefix}.` + d.born + "-" + suffix[d.repetition] + `"`
	var head, body string
	switch d.kind {
	case textLocal:
		return fmt.Sprintf("locals {\n  %s = %s\n}\n", d.name, d.value())
	case tableLocal:
		return fmt.Sprintf("locals {\n  %s = %s\n}\n", d.name, d.table())
	case output:
		return fmt.Sprintf("output %q {\n  value = nonsensitive(%s)\n}\n", d.name, d.value())
	case thing:
		head = `resource "test_thing"`
		body = fmt.Sprintf("  name = %s\n  key = %s\n  value = %s\n", name, d.key(), d.value())
	case nested:
		head = `resource "test_nested"`
		body = fmt.Sprintf(nestedBody, d.value(), d.table())
	case lookup:
		head = `data "test_lookup"`
		body = fmt.Sprintf("  name = %s\n", d.key())
	case call:
		head = "module"
		body = fmt.Sprintf("  prefix = %s\n  in = %s\n  table = %s\n", name, d.value(), d.table())
		body += "  source = \"./shared\"\n"
	}
	lifecycle := d.lifecycle()
	switch d.repetition {
	case counted:
		body += "  count = " + d.repeat() + "\n"
	case keyed:
		body += "  for_each = " + d.repeat() + "\n"
	case enabled:
		lifecycle += "    enabled = " + d.repeat() + "\n"
	}
	if lifecycle != "" {
		body += "  lifecycle {\n" + lifecycle + "  }\n"
	}
	block := fmt.Sprintf("%s %q {\n%s%s}\n", head, d.name, body, d.dependsOn())
	if d.name != d.born {
		block += fmt.Sprintf("moved {\n  from = %s\n  to = %s\n}\n", prefixes[d.kind]+d.born, d.address())
	}
	return block
}
