package resolver

import (
	"errors"
	"maps"
	slashpath "path"
	"reflect"
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuerun"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Session follows one specification from each version to the next. The zero Session is ready.
type Session struct {
	version uint64
	request *outline.LoadRequest
	dir     string
	files   map[string]*file
	// directories lists the source files of each directory, in order.
	directories   map[string][]string
	packages      map[string]*pkg
	builtins      map[string]bool
	conditionTags []string

	runner cuerun.Runner
	// sound holds the terms that have no conflict, and held the assertions that hold.
	values, sound, held memo
	work                outline.Work

	resolved
}

// resolved is what the last load that got past the syntax has left.
type resolved struct {
	index *index
	top   *outcome
	// noted holds the outcomes that have something to report in every answer.
	noted map[*outcome]bool
	// unbound holds the names that are mentioned and may not be declared.
	unbound map[string]bool
	// peeked holds the nodes whose source, and not just whose value, is read from outside.
	peeked map[addr.Addr]bool
	// asserted holds the nodes whose source an assertion has read since they last changed.
	asserted map[addr.Addr]bool
	// basis is the request that the outcomes answer.
	basis *outline.LoadRequest
	// stirred says that a file outside the root's package has changed since.
	stirred bool
}

// resolver is the state of one load. Vertices last no longer, so they are never out of date.
type resolver struct {
	*Session
	rootFiles     []*file
	root          *vertex
	rootFrame     *frame
	scopes        map[ast.Node]*conjunct
	packageRoots  map[*pkg]*vertex
	unnamedValues map[exprKey]*vertex
	nesting       int
	ascend        func()

	current *outcome
	// outlined is the node being outlined, and owed gathers its trail.
	outlined addr.Addr
	owed     *trail
	drafts   []draft
	terms    map[*outline.Formula]*term
	checks   []check
	audits   []check
	// labelled holds the plain structs that have labels which read inputs.
	labelled        []check
	queued, audited map[check]bool
	assertions      []assertion
	deferred        map[check]*outline.Node
	resources       int
	// strayed says that a problem went to the outcome that happened to meet it first. It would
	// be lost with that outcome though its cause remained, so the next load starts afresh.
	strayed bool
	// before holds the nodes of the outcomes that were replaced.
	before map[addr.Addr]*found
	added  []*outcome
}

// failure ends a load that cannot go on. It is raised by panic, from any depth.
type failure struct{ error }

type aborted struct{ fault.Diagnostic }

func (a aborted) Error() string { return a.Message }

func (r *resolver) abort(pos token.Pos, format string, args ...any) {
	panic(failure{aborted{outline.Diagnose(position(pos), "", format, args...)}})
}

// Run evaluates terms whose inputs have been filled in.
func (s *Session) Run(p outline.Program) []outline.Value { return s.runner.Values(p) }

// Load moves to another version of the specification, and returns how its nodes differ.
func (s *Session) Load(request *outline.LoadRequest) (delta *outline.Delta, err error) {
	if request.Base == 0 {
		*s = Session{files: map[string]*file{}, builtins: map[string]bool{}, dir: request.Dir}
	} else if request.Base != s.version || request.Dir != s.dir {
		return &outline.Delta{Lost: true}, nil
	}
	s.version, s.request, s.work = request.Version, request, outline.Work{}
	s.takeFiles(request)
	files, problems := s.readPackages()
	if len(problems) > 0 {
		return &outline.Delta{Stopped: true, Diagnostics: problems, Work: s.work}, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.resolved = resolved{}
			delta, err = recovered(cause)
		}
	}()
	return s.newResolver(files).load(), nil
}

func recovered(cause any) (*outline.Delta, error) {
	f, ok := cause.(failure)
	if !ok {
		panic(cause)
	}
	if a, ok := errors.AsType[aborted](f.error); ok {
		return &outline.Delta{Stopped: true, Diagnostics: []fault.Diagnostic{a.Diagnostic}}, nil
	}
	return nil, f.error
}

func (s *Session) takeFiles(request *outline.LoadRequest) {
	relist := len(request.Removed) > 0
	touch := func(path string) {
		s.stirred = s.stirred || slashpath.Dir(path) != s.dir || !cuefiles.IsPackageFile(slashpath.Base(path))
	}
	for _, path := range request.Removed {
		delete(s.files, path)
		touch(path)
	}
	for _, f := range request.Changed {
		relist = relist || s.files[f.Path] == nil
		s.files[f.Path] = &file{File: f}
		touch(f.Path)
	}
	if !relist {
		return
	}
	s.directories = map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(s.files)) {
		if cuefiles.IsPackageFile(slashpath.Base(path)) {
			s.directories[slashpath.Dir(path)] = append(s.directories[slashpath.Dir(path)], path)
		}
	}
}

// readPackages parses what is new, and returns the root's files and the mistakes that need no evaluation.
func (s *Session) readPackages() (files []*file, problems []fault.Diagnostic) {
	s.packages, s.conditionTags = map[string]*pkg{}, nil
	files = s.rootFiles(&problems)
	s.loadImports(files, nil, &problems)
	if len(problems) == 0 {
		problems = s.checkTags(files)
	}
	return files, problems
}

