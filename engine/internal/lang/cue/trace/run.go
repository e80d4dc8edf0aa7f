package trace

import (
	"errors"
	"maps"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Run evaluates some sites together, in one slice.
type Run struct {
	// Known holds the values of nodes, as far as they are at hand.
	Known map[addr.Addr]outline.Input
	// Peeked gathers the nodes whose source, and not just whose value, was looked at from outside, as in p._note.
	Peeked map[addr.Addr]bool

	program *slicing.Program
	// findStub returns what can stand in for a site that is only mentioned, or nil.
	findStub func(slicing.Path) *outline.Input
	// sites lists those that were added, and added holds their keys.
	sites []slicing.Path
	added map[string]bool
	slice *slicing.Slice
	// stubs holds the nodes whose source the slice leaves out.
	stubs map[addr.Addr]outline.Input
	// targets holds the nodes to evaluate. It is nil in a run that outlines.
	targets map[addr.Addr]bool

	rewrites
	// givenUp holds the recursive structs that are not looked into, and the tests that get no promise.
	givenUp map[ast.Node]bool
	frees   map[ast.Expr][]ast.Expr
	digests map[ast.Expr]syntaxDigest
	paths   map[string]string
	// marks holds the stub of each type, without attributes.
	marks map[string]*ast.StructLit
}

// NewRun returns a run for Outline, which has no site yet.
func NewRun(program *slicing.Program, findStub func(slicing.Path) *outline.Input) *Run {
	r := &Run{
		Known: map[addr.Addr]outline.Input{}, Peeked: map[addr.Addr]bool{}, program: program, findStub: findStub,
		added: map[string]bool{}, givenUp: map[ast.Node]bool{}, marks: map[string]*ast.StructLit{},
		frees: map[ast.Expr][]ast.Expr{}, digests: map[ast.Expr]syntaxDigest{}, paths: map[string]string{},
	}
	r.reslice()
	return r
}

// NewEvaluation returns a run for Evaluate. Its slice does without what only a $depends_on mentions.
func NewEvaluation(program *slicing.Program, findStub func(slicing.Path) *outline.Input) *Run {
	r := NewRun(program, findStub)
	r.targets = map[addr.Addr]bool{}
	r.reslice()
	return r
}

// Add adds a site, and all that it mentions.
func (r *Run) Add(site slicing.Path) {
	if !r.Has(site) {
		r.added[slicing.Key(site)] = true
		r.sites = append(r.sites, site)
		r.slice.Add(site)
	}
}

// Has reports whether a site was added.
func (r *Run) Has(site slicing.Path) bool { return r.added[slicing.Key(site)] }

// IsStub reports whether a stub stands in for the node at a.
func (r *Run) IsStub(a addr.Addr) bool {
	_, ok := r.stubs[a]
	return ok
}

// Size counts the declarations in the slice.
func (r *Run) Size() int { return r.slice.Size() }

// reslice makes the slice afresh, with the source of each node that has been peeked at.
func (r *Run) reslice() {
	r.stubs = map[addr.Addr]outline.Input{}
	r.slice = r.program.NewSlice()
	r.slice.SkipOrdering = r.targets != nil
	r.slice.Stub = func(site slicing.Path) ast.Expr {
		node := r.findStub(site)
		if node == nil || r.Peeked[node.Addr] || r.Has(site) {
			return nil
		}
		r.stubs[node.Addr] = *node
		return r.stubOf(node)
	}
	for _, site := range r.sites {
		r.slice.Add(site)
	}
}

// peek notes that a field of a node's source was selected from outside. A stub has only the marks of its type.
func (t *tracer) peek(node *place, l label) {
	if !isMark(l) || t.stubs[node.identity.Addr].Whole {
		t.Peeked[node.identity.Addr] = true
	}
}

// isVoid reports whether the last build needed the source of a node that it had only a stub of.
func (r *Run) isVoid() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(r.Peeked)), r.IsStub)
}

// ownFailure is an error in plangate's words, which quote no value and name no position.
type ownFailure string

func (f ownFailure) Error() string { return string(f) }

const (
	errRestless ownFailure = "what this reads still changes after many rounds of evaluation; " +
		"simplify its loops and guards"
	// errPeeks keeps the sites of a batch apart if one peeks: the others must be outlined as they would be alone.
	errPeeks ownFailure = "reads the source of another node"
)

