package trace

import (
	"regexp"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
)

// scope binds the names that one struct, clause or alias declares. The parser says which piece of syntax declares
// a name, and the scope which place that syntax stands for in this instance.
type scope struct {
	outer  *scope
	syntax ast.Node
	// place is the struct, or the value of the clause's variable.
	place, key *place
	top        *place
}

func (s *scope) push(syntax ast.Node, p *place) *scope {
	return &scope{outer: s, syntax: syntax, place: p, top: s.top}
}

// pkgID names the package that hidden labels belong to here.
func (s *scope) pkgID() string {
	if s.top.pkg == nil {
		return ""
	}
	return s.top.pkg.ID()
}

// openFiles gives the root of a package its declarations.
func (t *tracer) openFiles(top *place, files []*ast.File) {
	top.open = true
	var decls []ast.Decl
	top.names = map[string]bool{}
	for _, f := range files {
		decls = append(decls, f.Decls...)
		for i, decl := range f.Decls {
			t.declared[decl] = &f.Decls[i]
			if field, ok := decl.(*ast.Field); ok {
				if ident, ok := outline.LabelOf(field).(*ast.Ident); ok {
					top.names[ident.Name] = true
				}
			}
		}
	}
	s := &scope{place: top, top: top}
	// As a value, the package is a struct of all its declarations.
	top.whole = &ast.StructLit{Elts: decls}
	top.items = []item{{scope: s, slot: &top.whole}}
	top.atoms = top.items[:1:1]
	t.expandDecls(top, item{scope: s}, decls)
}

func (t *tracer) packagePlace(pkg *slicing.Package) *place {
	if p := t.packages[pkg]; p != nil {
		return p
	}
	p := &place{pkg: pkg, library: pkg}
	p.find = func() (cue.Value, bool) { return t.context.BuildInstance(pkg.Instance), true }
	t.packages[pkg] = p
	if !pkg.Own {
		t.openFiles(p, pkg.Files)
		return p
	}
	p.open = true
	mark := func(name string, id outline.Identity) {
		k := t.kid(p, outline.Identifier(name, ""))
		k.library = nil
		t.add(k, item{marker: &marker{Identity: id}})
	}
	if pkg.Source != "" {
		mark("#Provider", outline.Identity{Kind: lang.Provider, Source: pkg.Source})
		return p
	}
	for name, kind := range slicing.PravoKinds {
		mark(name, outline.Identity{Kind: kind})
	}
	return p
}

var types = regexp.MustCompile(`^(__)?(string|bytes|bool|float(32|64)?|number|u?int(8|16|32|64|128)?|rune)$`)

// isType reports whether an expression is one of CUE's names for a type.
func isType(expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Node == nil && types.MatchString(ident.Name)
}

// callee returns the name of the builtin that an expression calls, such as len or list.Concat.
func callee(expr ast.Expr) string {
	call, ok := expr.(*ast.CallExpr)
	if !ok {
		return ""
	}
	if fun, ok := call.Fun.(*ast.Ident); ok && fun.Node == nil {
		return fun.Name
	}
	if pkg, name := slicing.Qualified(call.Fun); pkg != "" {
		return pkg + "." + name
	}
	return ""
}

// resolve returns the place that a reference leads to, or nil for something that CUE itself declares.
func (t *tracer) resolve(s *scope, expr ast.Expr) *place {
	key := use{s, expr}
	p, ok := t.resolved[key]
	if ok {
		return p
	}
	switch x := expr.(type) {
	case *ast.Ident:
		p = t.resolveIdent(s, x)
	case *ast.SelectorExpr:
		if base := t.operand(s, &x.X); base != t.builtin {
			l, _ := outline.Written(x.Sel, s.pkgID())
			p = t.member(s, x, base, l)
		}
	case *ast.IndexExpr:
		p = t.index(s, x, t.operand(s, &x.X), &x.Index)
	}
	t.resolved[key] = p
	return p
}

// use is an expression in one instance of the structs around it.
type use struct {
	scope *scope
	expr  ast.Expr
}

// member selects a field. From within a node, its own name leads to its source and not to a view.
func (t *tracer) member(s *scope, expr ast.Expr, base *place, l label) *place {
	if l.Kind == outline.Regular && expr != nil {
		t.feedLater(func() { t.overrideSelection(expr, base, l) })
	}
	k := t.child(base, l)
	if slicing.Families[l.Name] != "" {
		t.families[k] = base
	}
	if !k.isNode() {
		return k
	}
	for ; s != nil; s = s.outer {
		if s.place != nil && s.place.node == k {
			return k
		}
	}
	return t.enter(k)
}

