package term

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
)

// Expr is an expression, and what has been worked out from its text alone.
type Expr struct {
	source hclsyntax.Expression
	// chain is set if the whole expression is a reference.
	chain *chain
	// program is made when it is first needed, and so are the children.
	program  *program
	children map[hclsyntax.Expression]*Expr
}

// NewExpr takes an expression of either syntax. It returns nil for nil.
func NewExpr(written hcl.Expression) *Expr {
	if written == nil {
		return nil
	}
	source := unwrap(Native(written))
	return &Expr{source: source, chain: chainOf(source)}
}

// Range returns where the expression is written.
func (e *Expr) Range() hcl.Range { return e.source.Range() }

// Syntax returns the expression's tree, which must not be changed.
func (e *Expr) Syntax() hclsyntax.Expression { return e.source }

// child returns a part of e as an expression of its own, in which the variables of the loops around it are free.
func (e *Expr) child(part hclsyntax.Expression) *Expr {
	if e.children == nil {
		e.children = map[hclsyntax.Expression]*Expr{}
	}
	if e.children[part] == nil {
		e.children[part] = NewExpr(part)
	}
	return e.children[part]
}

// unwrap strips what leaves a value as it is: (x) and "${x}".
func unwrap(e hclsyntax.Expression) hclsyntax.Expression {
	switch wrapper := e.(type) {
	case *hclsyntax.ParenthesesExpr:
		return unwrap(wrapper.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return unwrap(wrapper.Wrapped)
	}
	return e
}

// Custom is an expression that the language has no syntax for, such as a nested block.
type Custom struct {
	// LiteralValueExpr gives it a range.
	hclsyntax.LiteralValueExpr
	// Name says what Evaluate does. It goes into digests.
	Name string
	Args []hclsyntax.Expression
	// Iterator, if set, is a variable that Evaluate defines for all arguments but the first.
	Iterator string
	Evaluate func(ctx *hcl.EvalContext, args []hclsyntax.Expression) (cty.Value, hcl.Diagnostics)
}

// Value implements hcl.Expression.
func (c *Custom) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return c.Evaluate(ctx, c.Args)
}

// program is an expression with a hole in place of each part that is bound apart: mostly its references.
type program struct {
	tree  hclsyntax.Expression
	holes []*hole
	// digest covers the tree without its holes, layout or comments.
	digest Digest
	// calls holds the calls that are not in a hole.
	calls []*hclsyntax.FunctionCallExpr
}

// hole stands for a term while HCL evaluates the tree around it.
type hole struct {
	hclsyntax.LiteralValueExpr
	expr  *Expr
	index int
	// splatted names the only attribute that is read of each element, as "id" is in x[*].id.
	splatted string
}

func (e *Expr) compiled() *program {
	if e.program == nil {
		c := compiler{program: &program{}}
		c.tree = c.rewriteWithin(e.source)
		c.digest = sha256.Sum256(c.text)
		e.program = c.program
	}
	return e.program
}

type compiler struct {
	*program
	// bound holds the variables of the loops around the part being rewritten.
	bound []string
	// text spells the tree for its digest.
	text []byte
}

func (c *compiler) write(words ...string) {
	for _, word := range words {
		c.text = packed.AppendText(c.text, word)
	}
}

// rewrite returns a hole for e if it can be bound apart, and otherwise a copy of it with holes.
func (c *compiler) rewrite(e hclsyntax.Expression) hclsyntax.Expression {
	if e == nil {
		c.write("absent")
		return nil
	}
	if !standsApart(e) || c.usesLoopVariable(e) {
		return c.rewriteWithin(e)
	}
	c.write("hole")
	h := &hole{expr: NewExpr(e), index: len(c.holes)}
	h.SrcRange = e.Range()
	c.holes = append(c.holes, h)
	return h
}

// standsApart reports whether binding an expression by itself may narrow what it depends on.
func standsApart(e hclsyntax.Expression) bool {
	switch e := e.(type) {
	case *hclsyntax.FunctionCallExpr:
		return isElementOfSplat(e) || functions.ReadsFiles(e.Name)
	case *hclsyntax.ForExpr:
		return selectsByLoopVariable(e)
	}
	return startsAtName(e)
}