// settle lets work trace the slice, until the trace demands nothing more of the slice or its build.
// It returns CUE's error if the slice does not compile.
func (r *Run) settle(work func(*tracer)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = ownFailure(r.program.Recover(cause))
		}
	}()
	for {
		err = r.buildUntilSettled(work)
		if err != nil || !r.isVoid() {
			return err
		}
		if r.targets == nil && len(r.sites) > 1 {
			return errPeeks
		}
		r.reslice()
	}
}

// buildUntilSettled has CUE evaluate the slice with the rewrites so far, and traces it as it is written.
func (r *Run) buildUntilSettled(work func(*tracer)) error {
	const mostBuilds = 100
	files, restore := r.slice.Cut()
	defer restore()
	r.forgetRewrites()
	for range mostBuilds {
		context := r.program.Context(r.Size())
		if r.inLibrary {
			context = cuecontext.New() // A context keeps a package as it was first compiled.
		}
		instance := r.program.Instance(slices.Concat(files, r.overlay()))
		root := rewritten(slices.Concat(r.overrides, r.probes, r.mutes), func() cue.Value {
			return context.BuildInstance(instance)
		})
		if instance.Err != nil {
			return instance.Err
		}
		t := r.newTracer(context, root, files)
		work(t)
		if r.isVoid() || !t.meetDemands() {
			return nil
		}
	}
	return errRestless
}

// tracer follows one build of a slice.
type tracer struct {
	*Run
	context *cue.Context
	// empty is {}, and missing a reference to a field that is not there.
	empty, missing cue.Value

	// builtin is the place of all that CUE itself declares.
	root, builtin *place
	packages      map[*slicing.Package]*place
	// declared holds where the files keep their top-level declarations.
	declared          map[ast.Decl]*ast.Decl
	resolved, inlined map[use]*place
	// families maps a place such as p.#Resource to p.
	families map[*place]*place
	// nesting counts the expansions under way, and allowance how many more there may be.
	nesting, allowance int

	solver
	demands
}

func (r *Run) newTracer(context *cue.Context, root cue.Value, files []*ast.File) *tracer {
	t := &tracer{
		Run: r, context: context, allowance: budget + budgetPerPlace*r.Size(),
		empty:   context.BuildExpr(ast.NewStruct()),
		missing: context.BuildExpr(ast.NewSel(ast.NewStruct(), "absent")),
		root:    &place{placed: true, find: func() (cue.Value, bool) { return root, true }},
		builtin: &place{open: true}, packages: map[*slicing.Package]*place{}, families: map[*place]*place{},
		declared: map[ast.Decl]*ast.Decl{}, resolved: map[use]*place{}, inlined: map[use]*place{},
		solver:  solver{nothing: newCell(func(*cell) {}), interned: map[fact]*fact{}},
		demands: demands{recurring: map[*ast.StructLit]bool{}},
	}
	t.openFiles(t.root, files)
	return t
}

// at returns the place that a path leads to from another.
func (t *tracer) at(p *place, path []label) *place {
	for _, l := range path {
		p = t.child(p, l)
	}
	return p
}

// Evaluate returns the fields of each target that is a node, and Null or Invalid for each that is an assertion.
// Their sites must have been added.
func (r *Run) Evaluate(targets []outline.Target) []outline.Value {
	for _, target := range targets {
		r.targets[target.Addr] = true
	}
	results := make([]outline.Value, len(targets))
	err := r.settle(func(t *tracer) {
		for i, target := range targets {
			results[i] = t.result(target)
		}
	})
	if err == nil {
		return results
	}
	invalid := slicing.Describe(err)
	_, invalid.Plain = errors.AsType[ownFailure](err)
	return slices.Repeat([]outline.Value{invalid}, len(targets))
}

func (t *tracer) result(target outline.Target) outline.Value {
	t.allowance = max(t.allowance, budget)
	p := t.at(t.root, target.Path)
	// Asking is also what makes the trace demand the values that the target reads.
	for f := range t.solve(t.ask(p, wholly)).only(mistake) {
		return outline.Value{Kind: outline.Invalid, Text: f.problem.Message, Pos: f.problem.Position()}
	}
	if target.Kind == lang.Assertion {
		return t.verdict(p)
	}
	if p.isNode() && p.identity == target.Identity {
		return t.exportNode(p)
	}
	for outer := range p.outward() {
		if v, ok := outer.value(); ok && v.Err() != nil {
			return slicing.Describe(v.Err())
		}
	}
	return plainly("is not declared with the values that it now reads, since a disjunction takes another branch; " +
		"choose the branch with a constant")
}
