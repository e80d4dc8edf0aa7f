package resolver

import (
	"cmp"
	"slices"
)

// spread is the paths that are waiting to be visited again.
type spread struct {
	mentions *mentionTree
	queue    []path
	// whole holds the units of which all paths were queued.
	whole     map[*unit]bool
	reordered map[*unit]bool
	// changed holds the paths whose change has spread. A loop that adds to its own source leads back to them.
	changed map[string]bool
}

func (s *spread) add(u *unit) {
	if !s.whole[u] {
		s.whole[u], s.queue = true, append(s.queue, u.writes...)
	}
}

// change queues what a change at p bears on.
func (s *spread) change(p path) {
	key := string(p.appendTo(nil))
	if s.changed[key] {
		return
	}
	s.changed[key] = true
	s.mentions.overlapping(p, func(u *unit) {
		if paths := u.narrow(p); paths == nil {
			s.add(u)
		} else if !s.whole[u] {
			s.queue = append(s.queue, paths...)
		}
	})
}

// reorder queues what the order of the fields at p bears on.
func (s *spread) reorder(p path) {
	s.mentions.above(p, func(u *unit) {
		if paths := u.narrow(p); paths != nil {
			s.queue = append(s.queue, paths...)
		} else if !u.passesOrder(p) {
			s.add(u)
		} else if !s.reordered[u] {
			s.reordered[u] = true
			for _, t := range u.targets {
				s.reorder(t.path)
			}
		}
	})
}

// revisit walks again the paths that changed units declare, and then those that mention them.
func (r *resolver) revisit(changed []*unit) {
	s := &spread{mentions: &r.index.mentions, whole: map[*unit]bool{}, reordered: map[*unit]bool{}, changed: map[string]bool{}}
	for _, u := range changed {
		if u.orders {
			s.reorder(u.writes[0])
		} else {
			s.add(u)
		}
	}
	for _, p := range r.changedInputs() {
		s.change(p)
	}
	slices.SortStableFunc(s.queue, func(a, b path) int { return cmp.Compare(len(a), len(b)) })
	done := map[*outcome]bool{}
	for ; len(s.queue) > 0; s.queue = s.queue[1:] {
		if site, spreads := r.revisitPath(s.queue[0], done); spreads {
			s.change(site)
		}
	}
}

// revisitPath replaces the outcome of the site that p leads to or into.
// It returns that site, and whether those who mention it may see a difference.
func (r *resolver) revisitPath(p path, done map[*outcome]bool) (site path, spreads bool) {
	if at := slices.Index(p, fromLabel); at > 0 {
		p = p[:at] // A group's $from bears on every node beneath it.
	}
	r.current = &outcome{}
	var parent *outcome
	o, v := r.top, r.root
	for ; len(site) < len(p) && !done[o] && o != nil && o.children != nil && r.plain(v); site = p[:len(site)+1] {
		l := p[len(site)]
		if l.kind == binding {
			return p, true
		}
		parent, o, v = o, o.children[l], r.lookup(v, l)
	}
	if done[o] {
		return nil, false
	}
	early := r.current.problems
	next := r.replace(o, v)
	next.problems, done[next] = append(next.problems, early...), true
	switch {
	case parent == nil:
		r.top = next
	case len(v.conjuncts) == 0 && !v.noted && len(early) == 0:
		delete(parent.children, v.label)
	default:
		parent.children[v.label] = next
	}
	spreads = !r.sameNode(o, next, v)
	// The assertions that are still there run again once the walk is over.
	o.each(func(o *outcome) {
		for _, f := range o.nodes {
			delete(r.asserted, f.identity.Addr)
		}
	})
	return site, spreads
}

// sameNode reports whether v was a node and still is one of that type, whose readers see only its value.
func (r *resolver) sameNode(old, next *outcome, v *vertex) bool {
	return old != nil && len(old.nodes) == 1 && len(next.nodes) == 1 && r.isNode(v) &&
		old.nodes[0].identity == next.nodes[0].identity && !r.peeked[v.addr()] && !r.asserted[v.addr()]
}

// replace walks v, and retires the outcome that it had.
func (r *resolver) replace(old *outcome, v *vertex) *outcome {
	old.each(func(o *outcome) {
		o.retired = true
		delete(r.noted, o)
		for _, f := range o.nodes {
			// A node that this load has made was never sent.
			if f.digest != (digest{}) {
				r.before[f.identity.Addr] = f
			}
		}
	})
	next := r.visit(v)
	r.added = append(r.added, next)
	return next
}
