package resolver

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	slashpath "path"
	"runtime"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

const (
	pravoImport    = "pravo.dev/pravo"
	providerImport = "pravo.dev/providers/"
)

func importPath(spec *ast.ImportSpec) string {
	text, _ := literal.Unquote(spec.Path.Value)
	return text
}

func isBuiltin(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
}

// pkg is the root's package or one of the module that it imports.
type pkg struct {
	// suffix makes the names of its hidden fields its own. The root's is empty.
	suffix   string
	files    []*file
	declares func(name string) bool
}

// sourcesIn returns the parsed source files of a directory that the tags select, in order.
func (s *Session) sourcesIn(dir string, problems *[]fault.Diagnostic) (files []*file) {
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range s.directories[dir] {
		if f := s.files[path]; !f.parsed {
			s.work.Files++
			parsing.Go(func() error {
				f.parse((&snapshot.Snapshot{Dir: s.dir}).Rel(path))
				return nil
			})
		}
	}
	_ = parsing.Wait() // A file keeps its own problems.
	for _, path := range s.directories[dir] {
		f := s.files[path]
		if f.syntax == nil || s.selects(f) {
			*problems = append(*problems, f.problems...)
			if f.syntax != nil {
				files = append(files, f)
			}
		}
	}
	return files
}

// rootFiles returns the files of the root's package, with those of that package in the directories above it.
func (s *Session) rootFiles(problems *[]fault.Diagnostic) []*file {
	files := s.sourcesIn(s.dir, problems)
	name := ""
	for _, f := range files {
		if name == "" {
			name = f.syntax.PackageName()
		}
	}
	for _, f := range files {
		if own := f.syntax.PackageName(); own != name && len(f.syntax.Decls) > 0 {
			*problems = append(*problems, outline.Diagnose(position(f.syntax.Decls[0].Pos()), "",
				"a root holds one package: start this file with `package %s`, like the others", name))
		}
	}
	for dir := s.dir; dir != "." && name != ""; {
		dir = slashpath.Dir(dir)
		for _, f := range s.sourcesIn(dir, problems) {
			if f.syntax.PackageName() == name {
				files = append(files, f)
			}
		}
	}
	slices.SortFunc(files, compareFiles)
	return files
}

func compareFiles(a, b *file) int { return strings.Compare(a.Path, b.Path) }

// loadImports finds the packages that files import, and those that they import in turn.
func (s *Session) loadImports(files []*file, stack []string, problems *[]fault.Diagnostic) {
	for _, f := range files {
		for _, spec := range f.imports {
			if why := s.loadImport(importPath(spec), stack, problems); why != "" {
				*problems = append(*problems, outline.Diagnose(position(spec.Pos()), "", "%s", why))
			}
		}
	}
}

func (s *Session) loadImport(path string, stack []string, problems *[]fault.Diagnostic) (failure string) {
	if slices.Contains(stack, path) {
		return "packages import each other: " + strings.Join(append(stack, path), " -> ")
	}
	if _, loaded := s.packages[path]; loaded {
		return ""
	}
	parts := ast.ParseImportPath(path)
	provider, isProvider := strings.CutPrefix(parts.Path, providerImport)
	switch {
	case isProvider && !slices.Contains(s.request.Providers, provider):
		return "provider " + provider + " is not installed; run plangate init" + outline.Suggest(provider, s.request.Providers)
	case isBuiltin(path) && !s.hasBuiltin(path):
		return "there is no builtin package " + quoted(path)
	case isProvider || isBuiltin(path) || parts.Path == pravoImport:
		s.packages[path] = nil
		return ""
	}
	p := s.findPackage(parts, problems)
	if len(p.files) == 0 {
		return "cannot find package " + quoted(path) + " in this module; packages are never fetched from a registry"
	}
	s.packages[path] = p
	s.loadImports(p.files, append(slices.Clip(stack), path), problems)
	return ""
}

