package outline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// LabelKind says what a Label is.
type LabelKind uint8

// The kinds of labels.
const (
	Regular    LabelKind = iota
	Hidden               // _a or _#a
	Definition           // #a
	Element              // of a list
	Any                  // stands for the fields or elements whose labels are not known
	Let                  // a let clause, which has a place but is no field
)

// Label names a field or an element.
type Label struct {
	Kind LabelKind
	Name string
	// Package is the import path that a hidden field belongs to. The root's is empty.
	Package string
	Index   int
}

// RootPackage is the name under which CUE knows the root's package.
const RootPackage = "plangate.invalid/root"

// Named returns the label of a regular field.
func Named(name string) Label { return Label{Name: name} }

// Identifier returns the label that an identifier means in a package.
func Identifier(name, pkg string) Label {
	switch {
	case strings.HasPrefix(name, "_"):
		return Label{Kind: Hidden, Name: name, Package: pkg}
	case strings.HasPrefix(name, "#"):
		return Label{Kind: Definition, Name: name}
	}
	return Named(name)
}

// Written returns the label that is written out, or false for a pattern or a computed label.
func Written(label ast.Node, pkg string) (Label, bool) {
	switch x := label.(type) {
	case *ast.Alias:
		return Written(x.Expr, pkg)
	case *ast.Ident:
		return Identifier(x.Name, pkg), true
	case *ast.BasicLit:
		name, _, err := ast.LabelName(x)
		if err != nil {
			name, err = literal.Unquote(x.Value)
		}
		return Named(name), err == nil
	}
	return Label{}, false
}

// LabelOf returns the label of a field without its alias: a name, a string, a computed label or a pattern.
func LabelOf(field *ast.Field) ast.Expr {
	if alias, ok := field.Label.(*ast.Alias); ok {
		return alias.Expr
	}
	label, _ := field.Label.(ast.Expr)
	return label
}

// FromSelector converts CUE's spelling of a label.
func FromSelector(s cue.Selector) Label {
	switch s.LabelType() {
	case cue.IndexLabel:
		return Label{Kind: Element, Index: s.Index()}
	case cue.StringLabel:
		return Named(s.Unquoted())
	default:
		return Identifier(s.String(), strings.TrimPrefix(s.PkgPath(), RootPackage))
	}
}

// Selector returns CUE's spelling of the label.
func (l Label) Selector() cue.Selector {
	switch l.Kind {
	case Element:
		return cue.Index(l.Index)
	case Definition:
		return cue.Def(l.Name)
	case Hidden:
		if l.Package == "" {
			return cue.Hid(l.Name, RootPackage)
		}
		return cue.Hid(l.Name, l.Package)
	default:
		return cue.Str(l.Name)
	}
}

// In returns the field or element of v that has the label.
func (l Label) In(v cue.Value) cue.Value { return v.LookupPath(cue.MakePath(l.Selector())) }

// IsData reports whether a field with the label is exported.
func (l Label) IsData() bool { return l.Kind == Regular || l.Kind == Element || l.Kind == Any }

// IsMeta reports whether the label is regular and starts with $.
func (l Label) IsMeta() bool { return l.Kind == Regular && strings.HasPrefix(l.Name, "$") }

// Step returns the label as a step of an address.
func (l Label) Step() addr.Step {
	return addr.Step{Label: l.Name, Index: l.Index, IsIndex: l.Kind == Element}
}

// Key is a text that differs for any two labels.
func (l Label) Key() string {
	return string('0'+rune(l.Kind)) + l.Name + "\x00" + l.Package + strconv.Itoa(l.Index)
}

// Compare orders labels.
func (l Label) Compare(other Label) int {
	return cmp.Or(
		cmp.Compare(l.Kind, other.Kind), cmp.Compare(l.Name, other.Name),
		cmp.Compare(l.Package, other.Package), cmp.Compare(l.Index, other.Index),
	)
}

// Labels returns the path of an address.
func Labels(a addr.Addr) []Label {
	var path []Label
	for _, step := range a.Steps() {
		if step.IsIndex {
			path = append(path, Label{Kind: Element, Index: step.Index})
		} else {
			path = append(path, Named(step.Label))
		}
	}
	return path
}

// IsData reports whether all the labels of a path are.
func IsData(path []Label) bool {
	return !slices.ContainsFunc(path, func(l Label) bool { return !l.IsData() })
}

// Address returns the address of a path, in which a hidden field counts as a regular one.
func Address(path []Label) (a addr.Addr) {
	for _, l := range path {
		a = a.Append(l.Step())
	}
	return a
}

// Spell writes a path for a message, as the source would.
func Spell(path []Label) addr.Addr {
	var a addr.Addr
	for _, l := range path {
		switch {
		case l.IsData():
			a = a.Append(l.Step())
		case a == "":
			a = addr.Addr(l.Name)
		default:
			a += addr.Addr("." + l.Name)
		}
	}
	return a
}
