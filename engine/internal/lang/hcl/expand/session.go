package expand

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Session is all that a worker knows of one root. The zero value is ready for a Fresh request.
type Session struct {
	source    source
	catalog   catalog
	builtIns  builtIns
	settings  settings
	given     map[addr.Addr]string
	maxNodes  int
	root      *instance
	imports   map[addr.Addr]*importing
	graph     graph
	work      Work
	overflows bool

	// unsetIsUnknown excuses a required variable of the root that has no value.
	unsetIsUnknown bool

	// rootReader reads the cells that all others are made for, and unreadReader the checks of unread locals.
	rootReader, unreadReader cell
	cellsMade                int
	// topics holds who has observed each topic, and observers the cells that have observed anything else.
	topics    map[topic]*observed
	observers map[*cell]bool
	// noted holds the cells that every load looks at, such as those with problems to report.
	noted map[*cell]bool
	// unwanted holds the cells that have lost a reader in this load.
	unwanted []*cell
	// stack holds the cells that are being refreshed, and current is the one that is being computed.
	stack   []*cell
	current *cell
	// occasional says that this load has asked about its occasion.
	occasional bool
}

// Load brings the session up to date with a request.
func (s *Session) Load(request *LoadRequest) (*Delta, error) {
	if request.Fresh {
		*s = Session{
			graph: newGraph(), topics: map[topic]*observed{}, observers: map[*cell]bool{}, noted: map[*cell]bool{},
		}
	} else if s.root == nil {
		return &Delta{Wants: Wants{Lost: true}}, nil
	}
	if err := s.take(request); err != nil {
		return nil, err
	}
	root := s.root.dir.module
	if root.Problems.HasErrors() {
		return &Delta{Problems: fromHCL(root.Problems, "", hcl.Range{}), Work: s.work}, nil
	}
	s.suspectObservers()
	s.readAs(&s.rootReader, func() {
		s.root.get(cellID{role: ofImports})
		if len(request.Only) > 0 {
			s.root.visitPart(request.Only)
		} else {
			s.root.get(cellID{role: ofContents})
		}
	})
	s.readAs(&s.unreadReader, s.checkUnreadLocals)

	delta := &Delta{Wants: s.takeWants(), TooMany: s.overflows || s.graph.resources > s.maxNodes, Work: s.work}
	if delta.Wants.Any() || delta.TooMany {
		return delta, nil
	}
	s.gather(delta, len(request.Only) == 0)
	if len(delta.Problems) == 0 {
		s.graph.flush(delta)
	}
	return delta, nil
}

// readAs brings the cells that read gets up to date, and drops those that nothing wants any more.
func (s *Session) readAs(reader *cell, read func()) {
	s.current = reader
	s.dropInputs(reader)
	read()
	s.sweep()
}

// notedCells returns the noted cells in the order in which they were made.
func (s *Session) notedCells() []*cell {
	return slices.SortedFunc(maps.Keys(s.noted), func(a, b *cell) int { return a.number - b.number })
}

func (s *Session) take(request *LoadRequest) error {
	s.work = Work{}
	s.overflows = false
	s.occasional = false
	s.given = request.Given
	s.maxNodes = request.MaxNodes
	s.unsetIsUnknown = request.UnsetIsUnknown
	for _, declaration := range s.source.update(request, &s.work) {
		s.changed(declaration)
	}
	s.settings.update(request.Settings)
	if s.root == nil {
		s.root = &instance{session: s, dir: s.source.directory(".", &s.work), cells: map[cellID]*cell{}}
		s.builtIns = newBuiltIns(&s.source, request)
	}
	s.catalog.begin(request.Occasion)
	return s.catalog.update(request)
}

func (s *Session) takeWants() Wants {
	return Wants{Types: s.catalog.takeWantedTypes(), Calls: s.catalog.takeWantedCalls(), Files: s.source.takeWanted()}
}

// gather collects what the cells have to say about the root as a whole.
func (s *Session) gather(delta *Delta, isWhole bool) {
	var problems, unreadable []fault.Diagnostic
	modules := map[addr.Addr]*directory{}
	for _, c := range s.notedCells() {
		problems = append(problems, c.problems...)
		delta.Shapes = append(delta.Shapes, c.shapes...)
		if c.id.role == ofContents {
			modules[c.in.path] = c.in.dir
		}
	}
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		module := modules[path].module
		unreadable = append(unreadable, fromHCL(module.Problems, "", hcl.Range{})...)
		for _, move := range module.Moves {
			delta.Moves = append(delta.Moves,
				lang.Move{Module: path, From: move.From, To: move.To, Pos: positionOf(move.Range)})
		}
		for _, removal := range module.Removals {
			delta.Removals = append(delta.Removals, lang.Removal{
				Block: path.Name(string(removal.From)), Destroy: removal.Destroy, Pos: positionOf(removal.Range),
			})
		}
	}
	slices.SortStableFunc(delta.Shapes, func(a, b lang.Shape) int {
		return cmp.Or(cmp.Compare(a.Under, b.Under), cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line)
	})
	refused, warnings := s.settings.check(s.root.dir.module)
	problems = append(problems, refused...)
	if len(problems) == 0 && isWhole {
		problems = s.checkImports(delta.Shapes)
	}
	// What a module that cannot be read leads to is not worth reporting.
	if len(unreadable) > 0 {
		problems = unreadable
	}
	delta.Problems = withoutRepeats(problems)
	if s.unsetIsUnknown && len(problems) == 0 {
		warnings = append(warnings, s.settings.unset(s.root.dir.module)...)
	}
	delta.Warnings = warnings
	delta.Occasional = s.occasional
}

// Eval evaluates nodes of the version that was loaded last.
func (s *Session) Eval(request *EvalRequest) (*EvalReply, error) {
	if s.root == nil {
		return &EvalReply{Wants: Wants{Lost: true}}, nil
	}
	inputs := make(map[lang.Reference]cty.Value, len(request.Inputs))
	for _, input := range request.Inputs {
		inputs[input.Reference] = packed.Value(input.Value)
	}
	run := &term.Run{
		Functions: s.builtIns.on(request.Occasion.PlanTime, request.Occasion.Applying),
		Applying:  request.Occasion.Applying,
		Input: func(reference lang.Reference) (cty.Value, bool) {
			v, given := inputs[reference]
			return v, given
		},
	}
	s.catalog.begin(request.Occasion)
	reply := &EvalReply{Results: make([]Result, len(request.Nodes))}
	for i, a := range request.Nodes {
		n := s.graph.nodes[a]
		if n == nil {
			return nil, fault.NewBug("the evaluator has no node %s", a)
		}
		s.catalog.whileCalling(func() { reply.Results[i] = s.evaluate(n, run) })
	}
	if wants := s.takeWants(); wants.Any() {
		return &EvalReply{Wants: wants}, nil
	}
	return reply, nil
}

func (s *Session) evaluate(n *node, run *term.Run) Result {
	if output, isOutput := n.content.(rootOutput); isOutput {
		return s.evaluateOutput(n, output, run)
	}
	if _, isUnread := n.content.(unreadValue); isUnread && run.Applying {
		return Result{Value: noAttributes} // As in OpenTofu, only a plan looks at what nothing reads.
	}
	return n.content.evaluate(n, run.Value)
}
