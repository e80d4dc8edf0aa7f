package resolver

import (
	"cmp"
	"slices"
)

// revisit walks again the paths that changed units declare, and then those that mention them.
func (r *resolver) revisit(changed []*unit) {
	var queue []path
	queued := map[*unit]bool{}
	enqueue := func(u *unit) {
		if !queued[u] {
			queued[u], queue = true, append(queue, u.writes...)
		}
	}
	for _, u := range changed {
		if u.orders {
			r.index.mentions.above(u.writes[0], enqueue)
		} else {
			enqueue(u)
		}
	}
	for _, p := range r.changedInputs() {
		r.index.mentions.overlapping(p, enqueue)
	}
	slices.SortStableFunc(queue, func(a, b path) int { return cmp.Compare(len(a), len(b)) })
	done := map[*outcome]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if site, spreads := r.revisitPath(queue[0], done); spreads {
			r.index.mentions.overlapping(site, enqueue)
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
	return site, !r.sameNode(o, next, v)
}

// sameNode reports whether v was a node and still is one of that type, whose readers see only its value.
func (r *resolver) sameNode(old, next *outcome, v *vertex) bool {
	return old != nil && len(old.nodes) == 1 && len(next.nodes) == 1 && r.isNode(v) &&
		old.nodes[0].identity == next.nodes[0].identity && !r.peeked[v.addr()]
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
