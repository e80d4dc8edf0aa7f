package estatetest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tree is an estate spread over a CUE module: files that come and go, packages, tags and an assertion.
// It has no HCL. Its methods that return nothing are edits.
type Tree struct {
	estate *Estate
	parts  []*partFile
	// words holds the text that each of the wordFiles gives. All words have one length.
	words map[string]string
	// tier and extra are tags: one gives a field its value, and one selects a file.
	tier  string
	extra bool
	// The assertion says that a computed value, which comes out as gauge, is below limit.
	gauge, limit int
	// unparsable names the file that has a syntax error, if one has.
	unparsable string
}

// partFile is a file of the root that declares nodes.
type partFile struct {
	name  string
	nodes []*node
}

const (
	rootWords     = "words.cue"
	importedWords = "lib/lib.cue"
	indirectWords = "lib/deep/deep.cue"
	embeddedWords = "word.txt"
)

// wordFiles holds the format of each file that gives a word.
var wordFiles = map[string]string{
	rootWords:     "package estate\n\n_word: %q\n",
	importedWords: "package lib\n\nimport \"example.com/estate/lib/deep\"\n\nWord: %q\nDeep: deep.Word\n",
	indirectWords: "package deep\n\nWord: %q\n",
	embeddedWords: "%s",
}

// inputs are what nodes read besides each other.
var inputs = []string{"_word", "lib.Word", "lib.Deep", "_embedded", "_tier", "_extra"}

// cueReaders reads each input, and the order of the declarations, whatever nodes the estate has.
const cueReaders = `@extern(embed)

package estate

import (
	"strings"
	"example.com/estate/lib"
)

_embedded: _ @embed(file=word.txt)
_tier:     *"none" | string @tag(tier)
_extra:    *"without" | string
_order: {}

reader: [string]: $null.#Resource.null_resource
reader: order: triggers: k: strings.Join([for name, _ in _order {name}], ",")
`

const cueExtra = `@if(extra)

package estate

_extra: "with"
extra:  $null.#Resource.null_resource
`

const cueAssertion = `package estate

gauge: $random.#Resource.random_integer & {min: %d, max: %[1]d}
_low:  true & (gauge.result < %d)
`

// NewTree returns the tree of that seed, with about that many nodes.
func NewTree(seed uint64, size int) *Tree {
	t := &Tree{estate: New(seed, size, ""), words: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(wordFiles)) {
		t.words[name] = t.newWord()
	}
	t.Mend()
	t.AddFile()
	t.AddFile()
	t.placeNodes()
	return t
}

// Files returns the module's files by path.
func (t *Tree) Files() map[string]string {
	files := map[string]string{
		"cue.mod/module.cue": "module: \"example.com/estate\"\nlanguage: version: \"v0.12.0\"\n",
		"main.cue":           cueProviders,
		"readers.cue":        cueReaders,
		"extra.cue":          cueExtra,
		"assertion.cue":      fmt.Sprintf(cueAssertion, t.gauge, t.limit),
	}
	for i, input := range inputs {
		files["readers.cue"] += fmt.Sprintf("reader: input%d: triggers: k: %s\n", i, input)
	}
	for name, format := range wordFiles {
		files[name] = fmt.Sprintf(format, t.words[name])
	}
	for _, p := range t.parts {
		files[p.name] = p.cue()
	}
	if t.unparsable != "" {
		files[t.unparsable] += "half: {\n"
	}
	return files
}

func (p *partFile) cue() string {
	body := ""
	for _, n := range p.nodes {
		reader := *n
		if i := n.id % (2 * len(inputs)); i < len(inputs) {
			reader.text = append(slices.Clone(n.text), part{literal: ` \(` + inputs[i] + `)`})
		}
		body += fmt.Sprintf("\n%s_order: n%d: true\n", reader.cue(), n.id)
	}
	if strings.Contains(body, "lib.") {
		body = "\nimport \"example.com/estate/lib\"\n" + body
	}
	return cueFile(body)
}

// Tags returns the tags to plan with.
func (t *Tree) Tags() map[string]string {
	tags := map[string]string{}
	if t.tier != "" {
		tags["tier"] = t.tier
	}
	if t.extra {
		tags["extra"] = "true"
	}
	return tags
}

// String returns the tags and files, for the report of a failure.
func (t *Tree) String() string { return fmt.Sprintln("tags:", t.Tags()) + archive(t.Files()) }
