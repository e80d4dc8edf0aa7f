package hcl

import (
	"regexp"
	"slices"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

// body describes the arguments and nested blocks of a resource or provider.
func (d *describer) body(body *config.Body, block *schema.Block) object {
	written := body.Written(block)
	described := object{}
	for name, expression := range written.Arguments {
		described[name] = d.expression(expression, holdsSecret(block.Attributes[name]))
	}
	for _, inner := range written.Blocks {
		content := d.body(inner.Body, inner.Nested.Block)
		if attribute := block.Attributes[inner.Type]; attribute != nil && holdsSecret(attribute) {
			content = object{} // Blocks that stand for a sensitive attribute do not know of that.
		}
		switch inner.Nested.Nesting {
		case schema.Single, schema.Group:
			described[inner.Type] = content
		case schema.Map:
			labelled, ok := described[inner.Type].(object)
			if !ok {
				labelled = object{}
			}
			labelled[inner.Label] = content
			described[inner.Type] = labelled
		default:
			earlier, _ := described[inner.Type].([]object)
			described[inner.Type] = append(earlier, content)
		}
	}
	return described
}

func holdsSecret(attribute *schema.Attribute) bool {
	if attribute.Sensitive || attribute.WriteOnly || attribute.Nested == nil {
		return attribute.Sensitive || attribute.WriteOnly
	}
	sensitive, writeOnly := attribute.Nested.Block.Secrets()
	return sensitive || writeOnly
}

// expression gives the value of a constant, and otherwise what the expression refers to.
func (d *describer) expression(e hclsyntax.Expression, secret bool) object {
	var references []string
	for _, traversal := range e.Variables() {
		references = append(references, referencesOf(traversal)...)
	}
	if len(references) > 0 {
		return object{"references": references}
	}
	value, problems := e.Value(nil)
	if problems.HasErrors() || !value.IsWhollyKnown() {
		return object{} // It calls a function.
	}
	return object{"constant_value": d.show(secretIf(secret, value))}
}

// referencesOf lists a reference and each shorter form of it, down to what is declared:
// aws_vpc.a[0].id, aws_vpc.a[0], aws_vpc.a.
func referencesOf(traversal hcllib.Traversal) []string {
	shortest := 2
	switch traversal.RootName() {
	case "data", "ephemeral":
		shortest = 3
	case "self":
		shortest = 1
	case "module":
		// An output of module.m["a"] is listed with that instance, and without module.m.
		if len(traversal) > 3 && isIndex(traversal[2]) {
			shortest = 3
		}
	}
	var forms []string
	var spelt addr.Addr
	for i, step := range traversal {
		key := term.KeyOf(step)
		switch {
		case !isIndex(step):
			spelt = spelt.Name(key.AsString())
		case key.Type() == cty.String && !key.IsNull():
			spelt = spelt.Key(key.AsString())
		case key.Type() == cty.Number && !key.IsNull():
			spelt += addr.Addr("[" + key.AsBigFloat().Text('f', -1) + "]")
		}
		if i+1 >= shortest {
			forms = append(forms, string(spelt))
		}
	}
	slices.Reverse(forms)
	return forms
}

func isIndex(step hcllib.Traverser) bool {
	_, inBrackets := step.(hcllib.TraverseIndex)
	return inBrackets
}

func dependsOn(expressions []*term.Expr) (names []string) {
	for _, e := range expressions {
		for _, traversal := range e.Syntax().Variables() {
			if forms := referencesOf(traversal); len(forms) > 0 {
				names = append(names, forms[0])
			}
		}
	}
	return names
}

var credentials = regexp.MustCompile(`(://)[^/@]*@|([?&](?:sshkey|[^=&]*(?:token|secret|signature)[^=&]*)=)[^&]*`)

// withoutCredentials drops the user, the password and the keys from a module's address.
func withoutCredentials(source string) string { return credentials.ReplaceAllString(source, "$1$2") }