// resolveIdent finds the scope of the syntax that declares a name, and then what the name means there.
// The parser leaves a name unresolved if another file declares it, or CUE itself.
func (t *tracer) resolveIdent(from *scope, x *ast.Ident) *place {
	if spec, ok := x.Node.(*ast.ImportSpec); ok {
		if pkg := t.program.Imported(from.top.pkg, spec); pkg != nil {
			return t.packagePlace(pkg)
		}
		return nil
	}
	if x.Node == nil && !from.top.names[x.Name] {
		return nil
	}
	_, atTop := x.Scope.(*ast.File)
	atTop = atTop || x.Scope == nil
	s := from
	for s.outer != nil && (atTop && s.syntax != ast.Node(s.top.whole) || !atTop && s.syntax != x.Scope) {
		s = s.outer
	}
	switch binder := x.Scope.(type) {
	case *ast.ForClause:
		if x.Node == ast.Node(binder.Key) {
			return s.key
		}
		return s.place
	case *ast.LetClause:
		return s.place
	case *ast.Field:
		switch x.Node.(type) {
		case *ast.Alias, *ast.Field:
			return s.place
		}
		for s.key == nil && s.outer != nil {
			s = s.outer // The field has an alias for its value too.
		}
		return s.key
	}
	l := outline.Identifier(x.Name, s.pkgID())
	switch binder := x.Node.(type) {
	case *ast.LetClause:
		return t.inline(s, &binder.Expr)
	case *ast.Field:
		var written bool
		if l, written = outline.Written(binder.Label, s.pkgID()); !written {
			return t.index(s, nil, s.place, new(outline.LabelOf(binder)))
		}
	}
	k := t.member(from, nil, s.place, l)
	if len(s.place.atoms) > 1 {
		k.unselected = true
	}
	return k
}

// operand returns the place of any expression.
func (t *tracer) operand(s *scope, slot *ast.Expr) *place {
	switch x := (*slot).(type) {
	case *ast.ParenExpr:
		return t.operand(s, &x.X)
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr:
		if p := t.resolve(s, x); p != nil {
			return p
		}
		return t.builtin
	}
	return t.inline(s, slot)
}

// inline returns a place that holds just an expression.
func (t *tracer) inline(s *scope, slot *ast.Expr) *place {
	key := use{s, *slot}
	if p := t.inlined[key]; p != nil {
		return p
	}
	p := &place{items: []item{{scope: s, slot: slot}}}
	p.find = func() (cue.Value, bool) {
		if t.isInRecursiveCall(p) {
			return t.empty, false
		}
		return t.evaluate(s, *slot)
	}
	for outer := s; outer != nil; outer = outer.outer {
		p.depth = max(p.depth, outer.place.depth+inlineDepth)
		p.ghosts = max(p.ghosts, outer.place.ghosts)
	}
	t.inlined[key] = p
	return p
}

// index returns the place of base[key]. If CUE knows the key, it is a copy of that one field, so that
// ports[k].id reads one port. If the key reads a node, it reads all of base too.
func (t *tracer) index(s *scope, expr ast.Expr, base *place, slot *ast.Expr) *place {
	l, known := t.labelOf(s, *slot)
	if _, literal := (*slot).(*ast.BasicLit); literal && known {
		return t.member(s, expr, base, l)
	}
	key := t.deciding(s, slot)
	p := &place{depth: base.depth + 1, ghosts: base.ghosts}
	picked := t.either(func(c *cell, rough bool) {
		t.use(c, "key", key.of(rough))
		if !known || !t.isStatic(key.of(rough)) {
			t.use(c, "", t.asking(base, wholly).of(rough))
		}
	})
	picked.pos = (*slot).Pos()
	p.items = []item{{opaque: picked, soft: known, optional: known}}
	if !known {
		p.picked = true
		return p
	}
	k := t.member(s, expr, base, l)
	p.find = k.value
	p.items = append(p.items, item{from: k, optional: true})
	p.alias = k
	return p
}

func (t *tracer) labelOf(s *scope, expr ast.Expr) (label, bool) {
	if lit, ok := expr.(*ast.BasicLit); ok && lit.Kind == token.STRING {
		return outline.Written(lit, "")
	}
	v, ok := t.evaluate(s, expr)
	if !ok {
		return label{}, false
	}
	if name, err := v.String(); err == nil {
		return outline.Named(name), true
	}
	i, err := v.Int64()
	return label{Kind: outline.Element, Index: int(i)}, err == nil && i >= 0 && i < 1<<27
}

// soleReference returns the item of a place and where it leads, if the place is that one reference and no more.
// Such a place need not be opened, which for a reference to a group would copy every member.
func (t *tracer) soleReference(p *place) (item, *place) {
	only := p.sole()
	return only, t.resolve(only.scope, only.expr())
}

func isTop(expr ast.Expr) bool {
	ident, ok := expr.(*ast.Ident)
	return ok && ident.Name == "_"
}
