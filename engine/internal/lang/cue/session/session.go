package session

import (
	"bytes"
	"encoding/gob"
	"maps"
	"regexp"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/lang/cue/trace"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Session is the state of a worker. The zero Session is ready.
type Session struct {
	version uint64
	dir     string
	program *slicing.Program

	// root holds the outcomes of the last load, or is nil.
	root *entry
	// noted holds the sites that have something to report in every answer.
	noted map[*entry]bool
	// peeked counts, for a node, the sites that read its source and not just its value.
	peeked    map[addr.Addr]int
	given     map[addr.Addr]outline.Value
	resources int
}

// entry is a site, or a plain struct around sites.
type entry struct {
	path slicing.Path
	kids map[outline.Label]*entry

	isSite bool
	result
	// declares says that the site may have to do with nodes.
	declares bool
	// dirty says that a site is yet to be evaluated, or that a struct may hold one that is.
	dirty bool
	// level is how many rounds of evaluation must come before the site's. It is valid once ranked.
	level  int
	ranked bool
}

// result is the outcome of a site.
type result struct {
	// Its Nodes are dropped once they are sent. The evaluator keeps them.
	trace.Outcome
	addrs     []addr.Addr
	resources int
	peeks     map[addr.Addr]bool
	// stub is set if the site is one node that its readers can do without.
	stub *outline.Input
	// first is where such a node is first declared, which decides its place in its group.
	first fault.Position
}

// move takes the worker to a version of the source. It fails if it does not have the one before.
func (s *Session) move(source outline.Source) (problems []fault.Diagnostic, err error) {
	if source.Base == 0 {
		*s = Session{program: slicing.NewProgram(), dir: source.Dir}
	} else if source.Base != s.version || source.Dir != s.dir {
		return nil, fault.New(fault.NotFound, "Send all of the source.", "the worker lacks version %d", source.Base)
	}
	s.version = source.Version
	defer func() {
		if cause := recover(); cause != nil {
			s.version = 0
			problems = []fault.Diagnostic{{Message: s.program.Recover(cause)}}
		}
	}()
	return s.program.Update(source), nil
}

// Load moves to another version of the specification, and returns how its nodes differ.
func (s *Session) Load(request *outline.LoadRequest) (*outline.Delta, error) {
	problems, err := s.move(request.Source)
	if err != nil {
		return nil, err
	}
	delta := &outline.Delta{Fresh: s.root == nil, Work: outline.Work{Files: s.program.Parsed}}
	if len(problems) > 0 {
		return &outline.Delta{Stopped: true, Diagnostics: problems, Work: delta.Work}, nil
	}
	var nodes bytes.Buffer
	l := &load{Session: s, request: request, delta: delta, nodes: gob.NewEncoder(&nodes), removed: map[addr.Addr]bool{}}
	if err := l.run(); err != nil {
		s.root = nil
		return nil, err
	}
	delta.Nodes = nodes.Bytes()
	l.answer()
	return delta, nil
}

func (l *load) answer() {
	l.delta.Removed = slices.Collect(maps.Keys(l.removed))
	for e := range l.noted {
		l.delta.Shapes = append(l.delta.Shapes, e.Shapes...)
		l.delta.Diagnostics = append(l.delta.Diagnostics, e.Problems...)
		l.delta.Warnings = append(l.delta.Warnings, e.Warnings...)
		if e.Settings != nil {
			l.delta.Settings = e.Settings
		}
	}
	l.checkGroups()
	l.suggestNames()
}

// undefined matches CUE's words for a name that nothing declares.
var undefined = regexp.MustCompile(`^reference "([^"]*)" not found$`)

func (l *load) suggestNames() {
	const mostSuggestions = 20
	var names []string
	hints := map[string]string{}
	slices.SortFunc(l.delta.Diagnostics, func(a, b fault.Diagnostic) int {
		return outline.ComparePositions(a.Position(), b.Position())
	})
	for i, d := range l.delta.Diagnostics {
		match := undefined.FindStringSubmatch(d.Message)
		if match == nil {
			continue
		}
		if names == nil {
			names = l.program.Names()
		}
		if _, ok := hints[match[1]]; !ok && len(hints) < mostSuggestions {
			hints[match[1]] = lang.DidYouMean(match[1], names)
		}
		l.delta.Diagnostics[i].Message += hints[match[1]]
	}
}
