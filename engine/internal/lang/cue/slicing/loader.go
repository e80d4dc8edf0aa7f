package slicing

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"cuelang.org/go/mod/modfile"
	"cuelang.org/go/mod/module"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuefiles"
	"github.com/plangate/plangate/engine/internal/lang/cue/cuemod"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// loaded is what CUE's loader made of the program.
type loaded struct {
	// key digests all that the loader was given.
	key  [sha256.Size]byte
	root *build.Instance
	// syntax holds the files of the root's package that the tags select, by name.
	syntax   map[string]*ast.File
	packages map[*build.Instance]*Package
	embedded map[string]Package
	// generated says that the providers' packages hold all the types that are known.
	generated bool
	// current says that the index matches the files.
	current bool
}

// nowhere is the directory that the loader is told the module is in. It does not exist, so no file is read from disk.
var nowhere, _ = filepath.Abs(filepath.Join(string(filepath.Separator), "plangate-"+rand.Text()))

// ImportPath returns the path that an import names.
func ImportPath(spec *ast.ImportSpec) string {
	text, _ := literal.Unquote(spec.Path.Value)
	return text
}

// readModule leaves out the module's dependencies: init has put those under cue.mod/pkg.
func (p *Program) readModule() []fault.Diagnostic {
	var name, language string
	if f := p.files[cuefiles.ModuleFile]; f != nil {
		var err error
		name, language, err = cuemod.Describe(f.Data, f.name)
		if err != nil {
			at := fault.Position{File: f.name, Line: 1, Column: 1}
			return []fault.Diagnostic{lang.Diagnose(at, "", "%s", Message(err))}
		}
	}
	language = cmp.Or(language, cue.LanguageVersion())
	if language != p.language {
		for _, f := range p.files {
			f.syntax = nil
			f.problems = nil
		}
	}
	p.module = fmt.Sprintf("module: %q\nlanguage: version: %q\n", cmp.Or(name, "estate.local"), language)
	p.language = language
	return nil
}

// standIn tells apart the files that the loader can tell apart. Of most it needs only the head.
func (f *file) standIn() string {
	if f.injected {
		return f.Path
	}
	return path.Dir(f.Path) + "\x00" + string(f.head)
}

// load has CUE's loader decide @if, @tag and imports. An edit beneath the head of a file does not run it again.
func (p *Program) load(candidates []*file) []fault.Diagnostic {
	files := map[string][]byte{cuefiles.ModuleFile: []byte(p.module)}
	key := fmt.Appendf(nil, "%s %q %q", p.module, p.source.Tags, p.source.System)
	seen := map[string]bool{}
	own := p.packageName(candidates)
	for _, name := range p.paths {
		f := p.files[name]
		switch {
		case name == cuefiles.ModuleFile:
		case f.syntax == nil || f.injected || f.syntax.PackageName() != own:
			files[name] = f.Data
			key = append(append(key, name...), f.Hash...)
		case !seen[f.standIn()]:
			seen[f.standIn()] = true
			files[name] = f.head
			key = append(append(key, name...), f.standIn()...)
		}
	}
	sum := sha256.Sum256(key)
	if p.loaded.root != nil && sum == p.loaded.key {
		return nil
	}
	p.loaded = loaded{key: sum, packages: map[*build.Instance]*Package{}, embedded: map[string]Package{}}
	p.addOwnPackages(files)
	config, problems := p.configure(files, candidates)
	if len(problems) > 0 {
		return problems
	}
	// The package has this file whatever the tags select, so that a root may be empty.
	config.Overlay[filepath.Join(config.Dir, "plangate-"+rand.Text()+".cue")] = load.FromString("package " +
		config.Package + "\n")
	root := load.Instances([]string{"."}, config)[0]
	if root.Err != nil {
		return p.explain(root.Err)
	}
	for _, imported := range root.Imports {
		p.addPackage(imported, &problems)
	}
	if len(problems) > 0 {
		return problems
	}
	p.loaded.root = root
	p.loaded.syntax = map[string]*ast.File{}
	for _, syntax := range root.Files {
		p.loaded.syntax[syntax.Filename] = syntax
	}
	return nil
}

