package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	pairsPerFile = 50
	chainDepth   = 200
	firstMax     = 29999
	// editStep is what one edit takes off a max.
	editStep = 100
)

// estate is a shape's variable part: each pair's max.
type estate []int

// shape writes an estate in both languages. Pair i is a random_integer n<i> and a local_file f<i> that prints it.
type shape struct {
	name, about string
	// whole is set when all the pairs are in one file.
	whole    bool
	cue, hcl func(e estate, from, to int) string
	// edited returns the pair that edit k changes. By default the edits are spread over the estate.
	edited func(e estate, k int) int
	// target is the file of a pair, as OpenTofu addresses it.
	target string
}

var shapes = []shape{
	{
		name: "pairs", about: "pairs written out, 100 resources to a file",
		cue: each(cuePair("", own)), hcl: each(hclPair(own)),
	},
	{
		name: "field", about: "the pairs, all under one field",
		cue: each(cuePair("estate: ", own)), hcl: each(hclPair(own)),
	},
	{
		name: "loop", about: "one comprehension over a map of services",
		whole: true, cue: cueLoop, hcl: hclLoop, target: `local_file.f["s%d"]`,
	},
	{
		name: "chain", about: "the first 200 integers form a chain, and an edit near its head replaces the rest",
		cue: each(cuePair("", chained)), hcl: each(hclPair(chained)), edited: func(_ estate, k int) int { return k },
	},
	{
		name: "shared", about: "every file also reads the first integer, and an edit changes another",
		cue: each(cuePair("", shared)), hcl: each(hclPair(shared)),
	},
	{
		name: "fanout", about: "every file also reads the first integer, and an edit changes that one",
		cue: each(cuePair("", shared)), hcl: each(hclPair(shared)), edited: func(estate, int) int { return 0 },
	},
	{
		name: "group", about: "the integers are one group, and every file prints one join over all of it",
		whole: true, cue: cueGroup, hcl: hclGroup,
	},
}

func shapeNames() []string {
	names := make([]string, len(shapes))
	for i, s := range shapes {
		names[i] = s.name
	}
	return names
}

// wiring says which other integers pair i reads, in its seed and in its file; -1 is none.
type wiring func(i int) (inSeed, inFile int)

func own(int) (int, int)    { return -1, -1 }
func shared(int) (int, int) { return -1, 0 }
func chained(i int) (int, int) {
	if i < chainDepth {
		return i - 1, -1
	}
	return -1, -1
}

func reference(format string, i int) string {
	if i < 0 {
		return ""
	}
	return fmt.Sprintf(format, i)
}

func each(pair func(i, most int) string) func(estate, int, int) string {
	return func(e estate, from, to int) string {
		var text strings.Builder
		for i := from; i < to; i++ {
			text.WriteString(pair(i, e[i]))
		}
		return text.String()
	}
}

const cuePairText = `%[1]sn%[2]d: $random.#Resource.random_integer & {
	min:  20000
	max:  %[3]d
	seed: "s%[2]d%[4]s"
}
%[1]sf%[2]d: $local.#Resource.local_file & {
	filename: "out/f%[2]d.conf"
	content:  "port =%[5]s%[6]s\n"
}
`

func cuePair(under string, reads wiring) func(i, most int) string {
	ref := ` \(` + strings.Replace(under, ": ", ".", 1) + `n%d.result)`
	return func(i, most int) string {
		inSeed, inFile := reads(i)
		return fmt.Sprintf(cuePairText,
			under, i, most, reference(ref, inSeed), reference(ref, i), reference(ref, inFile))
	}
}

const hclPairText = `resource "random_integer" "n%[1]d" {
  min  = 20000
  max  = %[2]d
  seed = "s%[1]d%[3]s"
}
resource "local_file" "f%[1]d" {
  filename = "out/f%[1]d.conf"
  content  = "port =%[4]s%[5]s\n"
}
`

