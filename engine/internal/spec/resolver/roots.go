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
var pravoKinds = map[string]string{"#Output": kindOutput, "#Env": "env", "#SecretEnv": kindSecretEnv, "#RemoteOutputs": "remote_outputs"}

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
