package main

import (
	"fmt"
	"strings"
)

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

// hclIntegers makes the integers from a map of services.
func hclIntegers(e estate, from, to int) string {
	entries := each(func(i, most int) string { return fmt.Sprintf("    s%d = { most = %d }\n", i, most) })(e, from, to)
	return "locals {\n  services = {\n" + entries + `  }
}
resource "random_integer" "n" {
  for_each = local.services
  min      = 20000
  max      = each.value.most
  seed     = each.key
}
`
}

func hclLoop(e estate, from, to int) string {
	return hclIntegers(e, from, to) + `resource "local_file" "f" {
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

func cueAfter(e estate, from, to int) string {
	const pair = `ports: n%[1]d: $random.#Resource.random_integer & {min: 20000, max: %[2]d, seed: "s%[1]d"}
f%[1]d: $local.#Resource.local_file & {
	$depends_on: [ports]
	filename: "out/f%[1]d.conf"
	content:  "port = \(ports.n%[1]d.result)\n"
}
`
	return each(func(i, most int) string { return fmt.Sprintf(pair, i, most) })(e, from, to)
}

func hclAfter(e estate, from, to int) string {
	const file = `resource "local_file" "f%[1]d" {
  depends_on = [random_integer.n]
  filename   = "out/f%[1]d.conf"
  content    = "port = ${random_integer.n["s%[1]d"].result}\n"
}
`
	return hclIntegers(e, from, to) + each(func(i, _ int) string { return fmt.Sprintf(file, i) })(e, from, to)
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
