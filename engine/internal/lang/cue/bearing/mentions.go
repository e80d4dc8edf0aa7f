package bearing

import (
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
)

// mention is a name and the labels that are selected from it.
type mention struct {
	path []string
	// anywhere is set if the name is not one of the top level. A template's field may be set wherever it is used,
	// so the path is then looked for at every depth.
	anywhere bool
	// onlyLabels is set if nothing is read but which fields there are.
	onlyLabels bool
	// imported is the path of the package that the name is from.
	imported string
}

func (m mention) then(labels []string) mention {
	m.path = slices.Concat(m.path, labels)
	return m
}

// mentioned is what some syntax takes from elsewhere.
type mentioned struct {
	names []mention
	// imports spells the packages that it uses.
	imports string
	// attribute is "tag" or "embed" if one of its fields has that.
	attribute string
}

// nameOf splits an expression such as a.b.c. It reports false for any other.
func nameOf(syntax ast.Node) (name *ast.Ident, labels []string, ok bool) {
	switch x := syntax.(type) {
	case *ast.Ident:
		return x, nil, true
	case *ast.SelectorExpr:
		name, labels, ok = nameOf(x.X)
		label, _, err := ast.LabelName(x.Sel)
		return name, append(labels, label), ok && err == nil
	}
	return nil, nil, false
}

func (c context) mentionsIn(syntax ast.Node) mentioned {
	var found mentioned
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		if name, labels, ok := nameOf(node); ok {
			c.resolve(name, labels, &found)
			return false
		}
		switch x := node.(type) {
		case *ast.SelectorExpr:
			ast.Walk(x.X, visit, nil)
			return false
		case *ast.Field:
			if _, _, err := ast.LabelName(x.Label); err != nil {
				ast.Walk(x.Label, visit, nil)
			}
			for _, attribute := range x.Attrs {
				if kind := attribute.Name(); kind == "tag" || (kind == "embed" && found.attribute == "") {
					found.attribute = kind
				}
			}
			ast.Walk(x.Value, visit, nil)
			return false
		}
		return true
	}
	ast.Walk(syntax, visit, nil)
	return found
}

// resolve adds what a name may stand for. All packages are taken as one, so lib.#App is #App.
func (c context) resolve(name *ast.Ident, labels []string, found *mentioned) {
	for _, element := range c.variables[name.Name] {
		found.names = append(found.names, element.then(labels))
	}
	path := append([]string{name.Name}, labels...)
	_, isTopLevel := name.Scope.(*ast.File)
	switch declared := name.Node.(type) {
	case *ast.ImportSpec:
		imported := strings.Trim(declared.Path.Value, `"`)
		found.imports += imported
		if len(labels) > 0 || strings.Contains(imported, ".") {
			found.names = append(found.names, mention{path: labels, imported: imported})
		}
	case *ast.ForClause:
	case nil: // It is built in, or another file declares it.
		if name.Name == "self" {
			path = nil
		}
		found.names = append(found.names, mention{path: path})
	default:
		found.names = append(found.names, mention{path: path, anywhere: !isTopLevel})
	}
}
