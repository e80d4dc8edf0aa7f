package term

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
)

// Scope gives meaning to the names in an expression. It reports a name that has none by itself,
// since no try() excuses that.
type Scope interface {
	// Resolve returns the term that a reference starts with, and the steps that remain to be taken from there.
	// For var.a.b that is the term of var.a, and the step b.
	Resolve(reference Reference) (*Term, []Step)
	// Functions returns the built-in functions as they are when nothing is known of a plan.
	Functions() map[string]function.Function
	// ProviderFunction returns the function that a call such as provider::time::rfc3339_parse names,
	// and its provider's source.
	ProviderFunction(name string, at hcl.Range) (f function.Function, source string)
	// WatchFiles runs something that may read files.
	WatchFiles(evaluate func()) FilesRead
}

// FilesRead describes the files that an evaluation has asked about.
type FilesRead struct {
	// Digest covers their contents, and is empty if there were none. DigestOfAll covers every file that may be read.
	Digest, DigestOfAll string
	// ReadsFiles and Impure say that one of them, taken as a template, may call such a function.
	ReadsFiles, Impure bool
}

// Reference is a name and the steps that follow it, as in aws_subnet.a[count.index].id.
type Reference struct {
	Root  string
	Steps []Step
	Range hcl.Range
}

// Step selects an attribute by its Name, or else an element by its Key.
type Step struct {
	Name  string
	Key   *Term
	Range hcl.Range
	// IsComputed says that the key is not written as a literal.
	IsComputed bool
}

// chain is a Reference before its keys are bound.
type chain struct {
	root  string
	links []link
}

// link has a Step that is complete, or else the expression of its key.
type link struct {
	Step
	key *Expr
}

func startsAtName(e hclsyntax.Expression) bool {
	switch e := unwrap(e).(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return true
	case *hclsyntax.RelativeTraversalExpr:
		return startsAtName(e.Source)
	case *hclsyntax.IndexExpr:
		return startsAtName(e.Collection)
	}
	return false
}

// chainOf returns nil unless e is a reference.
func chainOf(e hclsyntax.Expression) *chain {
	if !startsAtName(e) {
		return nil
	}
	switch e := unwrap(e).(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return chainOf(e.Source).then(e.Traversal)
	case *hclsyntax.IndexExpr:
		c := chainOf(e.Collection)
		c.links = append(c.links, link{Step{Range: e.BracketRange, IsComputed: true}, NewExpr(e.Key)})
		return c
	default:
		traversal := e.(*hclsyntax.ScopeTraversalExpr).Traversal
		return (&chain{root: traversal.RootName()}).then(traversal[1:])
	}
}

func (c *chain) then(traversal hcl.Traversal) *chain {
	for _, step := range traversal {
		c.links = append(c.links, link{Step: stepOf(step)})
	}
	return c
}

func stepOf(step hcl.Traverser) Step {
	if attribute, isAttribute := step.(hcl.TraverseAttr); isAttribute {
		return Step{Name: attribute.Name, Range: attribute.SrcRange}
	}
	return Step{Key: Constant(KeyOf(step)), Range: step.SourceRange()}
}

// KeyOf returns the name or the key that one step of a traversal spells.
func KeyOf(step hcl.Traverser) cty.Value {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return cty.StringVal(step.Name)
	case hcl.TraverseAttr:
		return cty.StringVal(step.Name)
	case hcl.TraverseIndex:
		return step.Key
	}
	return cty.DynamicVal
}

// Bind returns the term of an expression in a scope.
func Bind(e *Expr, scope Scope) *Term { return binder{scope: scope}.bind(e) }

// ReferenceOf binds the keys of an expression that is a reference. It reports false for any other.
func ReferenceOf(e *Expr, scope Scope) (Reference, bool) {
	if e.chain == nil {
		return Reference{}, false
	}
	return binder{scope: scope}.reference(e), true
}

// binder is a scope, and the variables of the loops that are being unrolled in it.
type binder struct {
	scope Scope
	loop  *loopVariable
	// isSecret says that no review will show the value.
	isSecret bool
}

type loopVariable struct {
	name  string
	value *Term
	outer *loopVariable
}

func (b binder) with(name string, value *Term) binder {
	b.loop = &loopVariable{name, value, b.loop}
	return b
}