// usesLoopVariable reports whether e needs a variable of a loop around it.
func (c *compiler) usesLoopVariable(e hclsyntax.Expression) bool {
	return len(c.bound) > 0 && mentions(e, c.bound)
}

func mentions(e hclsyntax.Expression, names []string) bool {
	isNamed := func(t hcl.Traversal) bool { return slices.Contains(names, t.RootName()) }
	return slices.ContainsFunc(e.Variables(), isNamed)
}

func (c *compiler) rewriteAll(list []hclsyntax.Expression) []hclsyntax.Expression {
	c.text = binary.AppendUvarint(c.text, uint64(len(list)))
	out := make([]hclsyntax.Expression, len(list))
	for i, e := range list {
		out[i] = c.rewrite(e)
	}
	return out
}

// rewriteWithin copies one node of the tree, and rewrites its children.
func (c *compiler) rewriteWithin(e hclsyntax.Expression) hclsyntax.Expression {
	switch e := unwrap(e).(type) {
	case *hclsyntax.LiteralValueExpr:
		c.write("literal")
		c.text = packed.Append(c.text, e.Val)
		return e
	case *hclsyntax.ScopeTraversalExpr:
		if !slices.Contains(c.bound, e.Traversal.RootName()) {
			return c.rewrite(e)
		}
		c.writeTraversal(e.Traversal)
		return e
	case *hclsyntax.RelativeTraversalExpr:
		out := *e
		c.writeTraversal(e.Traversal)
		out.Source = c.rewrite(e.Source)
		return &out
	case *hclsyntax.IndexExpr:
		out := *e
		c.write("index")
		out.Collection = c.rewrite(e.Collection)
		out.Key = c.rewrite(e.Key)
		return &out
	case *hclsyntax.FunctionCallExpr:
		out := *e
		c.write("call", e.Name, fmt.Sprint(e.ExpandFinal))
		c.calls = append(c.calls, e)
		out.Args = c.rewriteAll(e.Args)
		return &out
	case *hclsyntax.ConditionalExpr:
		out := *e
		c.write("conditional")
		out.Condition = c.rewrite(e.Condition)
		out.TrueResult = c.rewrite(e.TrueResult)
		out.FalseResult = c.rewrite(e.FalseResult)
		return &out
	case *hclsyntax.TupleConsExpr:
		out := *e
		c.write("tuple")
		out.Exprs = c.rewriteAll(e.Exprs)
		return &out
	case *hclsyntax.ObjectConsExpr:
		return c.rewriteObject(e)
	case *hclsyntax.ObjectConsKeyExpr:
		return c.rewriteKey(e)
	case *hclsyntax.ForExpr:
		return c.rewriteFor(e)
	case *hclsyntax.SplatExpr:
		return c.rewriteSplat(e)
	case *hclsyntax.BinaryOpExpr:
		out := *e
		c.writeOperator(e.Op)
		out.LHS = c.rewrite(e.LHS)
		out.RHS = c.rewrite(e.RHS)
		return &out
	case *hclsyntax.UnaryOpExpr:
		out := *e
		c.writeOperator(e.Op)
		out.Val = c.rewrite(e.Val)
		return &out
	case *hclsyntax.TemplateExpr:
		out := *e
		c.write("template")
		out.Parts = c.rewriteAll(e.Parts)
		return &out
	case *hclsyntax.TemplateJoinExpr:
		c.write("join")
		return &hclsyntax.TemplateJoinExpr{Tuple: c.rewrite(e.Tuple)}
	case *Custom:
		return c.rewriteCustom(e)
	default: // The element of a splat, or what stands for a syntax error.
		c.write("leaf")
		return e
	}
}

var operators = []*hclsyntax.Operation{
	hclsyntax.OpLogicalOr, hclsyntax.OpLogicalAnd, hclsyntax.OpLogicalNot, hclsyntax.OpEqual, hclsyntax.OpNotEqual,
	hclsyntax.OpGreaterThan, hclsyntax.OpGreaterThanOrEqual, hclsyntax.OpLessThan, hclsyntax.OpLessThanOrEqual,
	hclsyntax.OpAdd, hclsyntax.OpSubtract, hclsyntax.OpMultiply, hclsyntax.OpDivide, hclsyntax.OpModulo,
	hclsyntax.OpNegate,
}

