package expand

import (
	"iter"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A load checks only the suspects: the cells that looked at something which may have changed, and their readers.
// An edit to one of 10,000 resources makes suspects of that resource, of what names it, and of its module's contents.

// readers is the cells that have looked at something. Mostly there is one, which needs no map.
type readers struct {
	first  *cell
	others map[*cell]bool
}

func (r *readers) add(c *cell) {
	switch {
	case r.first == c || r.others[c]:
	case r.first == nil:
		r.first = c
	case r.others == nil:
		r.others = map[*cell]bool{c: true}
	default:
		r.others[c] = true
	}
}

func (r *readers) remove(c *cell) {
	if r.first == c {
		r.first = nil
	}
	delete(r.others, c)
}

func (r *readers) isEmpty() bool { return r.first == nil && len(r.others) == 0 }

func (r *readers) all() iter.Seq[*cell] {
	return func(yield func(*cell) bool) {
		if r.first != nil && !yield(r.first) {
			return
		}
		for c := range r.others {
			if !yield(c) {
				return
			}
		}
	}
}

// suspect has the readers checked when a load next reaches them. The readers of a suspect are suspects too.
func (r *readers) suspect() {
	for c := range r.all() {
		c.suspect()
	}
}

func (c *cell) suspect() {
	if !c.isSuspect {
		c.isSuspect = true
		c.readers.suspect()
	}
}

// topic is what a fact is about, if whoever changes that says so. Such a fact costs a load nothing until then.
type topic struct {
	// dir and key name a declaration. Without dir, key is the address of a resource that may be imported.
	dir *directory
	key string
}

// observed is a topic with its readers.
type observed struct {
	topic
	readers
}

func importOf(a addr.Addr) topic { return topic{key: string(a)} }

// changed makes suspects of the cells that have observed a topic.
func (s *Session) changed(about topic) {
	if r := s.topics[about]; r != nil {
		r.suspect()
	}
}

// observe returns a fact, and has the current cell computed again when that changes. Every load starts by
// asking for the fact again, so asking must change nothing, and the answer must last as long as the load.
func observe[T comparable](s *Session, fact func() T) T {
	s.observers[s.current] = true
	seen := fact()
	s.current.inputs = append(s.current.inputs, input{holds: func() bool { return fact() == seen }})
	return seen
}

// observeTopic is observe for a fact that changes only with a topic.
func observeTopic[T comparable](s *Session, about topic, fact func() T) T {
	if s.topics[about] == nil {
		s.topics[about] = &observed{topic: about}
	}
	known := s.topics[about]
	known.add(s.current)
	seen := fact()
	s.current.inputs = append(s.current.inputs, input{about: known, holds: func() bool { return fact() == seen }})
	return seen
}

// checkEachLoad has the current cell computed again when something no longer holds,
// and asks that only if the cell is still wanted.
func (s *Session) checkEachLoad(holds func() bool) {
	s.observers[s.current] = true
	s.current.isRestless = true
	s.current.inputs = append(s.current.inputs, input{holds: holds})
}

// distrust has the current cell computed again by the next load.
func (s *Session) distrust() { s.checkEachLoad(func() bool { return false }) }

// suspectObservers makes suspects of the cells whose facts of no topic may have changed.
func (s *Session) suspectObservers() {
	for c := range s.observers {
		if c.isRestless || !c.plainFactsHold() {
			c.suspect()
		}
	}
}

func (c *cell) plainFactsHold() bool {
	for _, in := range c.inputs {
		if in.cell == nil && in.about == nil && !in.holds() {
			return false
		}
	}
	return true
}

// dropInputs makes a cell a reader of nothing.
func (s *Session) dropInputs(c *cell) {
	for _, in := range c.inputs {
		if in.cell != nil {
			in.cell.readers.remove(c)
			s.unwanted = append(s.unwanted, in.cell)
		} else if in.about != nil {
			in.about.remove(c)
			if in.about.isEmpty() {
				delete(s.topics, in.about.topic)
			}
		}
	}
	c.inputs = nil
	c.isRestless = false
	delete(s.observers, c)
}

// isWanted reports whether a cell has a reader that keeps it. The check of an unread local does not keep the local.
func (c *cell) isWanted() bool {
	for reader := range c.readers.all() {
		if reader.id.role != ofUnread {
			return true
		}
	}
	return false
}

// sweep drops the cells that have lost their last reader, and then those that only they had read.
func (s *Session) sweep() {
	for len(s.unwanted) > 0 { // The list grows as it is walked.
		c := s.unwanted[0]
		s.unwanted = s.unwanted[1:]
		if c.in == nil || c.isWanted() {
			continue
		}
		s.dropInputs(c)
		s.graph.release(c.yield)
		delete(s.noted, c)
		c.in.forget(c.id)
		*c = cell{}
	}
	s.unwanted = nil
}