// packageName returns that of the first file in the root's directory that has one.
func (p *Program) packageName(candidates []*file) string {
	for _, f := range candidates {
		if name := f.syntax.PackageName(); name != "" && path.Dir(f.Path) == p.source.Dir {
			return name
		}
	}
	return ""
}

func (p *Program) configure(files map[string][]byte, candidates []*file) (*load.Config, []fault.Diagnostic) {
	config := &load.Config{
		ModuleRoot: nowhere, Dir: filepath.Join(nowhere, p.source.Dir), Package: "_", Overlay: map[string]load.Source{},
		Registry: noRegistry{}, Env: []string{},
	}
	config.ParseFile = func(name string, text any, options parser.Config) (*ast.File, error) {
		if relative, err := filepath.Rel(config.Dir, name); err == nil {
			name = filepath.ToSlash(relative)
		}
		return parser.ParseFile(name, text, options)
	}
	for name, data := range files {
		config.Overlay[filepath.Join(nowhere, name)] = load.FromBytes(data)
	}
	name := p.packageName(candidates)
	if name != "" {
		config.Package = name
	}
	var problems []fault.Diagnostic
	for _, f := range candidates {
		decls := f.syntax.Decls
		if path.Dir(f.Path) == p.source.Dir && f.syntax.PackageName() != name && len(decls) > 0 && !ignored(decls) {
			problems = append(problems, lang.Diagnose(Position(decls[0].Pos()), "",
				"a root holds one package: start this file with `package %s`, like the others", name))
		}
	}
	if len(p.source.System) > 0 {
		config.TagVars = load.DefaultTagVars()
	}
	for variable := range config.TagVars {
		config.TagVars[variable] = load.TagVar{Func: func() (ast.Expr, error) { return p.systemValue(variable), nil }}
	}
	tags, more := p.tags()
	config.Tags = tags
	return config, append(problems, more...)
}

func ignored(decls []ast.Decl) bool {
	attribute, ok := decls[0].(*ast.Attribute)
	return ok && attribute.Name() == "ignore"
}

func (p *Program) systemValue(variable string) ast.Expr {
	text, given := p.source.System[variable]
	switch {
	case !given:
		return nil
	case variable == "rand":
		return ast.NewLit(token.INT, text)
	}
	return ast.NewString(text)
}

