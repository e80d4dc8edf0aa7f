package slicing

import (
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/token"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Program is a specification as it changes from version to version.
type Program struct {
	source outline.Source
	files  map[string]*file
	// paths lists the files in order.
	paths []string
	types map[outline.Identity]outline.Attributes

	// module is the module file as the loader is given it, and language the version of CUE that it names.
	module, language string
	loaded           loaded

	index
	// Parsed counts the files of the root that the last Update parsed.
	Parsed int

	// context holds the imported packages once they are evaluated. It also keeps every slice, so it is replaced.
	context *cue.Context
	used    int
}

// Package is a package that the root imports, directly or not.
type Package struct {
	*build.Instance
	// Digest covers its files and those of the packages that it imports, and Paths lists them.
	Digest string
	Paths  []string
	// Declares says that it may declare nodes.
	Declares bool
	// Own says that it is one of plangate's, and Source is the provider's if it is a provider's.
	Own    bool
	Source string
}

// NewProgram returns a program without files.
func NewProgram() *Program {
	return &Program{files: map[string]*file{}, types: map[outline.Identity]outline.Attributes{}, index: newIndex()}
}

// Update moves to another version. After problems, only Update may be called.
func (p *Program) Update(source outline.Source) []fault.Diagnostic {
	p.Parsed = 0
	same := len(source.Changed)+len(source.Removed) == 0 && p.loaded.root != nil && p.loaded.current &&
		maps.Equal(source.Tags, p.source.Tags) && maps.Equal(source.System, p.source.System)
	if same {
		return nil
	}
	p.loaded.current = false
	p.take(source)
	if problems := p.readModule(); len(problems) > 0 {
		return problems
	}
	candidates, problems := p.parseRoot()
	if len(problems) > 0 {
		return problems
	}
	if problems := p.load(candidates); len(problems) > 0 {
		return problems
	}
	p.generateTypes()
	problems = p.reindex(p.selected(candidates))
	p.loaded.current = len(problems) == 0
	return problems
}

func (p *Program) take(source outline.Source) {
	relist := len(source.Removed) > 0
	for _, name := range source.Removed {
		delete(p.files, name)
	}
	for _, f := range source.Changed {
		relist = relist || p.files[f.Path] == nil
		p.files[f.Path] = &file{File: f, name: snapshot.Rel(source.Dir, f.Path)}
	}
	if relist {
		p.paths = slices.Sorted(maps.Keys(p.files))
	}
	for id, attributes := range source.Types {
		p.types[id] = outline.Attributes{} // A type without attributes arrives as nil.
		maps.Copy(p.types[id], attributes)
		p.loaded.generated = false
	}
	source.Changed = nil
	p.source = source
}

// parseRoot returns the source files in and above the root's directory.
func (p *Program) parseRoot() (files []*file, problems []fault.Diagnostic) {
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range p.paths {
		dir := path.Dir(name)
		above := dir == "." || strings.HasPrefix(p.source.Dir+"/", dir+"/")
		if !above || !cuefiles.IsPackageFile(path.Base(name)) {
			continue
		}
		f := p.files[name]
		files = append(files, f)
		if f.syntax == nil && f.problems == nil {
			p.Parsed++
			parsing.Go(func() error {
				f.parse(p.language)
				return nil
			})
		}
	}
	_ = parsing.Wait() // A file keeps its own problems.
	for _, f := range files {
		problems = append(problems, f.problems...)
	}
	return files, problems
}

// Attributes returns those that a reader can select from a node, or nil if no provider has its type.
func (p *Program) Attributes(id outline.Identity) outline.Attributes {
	id.Addr = ""
	return p.types[id]
}

// Imported returns the package that an import of a package names, or nil for one of the standard library.
// The root's package is nil.
func (p *Program) Imported(from *Package, spec *ast.ImportSpec) *Package {
	instance := p.loaded.root
	if from != nil {
		instance = from.Instance
	}
	return p.loaded.packages[instance.LookupImport(ImportPath(spec))]
}

// PathOf returns the snapshot's path for the name in a position.
func (p *Program) PathOf(name string) string { return path.Join(p.source.Dir, name) }

// Embedded returns the files that the source file of that name embeds, and a digest of them.
func (p *Program) Embedded(name string) (paths []string, digest string) {
	f := p.files[p.PathOf(name)]
	if f == nil {
		return nil, ""
	}
	if known, ok := p.loaded.embedded[f.Path]; ok {
		return known.Paths, known.Digest
	}
	for _, embed := range (cuefiles.Layout{}).Scan(f.Data).Embeds {
		pattern := path.Join(path.Dir(f.Path), embed.Name)
		for _, other := range p.paths {
			if matches, _ := path.Match(pattern, other); other == pattern || embed.Glob && matches {
				paths = append(paths, other)
				digest += other + p.files[other].Hash
			}
		}
	}
	p.loaded.embedded[f.Path] = Package{Paths: paths, Digest: digest}
	return paths, digest
}

// Context returns the context for a slice of some units.
func (p *Program) Context(units int) *cue.Context {
	const mostUnits, perBuild = 4000, 20
	p.used += units + perBuild
	if p.context == nil || p.used > mostUnits {
		p.context = cuecontext.New()
		p.used = units
	}
	return p.context
}

// Recover forgets what a panic of CUE's may have left half done, and words it.
// Only one of Go's own is quoted, since another may hold a value.
func (p *Program) Recover(cause any) string {
	const text = "CUE failed on this input; simplify it, and if it is valid, report it"
	p.context = nil
	if err, ok := cause.(runtime.Error); ok {
		return fmt.Sprintf("%s (%v)", text, err)
	}
	return text
}

// InRoot reports whether a position lies in the root's package.
func (p *Program) InRoot(pos token.Pos) bool { return p.indexed[p.PathOf(pos.Filename())] != nil }
