package estatetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is a type, with the one attribute that takes a generated text and the ones that others may read.
type kind struct {
	provider, family, typ string
	// input holds the text: directly, or under the key k if keyed is set.
	input string
	keyed bool
	// block, if set, is the list of blocks whose first member has the input.
	block string
	// fixed is the other arguments, given the node's size, in syntax that both languages share but for "=".
	fixed   func(size int) []string
	exports []string
}

var (
	integer = &kind{
		provider: "random",
		family:   "Resource",
		typ:      "random_integer",
		input:    "seed",
		exports:  []string{"result", "id"},
		fixed:    func(size int) []string { return []string{"min = 1", fmt.Sprint("max = ", size*1_000_000)} },
	}
	pet = &kind{
		provider: "random",
		family:   "Resource",
		typ:      "random_pet",
		input:    "keepers",
		keyed:    true,
		exports:  []string{"id", "length"},
		fixed:    func(size int) []string { return []string{fmt.Sprint("length = ", size)} },
	}
	trigger = &kind{
		provider: "null",
		family:   "Resource",
		typ:      "null_resource",
		input:    "triggers",
		keyed:    true,
		exports:  []string{"id"},
		fixed:    func(int) []string { return nil },
	}
	// A change of an offset's size is an update in place.
	offset = &kind{
		provider: "time",
		family:   "Resource",
		typ:      "time_offset",
		input:    "triggers",
		keyed:    true,
		exports:  []string{"rfc3339", "day", "year"},
		fixed: func(size int) []string {
			return []string{`base_rfc3339 = "2020-01-01T00:00:00Z"`, fmt.Sprint("offset_days = ", size)}
		},
	}
	file = &kind{
		provider: "local",
		family:   "Resource",
		typ:      "local_file",
		input:    "content",
		exports:  []string{"id", "content_md5"},
		fixed:    func(size int) []string { return []string{fmt.Sprintf(`file_permission = "06%d0"`, size)} },
	}
	// reading reads the file that is its subject.
	reading = &kind{provider: "local", family: "Data", typ: "local_file", exports: []string{"content_sha1"}}
	// parsing calls a function on the offset that is its subject.
	parsing = &kind{
		provider: "time",
		family:   "Function",
		typ:      "rfc3339_parse",
		exports:  []string{"result.year_day", "result.month"},
	}

	// A thing may have an earlier one as its parent, whose deletion or replacement takes it too.
	thing = &kind{
		provider: "test", family: "Resource", typ: "test_thing", input: "value",
		exports: []string{"id", "name", "upper"},
		fixed:   func(size int) []string { return []string{fmt.Sprintf(`key = "k%d"`, size)} },
	}
	// legacy breaks the contract as the legacy SDK does.
	legacy = &kind{
		provider: "test", family: "Resource", typ: "test_thing", input: "value", exports: []string{"id", "serial"},
		fixed: func(size int) []string {
			return []string{`faults = ["legacy", "plan:fills"]`, fmt.Sprint("size = ", size)}
		},
	}
	// nested has as many members in a set of blocks, and in a map of attributes, as its size.
	nested = &kind{
		provider: "test", family: "Resource", typ: "test_nested", input: "key", block: "block_list",
		exports: []string{"id"}, fixed: func(int) []string { return nil },
	}

	resourceKinds = []*kind{integer, pet, trigger, offset, offset, file, file}
	testKinds     = []*kind{thing, thing, thing, legacy, nested}
)

// form is the way in which a text reaches its attribute in CUE. It must make no difference.
type form int

const (
	direct form = iota
	throughHidden
	throughLet
	throughTemplate
	throughPattern
	forms
)

type node struct {
	name string
	kind *kind
	// id outlives a move. It names a file on disk and chooses the source file.
	id      int
	size    int
	text    []part
	subject *node
	parent  *node
	// keys makes the node a loop, with one resource for each.
	keys []string
	form form

	after               *node
	createBeforeDestroy bool
	ignoreInput         bool
	movedFrom           string
	// neededFragile is set if it depended on a fragile node before the last edit, as its record still does.
	neededFragile bool
}

// part is a literal, or a reference to an attribute of a node: of all its resources if it is a loop.
type part struct {
	literal   string
	node      *node
	attribute string
}

// Estate is a specification that changes. A node refers only to the nodes before it.
type Estate struct {
	random *rand.Rand
	nodes  []*node
	serial int
	kinds  []*kind
	// testProvider is the path of that program, if the estate uses it.
	testProvider string
	// firstChoices are the next edits, so that even a short history has them.
	firstChoices []int
}

// New returns the estate of that seed, with that many nodes.
// Given the path of the test provider, it has resources of each of its kinds besides.
func New(seed uint64, size int, testProvider string) *Estate {
	e := &Estate{random: rand.New(rand.NewPCG(seed, 0)), kinds: resourceKinds, testProvider: testProvider}
	if testProvider != "" {
		for _, k := range testKinds {
			e.kinds = []*kind{k}
			e.add()
		}
		e.kinds = slices.Concat(resourceKinds, testKinds)
		e.firstChoices = []int{toggleIgnoring, move}
	}
	for range size {
		e.add()
	}
	return e
}

func pick[T any](e *Estate, from []T) T { return from[e.random.IntN(len(from))] }

func (e *Estate) oneIn(n int) bool { return e.random.IntN(n) == 0 }

func (e *Estate) next() int {
	e.serial++
	return e.serial
}

// newName is not in the order of creation, so that no result can depend on addresses sorting that way.
func (e *Estate) newName() string { return fmt.Sprintf("%c%d", 'a'+e.random.IntN(26), e.next()) }

