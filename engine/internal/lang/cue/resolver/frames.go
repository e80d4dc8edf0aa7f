package resolver

import (
	"slices"

	"cuelang.org/go/cue/ast"
)

// frame is one lexical scope, bound to the values that its names stand for here.
type frame struct {
	up    *frame
	scope ast.Node
	pkg   *pkg
	// self is the struct being built, or the value of a loop variable or alias.
	self *vertex
	// key is a loop's key or a pattern's label.
	key   *vertex
	trail *trail
}

func (f *frame) push(scope ast.Node, self, key *vertex) *frame {
	return &frame{up: f, scope: scope, pkg: f.pkg, self: self, key: key, trail: f.trail}
}

func (f *frame) find(scope ast.Node) *frame {
	for f != nil && f.scope != scope {
		f = f.up
	}
	return f
}

// with returns the same scope, reached by way of more of the source.
func (f *frame) with(t *trail) *frame {
	if t = f.trail.merge(t); t == f.trail {
		return f
	}
	out := *f
	out.trail = t
	return &out
}

// trail is what a value owes to without reading it: files, and the inputs of decided shapes.
// It is immutable, and nil is empty.
type trail struct {
	files []string
	after []*input
}

func (t *trail) merge(other *trail) *trail {
	if t == nil || other == nil || t == other {
		if t == nil {
			return other
		}
		return t
	}
	files, after := union(t.files, other.files), union(t.after, other.after)
	if len(files) == len(t.files) && len(after) == len(t.after) {
		return t
	}
	return &trail{files, after}
}

// union returns a with the elements of b that it lacks, and leaves both as they are.
func union[T comparable](a, b []T) []T {
	a = slices.Clip(a)
	for _, x := range b {
		if !slices.Contains(a, x) {
			a = append(a, x)
		}
	}
	return a
}