func (s *Session) newResolver(files []*file) *resolver {
	if s.index == nil {
		s.resolved = resolved{
			index: &index{files: map[string]*file{}},
			noted: map[*outcome]bool{}, unbound: map[string]bool{}, peeked: map[addr.Addr]bool{}, asserted: map[addr.Addr]bool{},
		}
	}
	r := &resolver{
		Session: s, rootFiles: files, rootFrame: &frame{pkg: &pkg{declares: s.index.declares}},
		scopes: map[ast.Node]*conjunct{}, packageRoots: map[*pkg]*vertex{}, unnamedValues: map[exprKey]*vertex{},
		terms: map[*outline.Formula]*term{}, queued: map[check]bool{}, audited: map[check]bool{}, before: map[addr.Addr]*found{},
		deferred: map[check]*outline.Node{},
	}
	r.ascend = func() { r.nesting-- }
	return r
}

func (r *resolver) load() *outline.Delta {
	delta := &outline.Delta{Fresh: r.top == nil}
	changed := r.reindex()
	r.openRoot()
	if delta.Fresh {
		r.top = r.replace(nil, r.root)
	} else {
		r.revisit(changed)
	}
	r.basis, r.stirred = r.request, false
	r.request.Changed = nil
	r.runChecks()
	r.finishDrafts()
	if r.answer(delta); r.strayed {
		r.resolved = resolved{}
	}
	return delta
}

func (r *resolver) reindex() (changed []*unit) {
	current := make(map[string]bool, len(r.rootFiles))
	for _, f := range r.rootFiles {
		if current[f.Path] = true; r.index.files[f.Path] != f {
			changed = append(changed, r.index.replace(r.index.files[f.Path], f)...)
		}
	}
	for path, f := range r.index.files {
		if !current[path] {
			changed = append(changed, r.index.replace(f, nil)...)
		}
	}
	for _, u := range changed {
		for _, m := range u.mentions {
			if m.unbound != nil {
				r.unbound[m.unbound.Name] = true
			}
		}
		for _, p := range u.writes {
			if len(p) > 0 {
				r.unbound[p[0].name] = true
			}
		}
	}
	return changed
}

// changedInputs returns the paths that differ from the last load for reasons other than the root's files.
func (r *resolver) changedInputs() (paths []path) {
	retagged := !maps.Equal(r.basis.Tags, r.request.Tags)
	if retagged || !maps.Equal(r.basis.System, r.request.System) {
		paths = append(paths, tagsPath)
	}
	if r.stirred || retagged && len(r.conditionTags) > 0 {
		paths = append(paths, filesPath)
	}
	for _, given := range []map[addr.Addr]outline.Value{r.basis.Given, r.request.Given} {
		for a := range given {
			if !reflect.DeepEqual(r.basis.Given[a], r.request.Given[a]) {
				var p path
				for _, step := range a.Steps() {
					p = append(p, stepLabel(step))
				}
				paths = append(paths, p)
			}
		}
	}
	return paths
}

func (r *resolver) answer(delta *outline.Delta) {
	var tb table
	number := func(v *outline.Value) {
		if v.Kind == outline.Expression {
			v.Formula.Term = tb.add(r.terms[v.Formula])
		}
	}
	live := map[*found]bool{}
	for _, o := range r.added {
		o.each(func(o *outcome) {
			if o.retired {
				return
			}
			if len(o.shapes) > 0 || len(o.problems) > 0 || o.settings != nil {
				r.noted[o] = true
			}
			for _, f := range o.nodes {
				live[f] = true
			}
		})
	}
	for _, d := range r.drafts {
		if !live[d.found] {
			continue
		}
		old := r.before[d.node.Addr]
		if delete(r.before, d.node.Addr); old == nil || old.digest != d.found.digest {
			d.node.Body.Walk(number)
			d.node.Meta.Walk(number)
			delta.Nodes = append(delta.Nodes, d.node)
		}
	}
	delta.Terms, delta.Removed, delta.Work = tb.terms, slices.Collect(maps.Keys(r.before)), r.work
	for o := range r.noted {
		delta.Shapes, delta.Diagnostics = append(delta.Shapes, o.shapes...), append(delta.Diagnostics, o.problems...)
		if o.settings != nil {
			delta.Settings = o.settings
		}
	}
	delta.Diagnostics = append(delta.Diagnostics, r.undefinedNames()...)
}

func (r *resolver) undefinedNames() (problems []fault.Diagnostic) {
	var names []string
	for name := range r.unbound {
		at := r.index.mentions.children[identLabel(name, "")]
		if at == nil || r.index.declares(name) || isPredeclared(name) {
			delete(r.unbound, name)
			continue
		}
		if names == nil {
			for l := range r.index.spine.children {
				names = append(names, l.name)
			}
		}
		const mostSuggestions = 20
		if len(problems) > mostSuggestions {
			names = names[:0]
		}
		message := ""
		at.overlapping(nil, func(u *unit) {
			for _, m := range u.mentions {
				if m.unbound != nil && m.unbound.Name == name {
					if message == "" {
						message = undefined(m.unbound, names).Message
					}
					problems = append(problems, outline.Diagnose(position(m.unbound.Pos()), "", "%s", message))
				}
			}
		})
	}
	return problems
}
