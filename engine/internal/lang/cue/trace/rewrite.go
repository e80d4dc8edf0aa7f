package trace

import (
	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// The tracer always walks the text as it is written. CUE is sometimes given a slightly different one, because it
// cannot be told that a value is yet to come. Each difference is there because an earlier trace demanded it:
// a mute (mutes.go), a probe (operands.go), or a fed value (feed.go).

// rewrite changes the syntax until undo is called.
type rewrite func() (undo func())

// rewrites is how a build differs from the user's text.
type rewrites struct {
	// mutes keep what is not known from spoiling what is. None changes a value whose inputs are known.
	mutes []rewrite
	// probes make a test true of what is there but not known. They hold for the tracer's own questions too.
	probes []rewrite
	// overrides make readers see the record of a node whose source is in the slice.
	overrides []rewrite
	// muted holds the syntax that has one of those, and inLibrary says that some of it lies in another package.
	muted     map[any]bool
	inLibrary bool
	// unsure holds the loops and labels that read nodes.
	unsure map[ast.Node]bool
	// fed holds the fields to add to each node, as text.
	fed map[addr.Addr]map[label]string
}

func (r *Run) forgetRewrites() {
	r.rewrites = rewrites{muted: map[any]bool{}, unsure: map[ast.Node]bool{}, fed: map[addr.Addr]map[label]string{}}
	r.feedUnwritten()
}

// demands gathers, during a trace, what may call for another build. None of it is looked at before the trace is
// over, since most depends on what a place reads, and a place that is being opened cannot yet say.
type demands struct {
	// checks decide on the mutes and probes. feeds come after them, and hand CUE the known values that were read.
	checks, feeds []func()
	// recurring holds the structs that were met within themselves.
	recurring map[*ast.StructLit]bool
	// changed says that the build is out of date, and abandoned that its rewrites are wrong too.
	changed, abandoned bool
}

func (t *tracer) checkLater(check func()) { t.checks = append(t.checks, check) }

func (t *tracer) feedLater(feed func()) {
	if len(t.Known) > 0 {
		t.feeds = append(t.feeds, feed)
	}
}

// meetDemands notes what the next build needs, and reports whether there is anything.
// A check may open places, and so add further ones.
func (t *tracer) meetDemands() bool {
	for _, queue := range []*[]func(){&t.checks, &t.feeds} {
		for ; len(*queue) > 0; *queue = (*queue)[1:] {
			(*queue)[0]()
		}
	}
	t.endRecursions()
	if t.abandoned {
		t.forgetRewrites()
	}
	return t.changed || t.abandoned
}

// abandon makes the run start over, and treat some syntax with less care from then on.
func (t *tracer) abandon(syntax ast.Node) {
	t.givenUp[syntax] = true
	t.abandoned = true
}

// rewriteOnce adds a rewrite, unless the syntax that key stands for has one.
func (t *tracer) rewriteOnce(into *[]rewrite, key any, pos token.Pos, how rewrite) {
	if !t.muted[key] {
		t.muted[key] = true
		t.changed = true
		t.inLibrary = t.inLibrary || !t.program.InRoot(pos)
		*into = append(*into, how)
	}
}

// rewritten calls build while the syntax is rewritten.
func rewritten(all []rewrite, build func() cue.Value) cue.Value {
	for _, one := range all {
		defer one()()
	}
	return build()
}

func set[T any](slot *T, value T) (undo func()) {
	old := *slot
	*slot = value
	return func() { *slot = old }
}

// quote returns a function that gives the expression for a text, with (A) and (B) standing for what the slots hold
// by then: another rewrite may have changed them. Each call gives the same syntax tree.
func quote(text string, slots ...*ast.Expr) func() ast.Expr {
	var expr ast.Expr
	holes := map[*ast.ParenExpr]*ast.Expr{}
	note := func(node ast.Node) {
		if hole, ok := node.(*ast.ParenExpr); ok {
			if name, ok := hole.X.(*ast.Ident); ok {
				holes[hole] = slots[name.Name[0]-'A']
			}
		}
	}
	return func() ast.Expr {
		if expr == nil {
			expr = slicing.MustParseExpr(text)
			ast.Walk(expr, nil, note)
		}
		for hole, slot := range holes {
			hole.X = *slot
		}
		return expr
	}
}

// wrap returns the rewrite that puts a text in a slot, with (A) standing for what the slot held.
func wrap(slot *ast.Expr, text string, more ...*ast.Expr) rewrite {
	expr := quote(text, append([]*ast.Expr{slot}, more...)...)
	return func() func() { return set(slot, expr()) }
}
