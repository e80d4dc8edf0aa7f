package policy

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"

	"github.com/plangate/plangate/policy/internal/reads"
)

// The top-level fields in which a policy gives its answers.
const (
	requireApprovalField = "require_approval"
	autoApproveField     = "auto_approve"
	minApprovalsField    = "min_approvals"
	permitField          = "permit"
)

var answerFields = []string{requireApprovalField, autoApproveField, minApprovalsField, permitField}

// Policy is a checked policy. It is immutable, and safe for concurrent use.
type Policy struct {
	name     string
	text     []byte
	permit   Permit
	surveyed *reads.Surveyed
}

// Parse checks a policy for all that is wrong whatever the plan. The name appears in messages.
// Its error is an *InvalidError.
func Parse(name string, text []byte) (*Policy, error) {
	text, err := cleanText(text)
	if err != nil {
		return nil, invalid(name, Finding{Message: err.Error(), Line: 1, Column: 1})
	}
	p := &Policy{name: name, text: text}
	file, err := p.syntax()
	if err != nil {
		return nil, err
	}
	if problems := forbiddenSyntax(file); len(problems) > 0 {
		return nil, invalid(name, problems...)
	}
	if err := p.compile(file); err != nil {
		return nil, err
	}
	p.surveyed = reads.Survey(file, documentShape, answerFields)
	if len(p.surveyed.Mistakes) > 0 {
		return nil, invalid(name, mistakeFindings(p.surveyed.Mistakes)...)
	}
	p.permit, err = p.readPermit(file)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Digest identifies a policy's text, as "sha256:" and hexadecimal digits.
// A byte-order mark and the kind of line ending make no difference to it.
func Digest(text []byte) string {
	if clean, err := cleanText(text); err == nil {
		text = clean
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// syntax parses the text anew, since evaluation changes a syntax tree.
func (p *Policy) syntax() (*ast.File, error) {
	file, err := parser.ParseFile(p.name, p.text)
	if err != nil {
		return nil, invalid(p.name, p.findings(err)...)
	}
	return file, nil
}

// compile finds unresolved names and imports. Inside a struct that is never evaluated nothing else can fail.
func (p *Policy) compile(original *ast.File) error {
	file, err := p.syntax()
	if err != nil {
		return err
	}
	head := len(original.Preamble())
	unused := &ast.Comprehension{
		Clauses: []ast.Clause{&ast.IfClause{Condition: ast.NewBool(false)}},
		Value:   &ast.StructLit{Elts: file.Decls[head:]},
	}
	file.Decls = append(file.Decls[:head:head], unused)
	ast.Walk(unused, func(node ast.Node) bool {
		if ident, ok := node.(*ast.Ident); ok && ident.Scope == ast.Node(file) {
			ident.Scope = unused.Value
		}
		return true
	}, nil)
	if err := cuecontext.New().BuildFile(file).Validate(cue.Final()); err != nil {
		return invalid(p.name, p.findings(err)...)
	}
	return nil
}

// forbiddenSyntax finds what could read more than the document, or mean something that reads cannot follow.
func forbiddenSyntax(file *ast.File) []Finding {
	var found []Finding
	ast.Walk(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			path := strings.Trim(node.Path.Value, `"`)
			if first, _, _ := strings.Cut(path, "/"); first == "tool" || strings.Contains(first, ".") {
				message := "a policy may import only CUE's standard library, without tool/...; it imports "
				found = append(found, findingAt(node.Pos(), message+node.Path.Value))
			}
		case *ast.Attribute:
			if key, _ := node.Split(); key == "extern" || key == "embed" || key == "experiment" || key == "tag" {
				found = append(found, findingAt(node.Pos(), "a policy may not use @"+key))
			}
		case *ast.Ident:
			if strings.HasPrefix(node.Name, "__") {
				found = append(found, findingAt(node.Pos(), "a policy may not use the reserved name "+node.Name))
			}
		}
		return true
	}, nil)
	return found
}
