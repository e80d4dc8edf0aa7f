package resolver

import (
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

type labelKind uint8

const (
	regular labelKind = iota
	element
	hidden
	definition
	// binding labels exist only in the index: let clauses, and what tags and imports stand for.
	binding
)

type label struct {
	name string
	kind labelKind
}

func elementLabel(i int) label { return label{strconv.Itoa(i), element} }

func (l label) visible() bool { return l.kind == regular || l.kind == element }

func (l label) step() addr.Step {
	if l.kind == element {
		i, _ := strconv.Atoi(l.name)
		return addr.Step{Index: i, IsIndex: true}
	}
	return addr.Step{Label: l.name}
}

func stepLabel(step addr.Step) label {
	if step.IsIndex {
		return elementLabel(step.Index)
	}
	return label{name: step.Label}
}

// identLabel returns the label that an identifier spells in a package. Hidden
// fields are private to their package, so their names carry its suffix.
func identLabel(name, suffix string) label {
	switch {
	case strings.HasPrefix(name, "#"):
		return label{name, definition}
	case strings.HasPrefix(name, "_#"):
		return label{name + suffix, definition}
	case strings.HasPrefix(name, "_"):
		return label{name + suffix, hidden}
	}
	return label{name: name}
}

// staticLabel returns a field's label if it is written out.
func staticLabel(l ast.Label, suffix string) (label, bool) {
	switch l := bareLabel(l).(type) {
	case *ast.Ident:
		return identLabel(l.Name, suffix), true
	case *ast.BasicLit:
		name, _, err := ast.LabelName(l)
		return label{name: name}, err == nil
	}
	return label{}, false
}

func bareLabel(l ast.Label) ast.Node {
	if alias, ok := l.(*ast.Alias); ok {
		return alias.Expr
	}
	return l
}
