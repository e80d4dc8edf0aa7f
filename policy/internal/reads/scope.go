package reads

import (
	"math/big"

	"cuelang.org/go/cue/ast"
)

// scope is one level of names: those a struct literal declares, or one that a clause or alias binds.
type scope struct {
	up *scope
	// owner is the value that the struct literal was unified into.
	owner *value
	names map[string]ast.Node
	lets  map[string]*value

	name  string
	bound *value
	// byName is set on the variable of a loop over an object.
	byName bool
	// tested is set on the scope of a condition that tests the type of a change.
	tested *typeTest
}

func (s *scope) bind(name string, bound *value) *scope {
	return &scope{up: s, name: name, bound: bound}
}

// unordered reports whether the clauses that made s loop over an object.
func (s *scope) unordered() bool {
	for ; s != nil && s.owner == nil; s = s.up {
		if s.byName {
			return true
		}
	}
	return false
}

// declaring returns the scope that gives a name its meaning, or nil for a builtin or a package.
func (s *scope) declaring(name string) *scope {
	for ; s != nil && name != "_"; s = s.up {
		if s.name == name || s.names[name] != nil {
			return s
		}
	}
	return nil
}

func (t *tracer) namesOf(x *ast.StructLit) map[string]ast.Node {
	names, ok := t.names[x]
	if ok {
		return names
	}
	names = map[string]ast.Node{}
	for _, decl := range x.Elts {
		switch decl := decl.(type) {
		case *ast.LetClause:
			names[decl.Ident.Name] = decl
		case *ast.Field:
			if alias, ok := decl.Label.(*ast.Alias); ok {
				names[alias.Ident.Name] = decl
			}
			if ident, ok := unalias(decl.Label).(*ast.Ident); ok {
				names[ident.Name] = decl
			}
		}
	}
	t.names[x] = names
	return names
}

// builtin returns the name of the builtin or package member that expr is, such as "len" or "list.Contains", or "".
func (t *tracer) builtin(expr ast.Expr, s *scope) string {
	switch x := expr.(type) {
	case *ast.Ident:
		if s.declaring(x.Name) == nil {
			return x.Name
		}
	case *ast.SelectorExpr:
		if pkg, ok := x.X.(*ast.Ident); ok && s.declaring(pkg.Name) == nil {
			name, _, _ := ast.LabelName(x.Sel)
			return t.imports[pkg.Name] + "." + name
		}
	}
	return ""
}

// resolve returns the value that an expression refers to, or a new one that holds the expression.
func (t *tracer) resolve(expr ast.Expr, s *scope) *value {
	if t.builtin(expr, s) == "" {
		switch x := expr.(type) {
		case *ast.ParenExpr:
			return t.resolve(x.X, s)
		case *ast.Ident:
			return t.resolveName(x, s.declaring(x.Name))
		case *ast.SelectorExpr:
			l, _ := fixedLabel(x.Sel)
			from := t.resolve(x.X, s)
			t.noteNaming(from, l, x.Sel, s)
			return from.lookup(l, x.Sel)
		case *ast.IndexExpr:
			return t.selectComputed(t.resolve(x.X, s), x.Index, s)
		}
	}
	v := t.newLoose(expr, s)
	v.add(term{expr: expr, scope: s, sure: true})
	return v
}

func (t *tracer) newLoose(at ast.Node, s *scope) *value {
	v := &value{t: t, at: at, tentative: true, presence: possible}
	for ; s != nil; s = s.up {
		if s.owner != nil {
			v.depth = s.owner.depth + 1
			break
		}
	}
	t.loose = append(t.loose, v)
	return v
}

func (t *tracer) resolveName(x *ast.Ident, s *scope) *value {
	switch decl := s.names[x.Name].(type) {
	case *ast.LetClause:
		if s.lets[x.Name] == nil {
			if s.lets == nil {
				s.lets = map[string]*value{}
			}
			s.lets[x.Name] = &value{t: t, at: x, opaque: true} // What a let that refers to itself finds.
			s.lets[x.Name] = t.resolve(decl.Expr, s)
		}
		return s.lets[x.Name]
	case *ast.Field:
		if l, fixed := fixedLabel(decl.Label); fixed {
			return s.owner.lookup(l, x)
		}
		return t.selectComputed(s.owner, unalias(decl.Label).(ast.Expr), s)
	}
	return s.bound
}

// selectComputed returns the member that an expression names, or else a value that may be any member.
func (t *tracer) selectComputed(from *value, index ast.Expr, s *scope) *value {
	key, _ := t.compute(index, s)
	switch key := key.(type) {
	case string:
		if _, written := index.(*ast.BasicLit); written {
			t.noteNaming(from, label{name: key}, index, s)
		}
		return from.lookup(label{name: key}, index)
	case *big.Int:
		if key.IsInt64() && key.Sign() >= 0 {
			return from.lookup(label{kind: indexed, index: int(key.Int64())}, index)
		}
	}
	either := t.newLoose(index, s)
	either.finished = true // Its terms are alternatives, which are finished where they stand.
	for _, m := range from.members(index) {
		either.opaque = either.opaque || m.value.opaque
		for _, c := range m.value.terms {
			either.add(c.onlyIf(false))
		}
	}
	return either
}

// keyValue returns the value of a loop's key, or of a pattern's alias.
func (t *tracer) keyValue(l label, at ast.Node) *value {
	v := &value{t: t, at: at, presence: possible}
	switch l.kind {
	case named:
		v.constant = l.name
		v.known = true
	case indexed:
		v.constant = big.NewInt(int64(l.index))
		v.known = true
	}
	return v
}

// comprehend calls yield for every way through the clauses that is not ruled out.
func (t *tracer) comprehend(clauses []ast.Clause, s *scope, sure bool, yield func(s *scope, sure bool)) {
	if len(clauses) == 0 {
		yield(s, sure)
		return
	}
	uses := t.uses
	noteUndecided := func() {
		if t.uses > uses {
			t.undecided[clauses[0]] = true
		}
	}
	switch clause := clauses[0].(type) {
	case *ast.LetClause:
		t.comprehend(clauses[1:], s.bind(clause.Ident.Name, t.resolve(clause.Expr, s)), sure, yield)
	case *ast.IfClause:
		if !t.surveying {
			s = t.narrow(clause.Condition, s)
		}
		holds, known := t.compute(clause.Condition, s)
		noteUndecided()
		if holds != false {
			t.comprehend(clauses[1:], s, sure && known, yield)
		}
	case *ast.ForClause:
		members := t.resolve(clause.Source, s).members(clause.Source)
		noteUndecided()
		for _, m := range members {
			inner := s
			if clause.Key != nil {
				inner = inner.bind(clause.Key.Name, t.keyValue(m.label, clause))
			}
			inner = inner.bind(clause.Value.Name, m.value)
			inner.byName = m.label.kind == named
			t.comprehend(clauses[1:], inner, sure && m.sure, yield)
		}
	}
}
