package resolver

import (
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/spec/outline"
)

// pravoKinds maps the definitions of pravo.dev/pravo to the kinds of nodes they declare.
var pravoKinds = map[string]string{"#Output": kindOutput, "#Env": "env", "#SecretEnv": "secret_env", "#RemoteOutputs": "remote_outputs"}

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

// The root's fields are taken from the index as they are asked for, so that a load costs what it looks at.

func (r *resolver) openRoot() {
	r.root = &vertex{expanded: true, members: &members{isStruct: true}}
	for _, f := range r.rootFiles {
		for _, decl := range f.dynamic {
			r.scheduleDecl(r.root, r.topConjunct(f, decl), decl)
		}
	}
}

func (r *resolver) topConjunct(f *file, decl ast.Decl) conjunct {
	if r.fileConjuncts[f] == nil {
		number, _ := slices.BinarySearchFunc(r.rootFiles, f, compareFiles)
		env := &frame{scope: f.syntax, pkg: r.rootFrame.pkg, self: r.root, trail: f.trail}
		r.fileConjuncts[f] = &conjunct{env: env, literal: true, rank: rank{place: int64(number+1) << 32}}
	}
	c := *r.fileConjuncts[f]
	c.rank.place += int64(decl.Pos().Offset())
	return c
}

func (r *resolver) addRootFields(l label) {
	arc := r.root.find(l)
	arc.conjuncts = slices.Grow(arc.conjuncts, len(r.index.fields[l]))
	for _, top := range r.index.fields[l] {
		r.addField(r.root, r.topConjunct(top.file, top.field), l, top.field)
	}
}

func (r *resolver) addAllRootFields() {
	for _, f := range r.rootFiles {
		for _, decl := range f.syntax.Decls {
			if field, ok := decl.(*ast.Field); ok {
				if l, ok := staticLabel(field.Label, ""); ok {
					r.arc(r.root, l)
				}
			}
		}
	}
}
