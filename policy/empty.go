package policy

import (
	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"
)

// IsEmpty reports whether a policy's text holds nothing but comments and a package clause.
// Such a policy is valid, and is satisfied by every plan. IsEmpty evaluates nothing.
func IsEmpty(text []byte) bool {
	text, err := cleanText(text)
	if err != nil {
		return false
	}
	var tokens scanner.Scanner
	tokens.Init(token.NewFile("", -1, len(text)), text, nil, 0)
	next := func() (token.Token, string) {
		for {
			if _, kind, spelling := tokens.Scan(); kind != token.COMMA {
				return kind, spelling
			}
		}
	}
	kind, spelling := next()
	if kind == token.IDENT && spelling == "package" {
		next() // The package's name.
		kind, _ = next()
	}
	return kind == token.EOF
}
