package resolver

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// flags says what a term holds, itself or through the terms it depends on.
type flags uint8

const (
	reading    flags = 1 << iota // an input
	open                         // something that an undecided Shape may yield
	unfinished                   // a term that is still being printed
	marked                       // a marker
	flawed                       // a mistake that CUE would not notice
	provided                     // a provider
	lacking                      // a reference to a field that is not there

	// dynamic terms cannot be evaluated while loading.
	dynamic = reading | open | unfinished
)

type digest [sha256.Size]byte

// term is a closed CUE expression. Terms may form cycles, as recursive definitions do.
type term struct {
	text    []byte
	deps    []*term
	marks   []mark
	builtin string
	input   *input
	problem *outline.Value
	// of is the field that the term declares, or the required one that it lacks.
	of *vertex
	// near holds the names beside that of a missing field.
	near   []string
	trail  *trail
	own    flags
	closed bool

	// What seal has gathered from all the terms that this one reaches.
	sealed  bool
	all     flags
	hash    digest
	reached *trail
}

type mark struct {
	offset int
	pos    token.Pos
}

func (t *term) write(text string) { t.text = append(t.text, text...) }

func (t *term) refer(dep *term) {
	t.text = append(t.text, outline.Hole)
	t.deps = append(t.deps, dep)
}

func (t *term) mark(pos token.Pos) {
	if pos.IsValid() {
		t.marks = append(t.marks, mark{len(t.text), pos})
	}
}

func (t *term) at(pos token.Pos) *term {
	if pos.IsValid() {
		t.marks = []mark{{0, pos}}
	}
	return t
}

// compose builds a term from a format in which each %v stands for an operand.
func compose(format string, operands ...*term) *term {
	t := &term{}
	for i, piece := range strings.Split(format, "%v") {
		t.write(piece)
		if i < len(operands) {
			t.refer(operands[i])
		}
	}
	return t
}

// quoted returns a string literal that is safe within a format.
func quoted(text string) string { return strings.ReplaceAll(literal.String.Quote(text), "%", `\u0025`) }

func selection(t *term, l label) *term {
	switch l.kind {
	case regular:
		return compose("%v["+quoted(l.name)+"]", t)
	case element:
		return compose("%v["+l.name+"]", t)
	default:
		return compose("%v."+l.name, t)
	}
}

// openTerm stands for what a Shape may yield once the terms it waits for are known.
func openTerm(waits ...*term) *term {
	t := &term{own: open}
	t.write("[_")
	for _, wait := range waits {
		t.write(",")
		t.refer(wait)
	}
	t.write("][0]")
	return t
}

func (t *term) has(f flags) bool { return t.seal()&f != 0 }

// walk visits, once each and in a fixed order, the terms that t reaches through those that pass the filter.
func (t *term) walk(filter func(*term) bool, visit func(*term)) {
	seen := map[*term]bool{}
	var step func(*term)
	step = func(t *term) {
		if !seen[t] && filter(t) {
			seen[t] = true
			visit(t)
			for _, dep := range t.deps {
				step(dep)
			}
		}
	}
	step(t)
}

func (t *term) collect(f flags, visit func(*term)) {
	if t.has(f) {
		t.walk(func(t *term) bool { return !t.sealed || t.all&f != 0 }, visit)
	}
}

func (t *term) inputs() (inputs []*input) {
	t.collect(reading|provided, func(t *term) {
		if t.input != nil {
			inputs = append(inputs, t.input)
		}
	})
	return inputs
}

func reads(inputs []*input) []outline.Read {
	out := make([]outline.Read, len(inputs))
	for i, in := range inputs {
		out[i] = in.read()
	}
	return out
}

// flaw returns the first mistake within t, or nil.
func (t *term) flaw() (first *outline.Value) {
	t.collect(flawed, func(t *term) {
		if first == nil {
			first = t.problem
		}
	})
	return first
}

func (t *term) allTrail() *trail {
	t.seal()
	return t.reached
}