func (b binder) bind(e *Expr) *Term {
	if e.chain != nil {
		return b.follow(b.reference(e))
	}
	switch source := e.source.(type) {
	case *hclsyntax.LiteralValueExpr:
		return Constant(source.Val)
	case *hclsyntax.TemplateExpr:
		if source.IsStringLiteral() {
			return Constant(source.Parts[0].(*hclsyntax.LiteralValueExpr).Val)
		}
	case *hclsyntax.FunctionCallExpr:
		if element := b.elementOfSplat(e, source); element != nil {
			return element
		}
	case *hclsyntax.ForExpr:
		if unrolled := b.unrolledToNarrow(e, source); unrolled != nil {
			return unrolled
		}
	}
	return b.formula(e)
}

func (b binder) reference(e *Expr) Reference {
	reference := Reference{Root: e.chain.root, Steps: make([]Step, len(e.chain.links)), Range: e.Range()}
	for i, link := range e.chain.links {
		reference.Steps[i] = link.Step
		if link.key != nil {
			reference.Steps[i].Key = b.bind(link.key)
		}
	}
	return reference
}

func (b binder) follow(reference Reference) *Term {
	for variable := b.loop; variable != nil; variable = variable.outer {
		if variable.name == reference.Root {
			return variable.value.Follow(reference.Steps)
		}
	}
	start, steps := b.scope.Resolve(reference)
	return start.Follow(steps)
}

func (b binder) formula(e *Expr) *Term {
	program := e.compiled()
	f := &formula{expr: e, holes: make([]*Term, len(program.holes)), binder: b}
	for i, h := range program.holes {
		f.holes[i] = b.bind(h.expr).onlyAttribute(h.splatted).AsWhole()
	}
	uses := usesOf(f.holes)
	readsFiles := false
	for _, call := range program.calls {
		switch {
		case strings.HasPrefix(call.Name, "provider::"):
			uses.Late = true
			f.provide(call)
		case functions.IsImpure(call.Name) || CalleeOf(call) == "plantimestamp":
			uses.Impure = true
		case functions.ReadsFiles(call.Name):
			readsFiles = true
		}
	}

	var static cty.Value
	var mistakes hcl.Diagnostics
	evaluate := func() { static, mistakes = f.run(nil, b.scope.Functions()) }
	if !readsFiles {
		evaluate()
		return f.keptIfHidden(computed(f, uses, static, mistakes))
	}
	f.noteTemplate()
	read := b.scope.WatchFiles(evaluate)
	// Only a template that calls something like uuid() makes an unknown out of known values.
	unexplained := !mistakes.HasErrors() && !static.IsWhollyKnown() && f.hasKnownHoles()
	uses.Impure = uses.Impure || unexplained || (read.Impure && !static.IsWhollyKnown())
	if f.readsFixedFile() && read.Digest != "" && !read.ReadsFiles {
		f.outside += read.Digest
	} else {
		f.outside += read.DigestOfAll
	}
	return f.keptIfHidden(computed(f, uses, static, mistakes))
}

func (f *formula) provide(call *hclsyntax.FunctionCallExpr) {
	if f.provided == nil {
		f.provided = map[string]function.Function{}
	}
	provided, source := f.binder.scope.ProviderFunction(call.Name, call.NameRange)
	f.provided[call.Name] = provided
	f.outside += source + " "
}

func (f *formula) hasKnownHoles() bool {
	for _, t := range f.holes {
		if !t.Static.IsWhollyKnown() {
			return false
		}
	}
	return true
}

// readsFixedFile reports whether the formula reads the same file whatever the nodes turn out to be,
// as templatefile("a.tpl", { id = x.y.id }) does.
func (f *formula) readsFixedFile() bool {
	name := f.templatePath()
	if name == nil {
		return false
	}
	for _, inner := range f.expr.compiled().calls[1:] {
		if functions.ReadsFiles(inner.Name) {
			return false
		}
	}
	return f.binder.bind(name).IsConstant()
}

// templatePath returns the first argument of a formula that is a call of templatefile, and otherwise nil.
func (f *formula) templatePath() *Expr {
	call, isCall := f.expr.source.(*hclsyntax.FunctionCallExpr)
	if !isCall || CalleeOf(call) != "templatefile" || len(call.Args) == 0 {
		return nil
	}
	return f.expr.child(call.Args[0])
}
