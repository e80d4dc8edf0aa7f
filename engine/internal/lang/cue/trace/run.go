package trace

import (
	"errors"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Run evaluates one slice.
type Run struct {
	Slice *slicing.Slice
	// Known holds the values of nodes, as far as they are at hand.
	Known map[addr.Addr]outline.Input
	// Stubs holds the nodes whose source the slice leaves out.
	Stubs map[addr.Addr]outline.Input
	// Peeked gathers the nodes whose source, and not just whose value, was looked at from outside.
	// If one of them is a stub, the results are void.
	Peeked map[addr.Addr]bool

	targets map[addr.Addr]bool
	rewrites
	// opaque holds the recursive structs that are not looked into.
	opaque  map[*ast.StructLit]bool
	frees   map[ast.Expr][]ast.Expr
	digests map[ast.Expr]syntaxDigest
	paths   map[string]string
}

// NewRun returns a run whose slice is empty.
func NewRun(program *slicing.Program, known map[addr.Addr]outline.Input) *Run {
	return &Run{
		Slice: program.NewSlice(), Known: known, Stubs: map[addr.Addr]outline.Input{}, Peeked: map[addr.Addr]bool{},
		targets: map[addr.Addr]bool{}, rewrites: newRewrites(), opaque: map[*ast.StructLit]bool{},
		frees: map[ast.Expr][]ast.Expr{}, digests: map[ast.Expr]syntaxDigest{}, paths: map[string]string{},
	}
}

// IsVoid reports whether the run needed the source of a node that it had only a stub of.
func (r *Run) IsVoid() bool {
	for a := range r.Peeked {
		if _, ok := r.Stubs[a]; ok {
			return true
		}
	}
	return false
}

// tracer follows one build of a slice.
type tracer struct {
	*Run
	program        *slicing.Program
	context        *cue.Context
	empty, missing cue.Value

	root, builtin *place
	packages      map[*slicing.Package]*place
	// declared holds where the files keep their top-level declarations.
	declared          map[ast.Decl]*ast.Decl
	resolved, inlined map[site]*place
	// families maps a place such as p.#Resource to p.
	families map[*place]*place
	// contested holds, for a group, the guards of the computed labels that may name one of its nodes. They are shapes.
	contested map[*place][]*guard
	// recurring holds the structs met within themselves, and abandoned says that one has just become opaque.
	recurring map[*ast.StructLit]bool
	abandoned bool
	nesting   int
	allowance int

	nothing  *cell
	interned map[fact]*fact
	stack    []*cell
	current  *cell
	visited  int

	demands
}

type reference struct {
	item
	source *place
}

func (r *Run) newTracer(context *cue.Context, root cue.Value, files []*ast.File) *tracer {
	t := &tracer{
		Run: r, program: r.Slice.Program, context: context, allowance: budget + budgetPerPlace*r.Slice.Size(),
		root:    &place{placed: true, find: func() (cue.Value, bool) { return root, true }},
		builtin: &place{open: true}, nothing: &cell{visit: func(*cell) {}},
		packages: map[*slicing.Package]*place{}, families: map[*place]*place{},
		declared: map[ast.Decl]*ast.Decl{}, resolved: map[site]*place{}, inlined: map[site]*place{},
		interned: map[fact]*fact{}, contested: map[*place][]*guard{},
	}
	t.recurring = map[*ast.StructLit]bool{}
	t.wholeNodes = map[*place]bool{}
	t.empty = context.BuildExpr(ast.NewStruct())
	t.missing = context.BuildExpr(ast.NewSel(ast.NewStruct(), "absent"))
	t.openFiles(t.root, files)
	return t
}

// settle builds and traces the slice until the trace demands nothing more of the build.
// It returns CUE's error if the slice does not compile.
func (r *Run) settle(work func(*tracer)) error {
	files, restore := r.Slice.Cut()
	defer restore()
	const mostBuilds = 100
	for range mostBuilds {
		context := r.Slice.Context(r.Slice.Size())
		if r.inLibrary {
			context = cuecontext.New() // A context keeps a package as it was first compiled.
		}
		instance := r.Slice.Instance(append(slices.Clip(files), r.overlay()...))
		undo := r.applyAll()
		root := context.BuildInstance(instance)
		undo()
		if instance.Err != nil {
			return instance.Err
		}
		t := r.newTracer(context, root, files)
		work(t)
		if r.IsVoid() || !t.meetDemands() {
			return nil
		}
	}
	return errors.New("what this reads still changes after many rounds of evaluation; simplify its loops and guards")
}

func (t *tracer) at(path []label) *place {
	p := t.root
	for _, l := range path {
		p = t.child(p, l)
	}
	return p
}

func (t *tracer) peek(node *place, l label) {
	stub, stubbed := t.Stubs[node.identity.Addr]
	isMark := l.Name == "$kind" || l.Name == "$type" || l.Name == "$source"
	if !isMark || stubbed && stub.Whole {
		t.Peeked[node.identity.Addr] = true
	}
}

// Evaluate returns the fields of each target that is a node, and Null or Invalid for each that is an assertion.
func (r *Run) Evaluate(targets []outline.Target) []outline.Value {
	for _, target := range targets {
		r.targets[target.Addr] = true
	}
	r.feedUnwritten()
	results := make([]outline.Value, len(targets))
	err := r.settle(func(t *tracer) {
		for i, target := range targets {
			results[i] = t.result(target)
		}
	})
	if err != nil {
		return slices.Repeat([]outline.Value{slicing.Describe(err)}, len(targets))
	}
	return results
}

func (t *tracer) result(target outline.Target) outline.Value {
	t.allowance = max(t.allowance, budget)
	p := t.at(target.Path)
	var blamed *outline.Value
	t.solve(t.ask(p, wholly)).each(func(f *fact) {
		if f.kind == mistake && blamed == nil {
			blamed = &outline.Value{Kind: outline.Invalid, Text: f.problem.Message, Pos: f.problem.Position()}
		}
	})
	switch {
	case blamed != nil:
		return *blamed
	case target.Kind == assertionKind:
		return t.verdict(p)
	case p.node == p && p.identity == target.Identity:
		return t.exportNode(p)
	}
	for ; p != nil; p = p.parent {
		if v, ok := p.value(); ok && v.Err() != nil {
			return slicing.Describe(v.Err())
		}
	}
	return outline.Value{Kind: outline.Invalid, Plain: true,
		Text: "is not declared with the values that it now reads, since a disjunction takes another branch; " +
			"choose the branch with a constant"}
}
