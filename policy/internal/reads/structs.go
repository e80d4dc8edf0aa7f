package reads

import (
	"slices"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

func (v *value) unifyStruct(x *ast.StructLit, c term) {
	c.scope = &scope{up: c.scope, owner: v, names: v.t.namesOf(x)}
	for _, decl := range x.Elts {
		switch decl := decl.(type) {
		case *ast.Field:
			if l, fixed := fixedLabel(decl.Label); fixed {
				v.declare(l, decl, c)
			} else {
				v.postpone(decl, c)
			}
		case *ast.EmbedDecl, *ast.Comprehension:
			v.postpone(decl, c)
		case *ast.LetClause:
			v.postpone(decl, c) // So that it is followed even if nothing reaches it.
		}
	}
	if v.t.closes && v.t.surveying {
		v.addPattern(&pattern{term: c.with(ast.NewIdent("_"))})
	}
}

func (v *value) declare(l label, decl *ast.Field, c term) {
	field := v.field(l, decl)
	field.add(c.with(decl.Value))
	if decl.Constraint != token.OPTION {
		field.presence = max(field.presence, presenceIf(c.sure && decl.Constraint != token.NOT))
		return
	}
	if _, written := fixedLabel(decl.Label); written {
		v.t.noteNaming(v, l, decl, c.scope)
	}
	if v.t.surveying {
		field.expand()
		field.markProbed()
	}
}

func (v *value) markProbed() {
	for _, c := range v.places {
		c.place.probed = true
	}
}

// fixedLabel returns the label of a field whose name is written out.
func fixedLabel(written ast.Label) (label, bool) {
	switch x := unalias(written).(type) {
	case *ast.Ident:
		return identLabel(x.Name), true
	case *ast.BasicLit:
		name, _, err := ast.LabelName(x)
		return label{name: name}, err == nil
	}
	return label{}, false
}

func unalias(node ast.Node) ast.Node {
	if alias, ok := node.(*ast.Alias); ok {
		return alias.Expr
	}
	return node
}

// deferred is a declaration that has to look things up, so it waits until its struct's plain
// fields are in place. A loop makes many instances of one declaration.
type deferred struct {
	decl      ast.Decl
	instances []term
}

func everyDeferred(*deferred) bool { return true }

func (v *value) postpone(decl ast.Decl, c term) {
	i := slices.IndexFunc(v.deferred, func(d *deferred) bool { return d.decl == decl })
	if i < 0 {
		i = len(v.deferred)
		v.deferred = append(v.deferred, &deferred{decl: decl})
	}
	v.deferred[i].instances = append(v.deferred[i].instances, c)
}

// settle expands v, and runs the deferred declarations that are wanted.
func (v *value) settle(wanted func(*deferred) bool) {
	for !v.t.tooDeep {
		v.expand()
		i := slices.IndexFunc(v.deferred, func(d *deferred) bool { return len(d.instances) > 0 && wanted(d) })
		if i < 0 {
			return
		}
		d := v.deferred[i]
		c := d.instances[0]
		d.instances = d.instances[1:]
		v.run(d.decl, c)
	}
}

func (v *value) run(decl ast.Decl, c term) {
	switch decl := decl.(type) {
	case *ast.EmbedDecl:
		v.unify(c.with(decl.Expr))
	case *ast.LetClause:
		v.t.resolve(decl.Ident, c.scope)
	case *ast.Comprehension:
		v.t.comprehend(decl.Clauses, c.scope, c.sure, func(s *scope, sure bool) {
			v.unify(term{expr: decl.Value, scope: s, sure: sure})
		})
	case *ast.Field:
		written := unalias(decl.Label).(ast.Expr)
		if list, ok := written.(*ast.ListLit); ok && len(list.Elts) == 1 {
			v.addPattern(v.t.newPattern(list.Elts[0], c.with(decl.Value)))
			return
		}
		computed, _ := v.t.compute(written, c.scope)
		if name, ok := computed.(string); ok {
			v.declare(label{name: name}, decl, c)
		} else {
			v.addUnplaced(c.with(decl.Value), 0)
		}
	}
}

// mayDeclare reports whether a declaration could add to the field with that label.
func mayDeclare(decl ast.Decl, l label) bool {
	switch decl := decl.(type) {
	case *ast.Field:
		own, fixed := fixedLabel(decl.Label)
		return own == l || l.kind == anyMember || (!fixed && l.kind != private)
	case *ast.Comprehension:
		body, ok := decl.Value.(*ast.StructLit)
		return !ok || slices.ContainsFunc(body.Elts, func(inner ast.Decl) bool { return mayDeclare(inner, l) })
	case *ast.EmbedDecl:
		call, ok := decl.Expr.(*ast.CallExpr)
		if !ok {
			return true
		}
		function, ok := call.Fun.(*ast.Ident)
		return !ok || function.Name != "error"
	}
	return false
}

// pattern is a term for many members of a value: [string]: x, or a list's ...x.
type pattern struct {
	term
	t *tracer
	// filter says which names match; nil matches all. Alias is bound to the name.
	filter ast.Expr
	alias  string
	// from is the first index of a list that matches.
	from int
	// member is set where the pattern stands for one member whose label is not known.
	member *value
}

func (t *tracer) newPattern(filter ast.Expr, c term) *pattern {
	p := &pattern{term: c, filter: filter}
	if alias, ok := filter.(*ast.Alias); ok {
		p.filter = alias.Expr
		p.alias = alias.Ident.Name
	}
	if name := t.builtin(p.filter, c.scope); name == "string" || name == "_" {
		p.filter = nil
	} else {
		t.compute(p.filter, c.scope)
	}
	return p
}

func (v *value) addPattern(p *pattern) {
	p.t = v.t
	v.patterns = append(v.patterns, p)
	for _, l := range v.order {
		p.apply(v.fields[l], l)
	}
}

func (p *pattern) apply(field *value, l label) {
	if l.kind == private || (l.kind == indexed && l.index < p.from) {
		return
	}
	c := p.term
	if p.filter != nil {
		matches, known := p.matches(l)
		if known && !matches {
			return
		}
		c = c.onlyIf(known)
	}
	if p.alias != "" {
		c.scope = c.scope.bind(p.alias, p.t.keyValue(l, c.expr))
	}
	field.add(c)
	if p.member != nil {
		field.presence = max(field.presence, possible)
	}
}

func (p *pattern) matches(l label) (matches, known bool) {
	op := token.EQL
	operand := p.filter
	if bound, ok := operand.(*ast.UnaryExpr); ok {
		op = bound.Op
		operand = bound.X
	}
	written, ok := operand.(*ast.BasicLit)
	if !ok || l.kind != named {
		return false, false
	}
	wanted, ok := literalValue(written)
	if !ok {
		return false, false
	}
	result, known := operate(op, l.name, wanted)
	return result == true, known
}
