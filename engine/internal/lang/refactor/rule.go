package refactor

import (
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// rule is a move, taken apart.
//
// If neither side ends in a key it moves a whole block, whose instances keep their keys: a to b takes a[1] to b[1].
// Otherwise it moves one instance, and a side without a key means the only one: a to a[0] leaves a[1] alone.
type rule struct {
	lang.Move
	module, from, to []addr.Step
	whole            bool
}

func newRule(move lang.Move) *rule {
	r := &rule{Move: move, from: move.From.Steps(), to: move.To.Steps()}
	if move.Module != "" {
		r.module = move.Module.Steps()
	}
	r.whole = !endsInKey(r.from) && !endsInKey(r.to)
	return r
}

func isKey(step addr.Step) bool { return step.IsKey || step.IsIndex }

func startsWithKey(path []addr.Step) bool { return len(path) > 0 && isKey(path[0]) }

func endsInKey(path []addr.Step) bool { return len(path) > 0 && isKey(path[len(path)-1]) }

// absolute spells one side of the rule from the root.
func (r *rule) absolute(side addr.Addr) addr.Addr { return r.Module.Name(string(side)) }

// place is a block with all its instances or, unless whole is set, one instance.
type place struct {
	addr  addr.Addr
	whole bool
}

// holds reports whether the resource at a is in the place.
func (p place) holds(a addr.Addr) bool {
	return p.addr.Covers(a) && (p.whole || a == p.addr || a[len(p.addr)] != '[')
}

// match returns what the rule moves where, in the instance of its module that the resource at path is in.
// It reports false if it does not move that resource.
func (r *rule) match(path []addr.Step) (from, to place, ok bool) {
	rest := path
	for _, name := range r.module {
		if len(rest) == 0 || rest[0] != name {
			return from, to, false
		}
		rest = rest[1:]
		if startsWithKey(rest) {
			rest = rest[1:]
		}
	}
	if len(rest) < len(r.from) || !slices.Equal(rest[:len(r.from)], r.from) {
		return from, to, false
	}
	if !r.whole && startsWithKey(rest[len(r.from):]) {
		return from, to, false
	}
	instance := addr.Tofu(path[:len(path)-len(rest)])
	return place{instance.Name(string(r.From)), r.whole}, place{instance.Name(string(r.To)), r.whole}, true
}

// isModule reports whether a path leads to a module, and not to a resource.
func isModule(path []addr.Step) bool {
	names := slices.DeleteFunc(slices.Clone(path), isKey)
	return len(names) >= 2 && names[len(names)-2].Label == "module"
}
