package resolver

import (
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"
)

func canonical(lit *ast.BasicLit) string {
	if lit.Kind == token.STRING {
		if text, err := literal.Unquote(lit.Value); err == nil {
			return form(lit).Quote(text)
		}
	}
	return lit.Value
}

func isBytes(lit *ast.BasicLit) bool { return strings.HasPrefix(strings.TrimLeft(lit.Value, "#"), "'") }

func form(lit *ast.BasicLit) literal.Form {
	if isBytes(lit) {
		return literal.Bytes
	}
	return literal.String
}

// fragments returns the text between the expressions of an interpolation.
func fragments(x *ast.Interpolation) ([]string, error) {
	first, last := x.Quotes()
	info, skip, _, err := literal.ParseQuotes(first.Value, last.Value)
	var texts []string
	for i := 0; i < len(x.Elts) && err == nil; i += 2 {
		var text string
		if lit, ok := x.Elts[i].(*ast.BasicLit); ok {
			text, err = info.Unquote(lit.Value[skip:])
		}
		texts, skip = append(texts, text), 1
	}
	return texts, err
}

func (p *printer) interpolation(x *ast.Interpolation) {
	texts, err := fragments(x)
	if err != nil {
		p.t.refer(flawedTerm(x.Pos(), "invalid interpolation: "+err.Error()))
		return
	}
	first, _ := x.Quotes()
	quote := form(first).Quote("")[:1]
	p.t.write(quote)
	for i, text := range texts {
		if i > 0 {
			p.t.write(`\(`)
			p.scalar(x.Elts[2*i-1])
			p.t.write(")")
		}
		escaped := form(first).Quote(text)
		p.t.write(escaped[1 : len(escaped)-1])
	}
	p.t.write(quote)
}
