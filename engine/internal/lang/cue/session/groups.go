package session

import (
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
)

// checkGroups refuses the $depends_on of a plain struct in which no site has anything to order.
// The tracer does so within a site.
func (l *load) checkGroups() {
	l.program.Orderings(func(group slicing.Path, at token.Pos) {
		e := l.find(group)
		if e != nil && !e.isSite && outline.IsData(group) && !e.isOrdered() {
			name := outline.Spell(group)
			problem := lang.Diagnose(slicing.Position(at), name, "%s: %s", name, trace.IdleOrdering)
			l.delta.Diagnostics = append(l.delta.Diagnostics, problem)
		}
	})
}

func (e *entry) isOrdered() bool {
	for _, kid := range e.kids {
		if kid.isOrdered() {
			return true
		}
	}
	// A site that has mistakes may have lost its nodes to them.
	return e.Ordered || len(e.Problems) > 0
}
