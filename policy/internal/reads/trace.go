package reads

import (
	"fmt"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// maxDepth is far beyond any document, so only a definition that contains itself reaches it.
const maxDepth = 64

// Mistake is something in a policy that is wrong whatever the plan.
type Mistake struct {
	Message string
	Pos     token.Pos
}

// HiddenRead is a policy's use of an unknown or secret value.
type HiddenRead struct {
	Path   []string
	Secret bool
	// Constrained is set when the value must satisfy a constraint; otherwise something is computed from it.
	Constrained bool
	Pos         token.Pos
}

// Surveyed is what a policy can read of any document.
type Surveyed struct {
	Mistakes []Mistake
	root     *Place
}

// Survey follows a policy over the shape of documents. Answers names the top-level fields that are the policy's to set.
func Survey(file *ast.File, shape *Shape, answers []string) *Surveyed {
	t := newTracer(file)
	t.surveying = true
	t.answers = answers
	root := &Place{shape: shape}
	t.run(file, root)
	return &Surveyed{Mistakes: t.mistakes, root: root}
}

// Attributes returns the names that the policy looks for in the before and after of changes, sorted.
func (s *Surveyed) Attributes() []string {
	var names []string
	change := s.root.Field("changes").reached(label{kind: anyMember})
	for _, side := range []*Place{change.Field("before"), change.Field("after")} {
		if side == nil {
			continue
		}
		for l := range side.children {
			if l.kind == named {
				names = append(names, l.name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Traced is what a policy reads of one document.
type Traced struct {
	Root     *Place
	Hidden   []HiddenRead
	Absent   []Absent
	Mistakes []Mistake
	// Undecided holds the clauses that met a hidden value.
	Undecided map[ast.Clause]bool
}

// Trace follows a policy over a document, decoded with json.Number.
func Trace(file *ast.File, document any) *Traced {
	t := newTracer(file)
	root := &Place{data: document}
	t.run(file, root)
	return &Traced{Root: root, Hidden: t.hidden, Absent: t.absent(), Mistakes: t.mistakes, Undecided: t.undecided}
}

type useKey struct {
	place       *Place
	constrained bool
}

type tracer struct {
	surveying bool
	answers   []string
	// imports maps the names of imported packages to their paths.
	imports map[string]string
	// closes is set when the policy may close a struct, which then depends on every name in it.
	closes bool
	names  map[*ast.StructLit]map[string]ast.Node
	// loose holds the values made for expressions that no field holds.
	loose []*value
	// tooDeep stops everything once a recursive definition has been met.
	tooDeep bool

	mistakes  []Mistake
	hidden    []HiddenRead
	namings   []naming
	reported  map[useKey]bool
	uses      int
	undecided map[ast.Clause]bool
}

func newTracer(file *ast.File) *tracer {
	t := &tracer{
		imports: map[string]string{}, names: map[*ast.StructLit]map[string]ast.Node{},
		reported: map[useKey]bool{}, undecided: map[ast.Clause]bool{},
	}
	ast.Walk(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			path := ast.ParseImportPath(strings.Trim(node.Path.Value, `"`))
			if node.Name != nil {
				path.Qualifier = node.Name.Name
			}
			t.imports[path.Qualifier] = path.Path
		case *ast.Ident:
			t.closes = t.closes || node.Name == "close" || strings.Contains(node.Name, "#")
		}
		return true
	}, nil)
	return t
}

func (t *tracer) run(file *ast.File, root *Place) {
	top := &value{t: t, at: file}
	top.add(term{place: root, sure: true})
	top.add(term{expr: &ast.StructLit{Elts: file.Decls}, sure: true})
	top.finish()
	for ; len(t.loose) > 0; t.loose = t.loose[1:] { // Finishing one may add others.
		t.loose[0].finish()
	}
}

func (t *tracer) mistake(at ast.Node, format string, args ...any) {
	found := Mistake{Message: fmt.Sprintf(format, args...), Pos: at.Pos()}
	if !slices.ContainsFunc(t.mistakes, func(m Mistake) bool { return m.Message == found.Message }) {
		t.mistakes = append(t.mistakes, found)
	}
}

// within reports whether a value at that depth may be followed.
func (t *tracer) within(depth int, at ast.Node) bool {
	if depth > maxDepth && !t.tooDeep {
		t.tooDeep = true
		t.mistake(at, "a policy may not be recursive, or nest more than %d deep", maxDepth)
	}
	return !t.tooDeep
}
