package trace

import (
	"bytes"
	"crypto/sha256"
	"iter"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

type factKind uint8

const (
	reads   factKind = iota // a part of a node is read
	given                   // the same, but its value is at hand and has decided a guard, a loop or a label
	pending                 // a node is read that an undecided shape may or may not yield
	drawsOn                 // a file has a say
	mistake                 // the tracer has found something wrong that CUE cannot see
)

var allKinds = []factKind{reads, given, pending, drawsOn, mistake}

// fact is something that a value owes to. Equal facts are the same pointer.
type fact struct {
	kind    factKind
	view    *place
	file    string
	problem *fault.Diagnostic
}

// facts is a set. A long list is shared by the sets that contain it, so that many readers of a group cost little:
// if 1,000 resources each read one string that joins 1,000 ids, there are 1,000 facts and not a million.
type facts struct {
	own    []*fact
	shared []*facts
	// dynamic says that it holds a read or a pending node, decided that it holds a given read,
	// and marked that the type of a node has a say.
	dynamic, decided, marked bool
}

const longList = 32

// readsNodes reports whether the value of a node has a say, known or not.
func (f *facts) readsNodes() bool { return f.dynamic || f.decided }

// only yields the facts of some kinds.
func (f *facts) only(kinds ...factKind) iter.Seq[*fact] {
	return func(yield func(*fact) bool) {
		for _, part := range append([]*facts{f}, f.shared...) {
			for _, one := range part.own {
				if slices.Contains(kinds, one.kind) && !yield(one) {
					return
				}
			}
		}
	}
}

// views returns what is read or given, in order and each once.
func (f *facts) views() (views []*place) {
	for one := range f.only(reads, given) {
		views = append(views, one.view)
	}
	return sortViews(views)
}

// readsOnly reports whether every read passes a test, and no node is pending.
func (f *facts) readsOnly(passes func(view *place) bool) bool {
	if !f.dynamic {
		return true
	}
	for one := range f.only(reads, pending) {
		if one.kind == pending || !passes(one.view) {
			return false
		}
	}
	return true
}

// union gathers facts.
type union struct {
	facts
	seen map[any]bool
}

func (u *union) isNew(key any) bool {
	if u.seen[key] {
		return false
	}
	if u.seen == nil {
		u.seen = map[any]bool{}
	}
	u.seen[key] = true
	return true
}

// add searches the first few facts directly. Most sets have no more, and so need no map.
func (u *union) add(f *fact) {
	if len(u.own) < 8 && slices.Contains(u.own, f) ||
		len(u.own) >= 8 && (slices.Contains(u.own[:8], f) || !u.isNew(f)) {
		return
	}
	u.own = append(u.own, f)
	u.dynamic = u.dynamic || f.kind == reads || f.kind == pending
	u.decided = u.decided || f.kind == given
}

func (u *union) addAll(other *facts) {
	u.dynamic = u.dynamic || other.dynamic
	u.decided = u.decided || other.decided
	u.marked = u.marked || other.marked
	for _, f := range other.own {
		u.add(f)
	}
	for _, part := range other.shared {
		if u.isNew(part) {
			u.shared = append(u.shared, part)
		}
	}
}

func (u *union) done() facts {
	if len(u.own) > longList {
		u.shared = append(u.shared, &facts{own: u.own})
		u.own = nil
	}
	return u.facts
}

// cell is one question, such as what a place reads. It is answered once, when first asked: visit emits facts and
// uses other cells, and the answer is the union of all that. Cells that use each other, as those of a and b do in
// `a: b + 1, b: a - 1`, get the same answer. Until the last of them is visited, none is done.
type cell struct {
	visit func(*cell)
	// decides says that the cell is a guard, a label or the like, which known values can settle.
	decides bool

	facts
	// digest covers the source behind the answer. It is what makes a fingerprint follow only what a node reads.
	digest [sha256.Size]byte
	done   bool

	// These serve while it is being answered. index and low are those of Tarjan's search for components.
	index, low int
	text       []byte
	edges      []edge
}

type edge struct {
	name string
	to   *cell
}

// solver answers the cells of one build.
type solver struct {
	// nothing is the cell that has no facts.
	nothing  *cell
	interned map[fact]*fact
	// stack holds the cells that are not done, and current the one being visited.
	stack   []*cell
	current *cell
	visited int
}

func newCell(visit func(*cell)) *cell { return &cell{visit: visit} }

// note adds to what the digest covers.
func (c *cell) note(text string) { c.text = append(append(c.text, text...), 0) }

func (t *tracer) emit(c *cell, f fact) { c.own = append(c.own, t.intern(f)) }

func (t *tracer) intern(f fact) *fact {
	if t.interned[f] == nil {
		t.interned[f] = &f
	}
	return t.interned[f]
}

// use makes the answer of another cell a part of that of c. The name enters the digest, so that
// {a: x, b: y} differs from {a: y, b: x}.
func (t *tracer) use(c *cell, name string, other *cell) {
	c.edges = append(c.edges, edge{name, t.solve(other)})
}

// isStatic reports whether a cell is sure to read nothing.
func (t *tracer) isStatic(c *cell) bool { return t.solve(c).done && !c.dynamic }

func (t *tracer) solve(c *cell) *cell {
	outer := t.current
	if c.index == 0 {
		t.visited++
		c.index = t.visited
		c.low = t.visited
		depth := len(t.stack)
		t.stack = append(t.stack, c)
		t.current = c
		c.visit(c)
		t.current = outer
		if c.low == c.index {
			t.finish(t.stack[depth:])
			t.stack = t.stack[:depth]
		}
	}
	if !c.done && outer != nil {
		outer.low = min(outer.low, c.low)
	}
	return c
}

// finish answers the cells of one component.
func (t *tracer) finish(members []*cell) {
	var all union
	digests := make([][]byte, len(members))
	for i, c := range members {
		all.addAll(&c.facts)
		var parts [][]byte
		for _, e := range c.edges {
			if e.to.done {
				all.addAll(&e.to.facts)
			}
			if e.to.digest != [sha256.Size]byte{} {
				parts = append(parts, append([]byte(e.name), e.to.digest[:]...))
			}
		}
		if len(c.text)+len(parts) > 0 {
			c.text = hash(c.text, parts)
		}
		digests[i] = c.text
	}
	answer := all.done()
	var together []byte
	if len(members) > 1 {
		together = hash(nil, digests)
	}
	for _, c := range members {
		c.facts = answer
		if c.decides {
			c.facts = t.decide(answer)
		}
		if together != nil {
			c.text = hash(c.text, [][]byte{together})
		}
		copy(c.digest[:], c.text)
		c.done = true
		c.visit = nil
		c.text = nil
		c.edges = nil
	}
}

// hash digests a text and a set of parts.
func hash(text []byte, parts [][]byte) []byte {
	slices.SortFunc(parts, bytes.Compare)
	sum := sha256.Sum256(bytes.Join(append(slices.CompactFunc(parts, bytes.Equal), text), []byte{0}))
	return sum[:]
}

// decide turns the reads of a guard into given ones, if all are known. `if p.result > 1` then counts as a
// constant, and what it yields can be planned.
func (t *tracer) decide(all facts) facts {
	if !all.dynamic || len(t.Known) == 0 || !all.readsOnly(t.isKnown) {
		return all
	}
	var decided union
	decided.marked = all.marked
	for f := range all.only(allKinds...) {
		settled := *f
		if f.kind == reads {
			settled.kind = given
		}
		decided.add(t.intern(settled))
	}
	return decided.done()
}