func hclPair(reads wiring) func(i, most int) string {
	const ref = " ${random_integer.n%d.result}"
	return func(i, most int) string {
		inSeed, inFile := reads(i)
		return fmt.Sprintf(hclPairText,
			i, most, reference(ref, inSeed), reference(ref, i), reference(ref, inFile))
	}
}

func cueLoop(e estate, from, to int) string {
	entries := each(func(i, most int) string { return fmt.Sprintf("\ts%d: most: %d\n", i, most) })(e, from, to)
	return "_services: {\n" + entries + `}
for name, service in _services {
	n: (name): $random.#Resource.random_integer & {min: 20000, max: service.most, seed: name}
	f: (name): $local.#Resource.local_file & {filename: "out/\(name).conf", content: "port = \(n[name].result)\n"}
}
`
}

func hclLoop(e estate, from, to int) string {
	entries := each(func(i, most int) string { return fmt.Sprintf("    s%d = { most = %d }\n", i, most) })(e, from, to)
	return "locals {\n  services = {\n" + entries + `  }
}
resource "random_integer" "n" {
  for_each = local.services
  min      = 20000
  max      = each.value.most
  seed     = each.key
}
resource "local_file" "f" {
  for_each = local.services
  filename = "out/${each.key}.conf"
  content  = "port = ${random_integer.n[each.key].result}\n"
}
`
}

func cueGroup(e estate, from, to int) string {
	const pair = `ports: n%[1]d: $random.#Resource.random_integer & {min: 20000, max: %[2]d, seed: "s%[1]d"}
f%[1]d: $local.#Resource.local_file & {filename: "out/f%[1]d.conf", content: _digest}
`
	return `import (
	"crypto/sha1"
	"encoding/hex"
	"strings"
)

_digest: hex.Encode(sha1.Sum(strings.Join([for port in ports {"\(port.result)"}], ",")))
` + each(func(i, most int) string { return fmt.Sprintf(pair, i, most) })(e, from, to)
}

func hclGroup(e estate, from, to int) string {
	const pair = `resource "random_integer" "n%[1]d" {
  min  = 20000
  max  = %[2]d
  seed = "s%[1]d"
}
resource "local_file" "f%[1]d" {
  filename = "out/f%[1]d.conf"
  content  = local.digest
}
`
	results := each(func(i, _ int) string { return fmt.Sprintf("    random_integer.n%d.result,\n", i) })(e, from, to)
	return "locals {\n  digest = sha1(join(\",\", [\n" + results + "  ]))\n}\n" +
		each(func(i, most int) string { return fmt.Sprintf(pair, i, most) })(e, from, to)
}

const cueProviders = `package estate

import (
	rnd "pravo.dev/providers/hashicorp/random"
	loc "pravo.dev/providers/hashicorp/local"
)

$random: rnd.#Provider
$local:  loc.#Provider
`

const hclProviders = `terraform {
  required_providers {
    random = { source = "registry.terraform.io/hashicorp/random" }
    local  = { source = "registry.terraform.io/hashicorp/local" }
  }
}
`

// policy makes the gate read every change, and lets the benchmark's plans through.
const policy = `changes: _
for c in changes if c.action == "delete" {
	require_approval: (c.addr): "deletes \(c.addr)"
}
auto_approve: true
`

// file returns the file that holds pair i: its name without an extension, and its text in both languages.
func (s shape) file(e estate, i int) (name, cue, hcl string) {
	from := i / pairsPerFile * pairsPerFile
	to := min(from+pairsPerFile, len(e))
	if s.whole {
		from = 0
		to = len(e)
	}
	return fmt.Sprintf("part%06d", from), "package estate\n\n" + s.cue(e, from, to), s.hcl(e, from, to)
}

// write saves the file that holds pair i, in both languages.
func (s shape) write(e estate, i int, cueDir string, hclDirs ...string) error {
	name, cue, hcl := s.file(e, i)
	err := os.WriteFile(filepath.Join(cueDir, name+".cue"), []byte(cue), 0o600)
	for _, dir := range hclDirs {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name+".tf"), []byte(hcl), 0o600))
	}
	return err
}