// seal gathers the flags, trail and hash of all that t reaches, one strongly connected component at a time.
func (t *term) seal() flags {
	if !t.sealed {
		s := sealer{index: map[*term]int{}}
		s.visit(t)
	}
	return t.all
}

type sealer struct {
	index map[*term]int
	stack []*term
}

// visit is Tarjan's algorithm. It returns the lowest index on the stack that t reaches.
func (s *sealer) visit(t *term) int {
	const finished = int(^uint(0) >> 1)
	if t.sealed {
		return finished
	}
	if at, ok := s.index[t]; ok {
		return at
	}
	at := len(s.stack)
	low := at
	s.index[t], s.stack = at, append(s.stack, t)
	for _, dep := range t.deps {
		low = min(low, s.visit(dep))
	}
	if low < at {
		return low
	}
	component := s.stack[at:]
	sealComponent(component)
	for _, member := range component {
		s.index[member] = finished
	}
	s.stack = s.stack[:at]
	return finished
}

func sealComponent(component []*term) {
	var all flags
	var reached *trail
	for _, t := range component {
		all, reached = all|t.own, reached.merge(t.trail)
		for _, dep := range t.deps {
			if dep.sealed || !slices.Contains(component, dep) {
				all, reached = all|dep.all, reached.merge(dep.reached)
			}
		}
	}
	for _, t := range component {
		t.all, t.reached, t.hash = all, reached, t.digest(component)
	}
	for _, t := range component {
		t.sealed = all&unfinished == 0
	}
}

// digest hashes the text of t and of its component, numbered from t, with the hashes of all else they refer to.
func (t *term) digest(component []*term) digest {
	var b []byte
	order := []*term{t}
	for i := 0; i < len(order); i++ {
		member := order[i]
		b = appendString(appendString(b, string(member.text)), member.builtin)
		b = append(b, byte(member.own))
		if member.closed {
			b = append(b, '#')
		}
		if member.input != nil {
			b = appendRead(b, outline.Read{Node: member.input.node, Path: member.input.path})
		}
		for _, dep := range member.deps {
			if slices.Contains(component, dep) {
				order = union(order, []*term{dep})
				b = binary.AppendUvarint(append(b, 'c'), uint64(slices.Index(order, dep)))
			} else {
				b = append(append(b, 'h'), dep.hash[:]...)
			}
		}
	}
	return sha256.Sum256(b)
}

func appendString(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendRead(b []byte, read outline.Read) []byte {
	b = appendString(b, string(outline.Append(read.Node.Addr, read.Path...)))
	for _, s := range []string{string(read.Node.Addr), read.Node.Kind, read.Node.Source, read.Node.Type} {
		b = appendString(b, s)
	}
	return b
}

// table numbers terms, to send or evaluate them together.
type table struct {
	terms   []outline.Term
	numbers map[*term]int
}

// isAlias reports whether t is no more than a reference to another term.
func (t *term) isAlias() bool {
	return !t.closed && len(t.deps) == 1 && (len(t.text) == 1 || string(t.text) == "(\x00)")
}

func (tb *table) add(t *term) int {
	// The bound ends a cycle of aliases.
	for i := 0; i < 8 && t.isAlias(); i++ {
		t = t.deps[0]
	}
	if number, ok := tb.numbers[t]; ok {
		return number
	}
	if tb.numbers == nil {
		tb.numbers = map[*term]int{}
	}
	number := len(tb.terms)
	tb.numbers[t], tb.terms = number, append(tb.terms, outline.Term{})
	out := outline.Term{Text: string(t.text), Closed: t.closed, Import: t.builtin}
	if t.input != nil && t.own&reading != 0 {
		out.Read = new(t.input.read())
	}
	for _, m := range t.marks {
		out.Marks = append(out.Marks, outline.Mark{Offset: m.offset, Pos: position(m.pos)})
	}
	for _, dep := range t.deps {
		out.Deps = append(out.Deps, tb.add(dep))
	}
	tb.terms[number] = out
	return number
}