func (s *Session) hasBuiltin(path string) bool {
	if !s.builtins[path] {
		program := outline.Program{Terms: []outline.Term{{Import: path}, {Text: "[0, \x00][0]", Deps: []int{0}}}, Roots: []int{1}}
		s.builtins[path] = !strings.Contains(s.runner.Values(program)[0].Text, "undefined")
	}
	return s.builtins[path]
}

func (s *Session) findPackage(parts ast.ImportPath, problems *[]fault.Diagnostic) *pkg {
	dirs := []string{"cue.mod/gen/" + parts.Path, "cue.mod/pkg/" + parts.Path, "cue.mod/usr/" + parts.Path}
	if f := s.files[cuefiles.ModuleFile]; f != nil {
		if rest, within := strings.CutPrefix(parts.Path+"/", cuefiles.ModulePath(f.Data)+"/"); within {
			dirs = []string{slashpath.Clean("./" + rest)}
			for dirs[0] != "." {
				dirs = slices.Insert(dirs, 0, slashpath.Dir(dirs[0]))
			}
		}
	}
	sum := sha256.Sum256([]byte(parts.Path + ":" + parts.Qualifier))
	p := &pkg{suffix: "$" + hex.EncodeToString(sum[:4])}
	names := map[string]bool{}
	for _, dir := range dirs {
		for _, f := range s.sourcesIn(dir, problems) {
			if f.syntax.PackageName() != parts.Qualifier {
				continue
			}
			p.files = append(p.files, f)
			for l, declared := range f.spine.children {
				if declared.binds() {
					names[l.name] = true
				}
			}
		}
	}
	p.declares = func(name string) bool { return names[name] }
	for _, f := range p.files {
		for _, u := range f.units {
			for _, m := range u.mentions {
				if m.unbound != nil && !names[m.unbound.Name] && !isPredeclared(m.unbound.Name) {
					*problems = append(*problems, undefined(m.unbound, slices.Collect(maps.Keys(names))))
				}
			}
		}
	}
	return p
}

// imported returns a field of an imported package, or nil for one of CUE's own.
func (r *resolver) imported(spec *ast.ImportSpec, l label, pos token.Pos) *vertex {
	path := importPath(spec)
	if p := r.packages[path]; p != nil {
		return r.member(r.packageRoot(p), l, pos)
	}
	if isBuiltin(path) {
		return nil
	}
	provider, isProvider := strings.CutPrefix(ast.ParseImportPath(path).Path, providerImport)
	switch {
	case isProvider && l.name == "#Provider":
		return anonymous(conjunct{marker: &marker{kind: kindProvider, source: provider}})
	case !isProvider && pravoKinds[l.name] != "":
		return anonymous(conjunct{marker: &marker{kind: pravoKinds[l.name]}})
	case isProvider && l.name == "#Lifecycle" || !isProvider && l.name == "#Settings":
		// These are checked outside CUE.
		return anonymous(conjunct{expr: &ast.StructLit{Elts: []ast.Decl{&ast.Ellipsis{}}}, env: r.rootFrame})
	case isProvider:
		return flawedVertex(pos, "a provider's package has #Provider, but no "+l.name+"; select types from a provider, as in $random.#Resource")
	}
	names := append(slices.Collect(maps.Keys(pravoKinds)), "#Settings")
	return flawedVertex(pos, "package pravo has no "+l.name+outline.Suggest(l.name, names))
}

func (r *resolver) packageRoot(p *pkg) *vertex {
	if p.suffix == "" {
		return r.root
	}
	if r.packageRoots[p] == nil {
		v := &vertex{expanded: true}
		r.packageRoots[p] = v
		for _, f := range p.files {
			r.addStruct(v, conjunct{env: &frame{pkg: p, trail: f.trail}}, f.syntax, f.syntax.Decls)
		}
	}
	return r.packageRoots[p]
}