func (e *Estate) add() *node {
	n := &node{name: e.newName(), id: e.next(), kind: pick(e, e.kinds), size: 1 + e.random.IntN(3)}
	n.form = form(e.random.IntN(int(forms)))
	at := len(e.nodes) - e.random.IntN(len(e.nodes)/2+1)
	earlier := e.nodes[:at]
	if at > 0 {
		n.subject = pick(e, earlier)
	}
	subject := n.subject
	if subject != nil && subject.keys == nil && (subject.kind == file || subject.kind == offset) && e.oneIn(2) {
		n.kind = map[*kind]*kind{file: reading, offset: parsing}[subject.kind]
	} else {
		n.subject, n.text = nil, e.newText(earlier)
		n.createBeforeDestroy, n.ignoreInput = e.oneIn(6), e.oneIn(10)
		if e.oneIn(5) {
			n.keys = []string{"a", "b-1"}
		}
	}
	parents := slices.DeleteFunc(slices.Clone(earlier), func(other *node) bool {
		return other.kind != thing || other.keys != nil
	})
	if n.kind == thing && len(parents) > 0 {
		n.parent = pick(e, parents)
	}
	e.nodes = slices.Insert(e.nodes, at, n)
	return n
}

func (e *Estate) newText(earlier []*node) []part {
	text := []part{{literal: fmt.Sprint("v", e.next())}}
	for range min(len(earlier), pick(e, []int{0, 1, 1, 1, 2})) {
		n := pick(e, earlier)
		text = append(text, part{literal: " "}, part{node: n, attribute: pick(e, n.kind.exports)})
	}
	return text
}

func (n *node) isResource() bool { return n.kind.family == "Resource" }

// isFragile reports whether deleting the node's old object would take the new one, or the new one's children.
func (n *node) isFragile() bool { return n.kind == file || n.kind == thing }

// replacesEarly reports whether the node asks for create_before_destroy.
// That spreads to what it depends on, so nothing downstream of a fragile node asks.
func (n *node) replacesEarly() bool {
	fragile := func(other *node) bool { return other.isFragile() || other.neededFragile }
	return n.createBeforeDestroy && !n.reaches(fragile)
}

// inputPath is the input as ignore_changes spells it.
func (k *kind) inputPath() string {
	if k.block != "" {
		return k.block + "[0]." + k.input
	}
	return k.input
}

// members returns the keys of a nested node's set and map.
func (n *node) members() []string { return []string{"x", "y", "z"}[:n.size] }

// thingName takes the key as it is, so that it may be an interpolation.
func (n *node) thingName(key string) string { return fmt.Sprintf("t%d%s", n.id, key) }

// reaches reports whether the node, or one that it depends on, matches.
func (n *node) reaches(match func(*node) bool) bool {
	return n != nil && (match(n) || n.subject.reaches(match) || n.after.reaches(match) || n.parent.reaches(match) ||
		slices.ContainsFunc(n.text, func(p part) bool { return p.node.reaches(match) }))
}

// instances returns the node's keys, or one empty key if it is no loop.
func (n *node) instances() []string {
	if n.keys == nil {
		return []string{""}
	}
	return n.keys
}

// Address returns the address of a node's resource with that key, which is empty outside a loop.
func Address(name, key string) string {
	switch {
	case key == "":
		return name
	case strings.Contains(key, "-"):
		return fmt.Sprintf("%s.%q", name, key)
	}
	return name + "." + key
}

// filename takes the key as it is, so that it may be an interpolation.
func (n *node) filename(key string) string { return fmt.Sprintf("out/%d%s.txt", n.id, key) }

// Resource is what the estate says that one resource must be.
type Resource struct {
	// Input is the path of the attribute that holds Text. Both are empty if changes to it are ignored.
	Input []string
	Text  string
	// File is the path of the file that it manages, if it does.
	File string
}

// Resources works out every resource by address, with no help from CUE or the planner.
// recorded gives the value of an attribute of a resource or data source.
func (e *Estate) Resources(recorded func(address, attribute string) string) map[string]Resource {
	all := map[string]Resource{}
	for _, n := range e.resources() {
		for _, key := range n.instances() {
			var r Resource
			if !n.ignoreInput {
				r.Input, r.Text = []string{n.kind.input}, key
				if n.kind.keyed {
					r.Input = append(r.Input, "k")
				}
				if n.kind.block != "" {
					r.Input = []string{n.kind.block, "0", n.kind.input}
				}
				for _, p := range n.text {
					r.Text += p.value(recorded)
				}
			}
			if n.kind == file {
				r.File = n.filename(key)
			}
			all[Address(n.name, key)] = r
		}
	}
	return all
}

func (p part) value(recorded func(address, attribute string) string) string {
	if p.node == nil {
		return p.literal
	}
	if p.node.kind == parsing {
		// The offsets stay within January, where the day of the year is that of the month.
		same := map[string]string{"result.year_day": "day", "result.month": "month"}
		return recorded(p.node.subject.name, same[p.attribute])
	}
	var values []string
	for _, key := range p.node.instances() {
		values = append(values, recorded(Address(p.node.name, key), p.attribute))
	}
	return strings.Join(values, ",")
}

func (e *Estate) resources() []*node {
	return slices.DeleteFunc(slices.Clone(e.nodes), func(n *node) bool { return !n.isResource() })
}

// String returns the estate in CUE, for the report of a failure.
func (e *Estate) String() string { return archive(e.CUE()) }

func archive(files map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text += "-- " + name + " --\n" + files[name]
	}
	return text
}