// tags spells the tags as CUE takes them: name=value for a @tag, and a bare name for @if and for a shorthand.
func (p *Program) tags() (tags []string, problems []fault.Diagnostic) {
	if len(p.source.Tags) == 0 {
		return nil, nil
	}
	var keys, conditions, shorthands []string
	for _, name := range p.paths {
		if f := p.files[name]; cuefiles.IsPackageFile(path.Base(name)) {
			found := cuefiles.ScanTags(f.Data)
			conditions = append(conditions, found.Conditions...)
			if f.syntax != nil {
				keys = append(keys, found.Keys...)
				shorthands = append(shorthands, found.Shorthands...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.source.Tags)) {
		value := p.source.Tags[name]
		if slices.Contains(keys, name) {
			tags = append(tags, name+"="+value)
		}
		if slices.Contains(shorthands, name) || slices.Contains(conditions, name) && value != "false" {
			tags = append(tags, name)
		}
		if all := slices.Concat(keys, conditions, shorthands); !slices.Contains(all, name) {
			problems = append(problems, lang.Diagnose(fault.Position{}, "",
				"no field has the tag %q%s", name, lang.DidYouMean(name, all)))
		}
	}
	return tags, problems
}

// oddCondition matches an @if with more than names and logic, which CUE refuses without saying where.
var oddCondition = regexp.MustCompile(`(?m)^@if\([\w $!&|()]*[^\w\s$!&|()].*\)`)

// explain adds to the loader's errors what to do about a missing package.
func (p *Program) explain(err error) []fault.Diagnostic {
	var problems []fault.Diagnostic
	for _, name := range p.paths {
		f := p.files[name]
		if !cuefiles.IsPackageFile(path.Base(name)) {
			continue
		}
		if at := oddCondition.FindIndex(f.Data); at != nil && strings.Contains(err.Error(), "build attribute") {
			line := fault.Position{File: f.name, Line: 1 + bytes.Count(f.Data[:at[0]], []byte("\n")), Column: 1}
			problems = append(problems,
				lang.Diagnose(line, "", "%s; @if takes names of tags, with !, && and ||", Message(err)))
		}
		for _, imported := range (cuefiles.Layout{}).Scan(f.Data).Imports {
			at := fault.Position{File: f.name, Line: imported.Line, Column: imported.Column}
			provider, isProvider := strings.CutPrefix(imported.Path, providerImport)
			switch {
			case isProvider && !slices.Contains(p.source.Providers, provider):
				problems = append(problems,
					lang.Diagnose(at, "", "provider %s is not installed; run plangate init%s",
						provider, lang.DidYouMean(provider, p.source.Providers)))
			case strings.Contains(err.Error(), "cannot find package \""+imported.Path):
				problems = append(problems, lang.Diagnose(at, "", "cannot find package %q in this module; "+
					"a plan downloads nothing, so run plangate init if cue.mod/module.cue lists it", imported.Path))
			}
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return Diagnostics(err)
}

func (p *Program) addPackage(instance *build.Instance, problems *[]fault.Diagnostic) *Package {
	if pkg := p.loaded.packages[instance]; pkg != nil {
		return pkg
	}
	pkg := &Package{Instance: instance}
	p.loaded.packages[instance] = pkg
	name := ast.ParseImportPath(instance.ImportPath).Path
	if source, ok := strings.CutPrefix(name, providerImport); ok || name == pravoImport {
		pkg.Own = true
		pkg.Declares = true
		if ok {
			pkg.Source = source
		}
		return pkg
	}
	// The root may keep an import that it does not use, and so may a package.
	if err := instance.ResolutionErr; err != nil && strings.Contains(err.Error(), "imported and not used") {
		instance.ResolutionErr = nil
	}
	digest := sha256.New()
	for _, syntax := range instance.Files {
		*problems = append(*problems, prepare(syntax)...)
		if f := p.files[p.PathOf(syntax.Filename)]; f != nil {
			embedded, sum := p.Embedded(f.name)
			pkg.Paths = append(append(pkg.Paths, f.Path), embedded...)
			pkg.Declares = pkg.Declares || selectsFamily(syntax)
			digest.Write([]byte(f.Path + f.Hash + sum))
		}
	}
	for _, imported := range instance.Imports {
		inner := p.addPackage(imported, problems)
		pkg.Paths = append(pkg.Paths, inner.Paths...)
		pkg.Declares = pkg.Declares || inner.Declares
		digest.Write([]byte(inner.Digest))
	}
	slices.Sort(pkg.Paths)
	pkg.Paths = slices.Compact(pkg.Paths)
	pkg.Digest = string(digest.Sum(nil))
	return pkg
}

// selected returns the syntax of each file of the root's package that the loader chose.
func (p *Program) selected(candidates []*file) map[*file]*ast.File {
	chosen := map[string]bool{}
	files := map[*file]*ast.File{}
	for _, f := range candidates {
		syntax, ok := p.loaded.syntax[f.name]
		switch {
		case ok && f.injected:
			files[f] = syntax
		case ok || chosen[f.standIn()]:
			chosen[f.standIn()] = true
			files[f] = f.syntax
		}
	}
	return files
}

// noRegistry keeps the loader off the network.
type noRegistry struct{}

var errNoRegistry = errors.New("a plan downloads no module")

func (noRegistry) ModFile(context.Context, module.Version) (*modfile.File, error) {
	return nil, errNoRegistry
}

func (noRegistry) Fetch(context.Context, module.Version) (module.SourceLoc, error) {
	return module.SourceLoc{}, errNoRegistry
}

func (noRegistry) ModuleVersions(context.Context, string) ([]string, error) {
	return nil, errNoRegistry
}
