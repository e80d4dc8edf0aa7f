package worker

import (
	"io"
	"slices"
	"time"
)

// slot is a place for one instance. Its pool's mu guards it, but whoever holds it may read instance.
type slot[T io.Closer] struct {
	instance T
	// actor holds the slot, or held it last.
	actor string
	held  bool
	// warm is set while the instance's worker remembers earlier calls.
	warm bool
	// retirement runs while the slot is free.
	retirement *time.Timer
}

// waiter is a call that has no slot yet.
type waiter[T io.Closer] struct {
	actor string
	// takesCold is set once it has waited long enough for a warm instance.
	takesCold bool
	// granted receives its slot, or nil if the pool is closed.
	granted chan *slot[T]
}

// change makes a change under the pool's lock, and then gives a slot to every waiter who can have one.
func (p *Pool[T]) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	p.waiting = slices.DeleteFunc(p.waiting, p.serve)
}

// serve reports whether the waiter has got its answer.
func (p *Pool[T]) serve(w *waiter[T]) bool {
	if p.closed {
		w.granted <- nil
		return true
	}
	if p.hasItsShare(w.actor) {
		return false
	}
	chosen := p.choose(w)
	if chosen == nil {
		return false
	}
	if chosen.retirement != nil {
		chosen.retirement.Stop()
	}
	chosen.actor = w.actor
	chosen.held = true
	w.granted <- chosen
	return true
}

// hasItsShare reports whether an actor must wait for its own calls. An actor holds one slot at a time,
// and the actors of one account leave a slot to the others: in a pool of three, "ci/c" waits for "ci/a" and "ci/b".
func (p *Pool[T]) hasItsShare(actor string) bool {
	byAccount := 0
	for _, s := range p.slots {
		if s.held && s.actor == actor {
			return true
		}
		if s.held && accountOf(s.actor) == accountOf(actor) {
			byAccount++
		}
	}
	return byAccount >= max(p.size-1, 1)
}

// choose returns a free slot for the waiter, or nil.
//
// An actor gets back the slot that it used last, so one whose calls keep killing their worker leaves the warm ones
// alone. Any other gets a warm one: while calls are short, one instance serves everybody.
func (p *Pool[T]) choose(w *waiter[T]) *slot[T] {
	if own := p.lastFree(func(s *slot[T]) bool { return s.actor == w.actor }); own != nil {
		return own
	}
	if warm := p.lastFree(func(s *slot[T]) bool { return s.warm }); warm != nil {
		return warm
	}
	warmMayComeFree := slices.ContainsFunc(p.slots, func(s *slot[T]) bool { return s.held })
	if warmMayComeFree && !w.takesCold {
		return nil
	}
	if cold := p.lastFree(func(*slot[T]) bool { return true }); cold != nil {
		return cold
	}
	if len(p.slots) == p.size {
		return nil
	}
	added := &slot[T]{instance: p.create()}
	p.slots = append(p.slots, added)
	return added
}

func (p *Pool[T]) lastFree(fits func(*slot[T]) bool) *slot[T] {
	for _, s := range slices.Backward(p.slots) {
		if !s.held && fits(s) {
			return s
		}
	}
	return nil
}

// free ends an actor's turn. Its waiting calls go behind those of its account, and those behind everyone else's.
func (p *Pool[T]) free(s *slot[T]) {
	s.held = false
	p.remove(s)
	p.slots = append(p.slots, s)
	s.retirement = time.AfterFunc(p.timing.spare, func() { p.retire(s) })

	rank := func(w *waiter[T]) int {
		switch {
		case w.actor == s.actor:
			return 2
		case accountOf(w.actor) == accountOf(s.actor):
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(p.waiting, func(a, b *waiter[T]) int { return rank(a) - rank(b) })
}

func (p *Pool[T]) remove(s *slot[T]) {
	p.slots = slices.DeleteFunc(p.slots, func(other *slot[T]) bool { return other == s })
}

// retire gives back the memory of an instance that a busy moment called for.
func (p *Pool[T]) retire(s *slot[T]) {
	var spare bool
	p.change(func() {
		spare = !s.held && len(p.slots) > 1
		if spare {
			p.remove(s)
		}
	})
	if spare {
		_ = s.instance.Close() // It is of no more use, however it ends.
	}
}

// withdraw takes back a waiter, and the slot that it may have been given meanwhile.
func (p *Pool[T]) withdraw(w *waiter[T]) {
	p.change(func() {
		p.waiting = slices.DeleteFunc(p.waiting, func(other *waiter[T]) bool { return other == w })
		select {
		case granted := <-w.granted:
			if granted != nil {
				p.free(granted)
			}
		default:
		}
	})
}