func (c *compiler) writeOperator(op *hclsyntax.Operation) {
	c.write("operator")
	c.text = append(c.text, byte(slices.Index(operators, op)))
}

func (c *compiler) writeTraversal(traversal hcl.Traversal) {
	c.write("traversal")
	c.text = binary.AppendUvarint(c.text, uint64(len(traversal)))
	for _, step := range traversal {
		c.text = packed.Append(c.text, KeyOf(step))
	}
}

func (c *compiler) rewriteObject(e *hclsyntax.ObjectConsExpr) hclsyntax.Expression {
	out := *e
	out.Items = make([]hclsyntax.ObjectConsItem, len(e.Items))
	c.write("object")
	c.text = binary.AppendUvarint(c.text, uint64(len(e.Items)))
	for i, item := range e.Items {
		out.Items[i].KeyExpr = c.rewrite(item.KeyExpr)
		out.Items[i].ValueExpr = c.rewrite(item.ValueExpr)
	}
	return &out
}

func (c *compiler) rewriteKey(e *hclsyntax.ObjectConsKeyExpr) hclsyntax.Expression {
	// Without parentheses, { a = 1 } has the key "a", and HCL refuses { a.b = 1 }.
	if name, isName := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); isName && !e.ForceNonLiteral {
		c.write("key")
		c.writeTraversal(name.Traversal)
		return e
	}
	if keyword := hcl.ExprAsKeyword(e.Wrapped); keyword != "" && !e.ForceNonLiteral {
		c.write("keyword", keyword)
		return e
	}
	return c.rewrite(e.Wrapped)
}

func (c *compiler) rewriteFor(e *hclsyntax.ForExpr) hclsyntax.Expression {
	out := *e
	c.write("for", e.KeyVar, e.ValVar, fmt.Sprint(e.Group))
	out.CollExpr = c.rewrite(e.CollExpr)
	outer := c.bound
	c.bound = append(slices.Clip(outer), e.KeyVar, e.ValVar)
	out.KeyExpr = c.rewrite(e.KeyExpr)
	out.ValExpr = c.rewrite(e.ValExpr)
	out.CondExpr = c.rewrite(e.CondExpr)
	c.bound = outer
	return &out
}

func (c *compiler) rewriteSplat(e *hclsyntax.SplatExpr) hclsyntax.Expression {
	out := *e
	c.write("splat")
	out.Source = c.rewrite(e.Source)
	out.Each = c.rewrite(e.Each)
	source, isHole := out.Source.(*hole)
	if path := splatPath(e); isHole && len(path) > 0 {
		if attribute, isAttribute := path[0].(hcl.TraverseAttr); isAttribute {
			source.splatted = attribute.Name
		}
	}
	return &out
}

// splatPath returns what a splat selects of each element, if that is a plain path.
func splatPath(e *hclsyntax.SplatExpr) hcl.Traversal {
	if each, isPath := e.Each.(*hclsyntax.RelativeTraversalExpr); isPath && each.Source == e.Item {
		return each.Traversal
	}
	return nil
}

func (c *compiler) rewriteCustom(e *Custom) hclsyntax.Expression {
	out := *e
	c.write("custom", e.Name, e.Iterator)
	if e.Iterator == "" {
		out.Args = c.rewriteAll(e.Args)
		return &out
	}
	first := c.rewrite(e.Args[0])
	outer := c.bound
	c.bound = append(slices.Clip(outer), e.Iterator)
	out.Args = append([]hclsyntax.Expression{first}, c.rewriteAll(e.Args[1:])...)
	c.bound = outer
	return &out
}

// CalleeOf returns the name of the function that a call names, without the prefix of the built-in ones.
func CalleeOf(call *hclsyntax.FunctionCallExpr) string {
	return strings.TrimPrefix(call.Name, "core::")
}
