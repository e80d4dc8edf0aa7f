package expand

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// role says what a cell computes.
type role uint8

const (
	ofContents  role = iota // every declaration of a module instance
	ofBlock                 // all that one declaration makes; for a variable, local or output, its value too
	ofExpansion             // the instances of a block
	ofEach                  // each.value or count.index of one of them
	ofInstance              // the nodes of one of them
	ofWhole                 // the value of all of them
	ofOrder                 // what a block that depends on all of them comes after
	ofDirectory             // where the module of a call is
	ofAfter                 // what all in a module instance comes after
	ofAwaited               // what puts off every read in a module instance
	ofUpstream              // a declaration's resources, and all that it names over any number of steps
	ofCall                  // the same of only the count, for_each, enabled and depends_on of a module call
	ofOutputs               // the same of one output, in all the instances of a call
	ofGone                  // the node that stands for what is deleted of a resource in any instance of its module
	ofProvider              // the provider node that a module instance means by a source and an alias
	ofSource                // the source of the provider that a module knows by a name
	ofImports               // the import blocks of the root
	ofUnread                // the node that evaluates a local which nothing reads
)

// cellID names a cell within a module instance.
type cellID struct {
	role role
	// key is mostly that of a declaration.
	key      string
	instance addr.Step
}

// cell is one step of a load, with its result and all that it looked at.
type cell struct {
	in *instance
	id cellID

	// value is its result. That of ofExpansion is expansion, which counts as changed whenever it is computed.
	value     *term.Term
	expansion *expansion
	// made is what the value of ofWhole was made from.
	made *madeFrom
	// version rises when the result changes.
	version int
	yield

	inputs  []input
	readers readers
	// number rises with the order in which cells are made.
	number int
	// isSuspect says that its inputs must be checked before it is used, and isRestless that each load does that.
	isSuspect, isRestless bool
	busy                  bool
}

// yield is what a cell adds to the graph.
type yield struct {
	nodes    []*node
	shapes   []lang.Shape
	problems []fault.Diagnostic
	// block is the resource or module call that it declares, without keys.
	block addr.Addr
}

// input is another cell at some version, or else any fact that can be checked again.
type input struct {
	cell    *cell
	version int
	holds   func() bool
	// about is nil unless the fact has a topic.
	about *observed
}

// uncomputed is the inputs of a new cell.
var uncomputed = []input{{holds: func() bool { return false }}}

// get returns a cell that is up to date, and has the current cell computed again when its result changes.
func (in *instance) get(id cellID) *cell {
	s := in.session
	c := in.cells[id]
	if c == nil {
		s.cellsMade++
		c = &cell{in: in, id: id, number: s.cellsMade, isSuspect: true, inputs: uncomputed}
		in.cells[id] = c
	}
	if c.busy {
		s.reportCycle(c)
		return &cell{value: term.Unknown(), expansion: &expansion{pending: true}}
	}
	s.refresh(c)
	c.readers.add(s.current)
	s.current.inputs = append(s.current.inputs, input{cell: c, version: c.version})
	return c
}

func (in *instance) valueOf(role role, key string) *term.Term {
	return in.get(cellID{role: role, key: key}).value
}

func (s *Session) refresh(c *cell) {
	if !c.isSuspect {
		return
	}
	s.work.Steps++
	c.busy = true
	s.stack = append(s.stack, c)
	if !s.inputsHold(c) {
		s.recompute(c)
	}
	s.stack = s.stack[:len(s.stack)-1]
	c.busy = false
	c.isSuspect = false
}

// inputsHold checks in the order of the computation, so that it refreshes no cell that is no longer wanted.
func (s *Session) inputsHold(c *cell) bool {
	for _, in := range c.inputs {
		if in.cell == nil {
			if !in.holds() {
				return false
			}
			continue
		}
		if in.cell.busy {
			return false
		}
		s.refresh(in.cell)
		if in.cell.version != in.version {
			return false
		}
	}
	return true
}

func (s *Session) recompute(c *cell) {
	outer := s.current
	s.current = c
	old := c.yield
	c.yield = yield{}
	s.dropInputs(c)
	value := c.in.compute(c)
	s.current = outer

	if c.id.role == ofExpansion || !term.Same(c.value, value) {
		c.value = value
		c.version++
	}
	s.graph.retain(c.yield)
	s.graph.release(old)
	delete(s.noted, c)
	if c.id.role == ofContents || len(c.problems)+len(c.shapes) > 0 || c.isComputedLocal() {
		s.noted[c] = true
	}
}

// reportCycle reports that the current cell needs another, which is waiting for it.
func (s *Session) reportCycle(again *cell) {
	s.distrust()
	var names []string
	places := map[string]hcl.Range{}
	for _, c := range s.stack[slices.Index(s.stack, again):] {
		declaration := c.in.dir.module.Get(c.id.key)
		if declaration == nil {
			continue
		}
		name := string(c.in.addr.WithoutKeys().Name(spellKey(c.id.key)))
		names = append(names, name)
		places[name] = declaration.Head().Range
	}
	names = slices.Compact(names)
	if len(names) > 1 && names[0] == names[len(names)-1] {
		names = names[1:]
	}
	// Starting at the lowest name makes the message the same wherever the search began.
	first := slices.Index(names, slices.Min(names))
	names = slices.Concat(names[first:], names[:first+1])
	s.current.problems = append(s.current.problems, lang.Diagnose(positionOf(places[names[0]]), "",
		"dependency cycle: %s; each reads or depends on the next, so remove one of those references",
		strings.Join(names, " -> ")))
}

// spellKey returns the key of a declaration as a reference to it is written.
func spellKey(key string) string {
	if name, isVariable := strings.CutPrefix(key, "variable."); isVariable {
		return "var." + name
	}
	return strings.TrimPrefix(key, "resource.")
}
