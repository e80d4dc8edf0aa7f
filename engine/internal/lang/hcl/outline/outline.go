package outline

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Item is a block or an argument.
type Item struct {
	// Name is an argument's name or a block's type.
	Name   string
	Labels []string
	// Line is 1 throughout a JSON file.
	Line int
	// Items holds the arguments and blocks of a top-level block.
	Items []Item

	tokens hclsyntax.Tokens
	// value is the part of an argument's tokens after the equals sign.
	value hclsyntax.Tokens
}

// Of returns the top-level blocks of a file, in either syntax.
func Of(text []byte) []Item {
	if isJSON(text) {
		return ofJSON(text)
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	blocks := split(tokens)
	for i := range blocks {
		if body := bodyOf(blocks[i].tokens); body != nil {
			blocks[i].Items = split(body)
		}
	}
	return blocks
}

// split cuts a body at the line ends that are inside no brackets.
func split(tokens hclsyntax.Tokens) []Item {
	var items []Item
	var current hclsyntax.Tokens
	depth := 0
	for _, token := range tokens {
		isComment := token.Type == hclsyntax.TokenComment
		if isComment && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			token.Type = hclsyntax.TokenNewline
		} else if isComment {
			continue
		}
		depth = max(0, depth+nesting(token.Type))
		endsLine := token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenEOF
		switch {
		case !endsLine || depth > 0:
			current = append(current, token)
		case len(current) > 0:
			items = append(items, newItem(current))
			current = nil
		}
	}
	if len(current) > 0 {
		items = append(items, newItem(current))
	}
	return items
}

func nesting(token hclsyntax.TokenType) int {
	switch token {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOHeredoc,
		hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return 1
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCHeredoc,
		hclsyntax.TokenTemplateSeqEnd:
		return -1
	default:
		return 0
	}
}

func newItem(tokens hclsyntax.Tokens) Item {
	item := Item{Name: string(tokens[0].Bytes), Line: tokens[0].Range.Start.Line, tokens: tokens}
	if len(tokens) > 1 && tokens[1].Type == hclsyntax.TokenEqual {
		item.value = tokens[2:]
		return item
	}
	for rest := tokens[1:]; len(rest) > 0; {
		label, length := string(rest[0].Bytes), 1
		if rest[0].Type != hclsyntax.TokenIdent {
			label, length = quoted(rest)
		}
		if length == 0 {
			break
		}
		item.Labels = append(item.Labels, label)
		rest = rest[length:]
	}
	return item
}

// quoted returns the plain string that the tokens begin with, and how many of them it takes: none if there is none.
func quoted(tokens hclsyntax.Tokens) (text string, length int) {
	if len(tokens) == 0 || tokens[0].Type != hclsyntax.TokenOQuote {
		return "", 0
	}
	var whole strings.Builder
	for i, token := range tokens[1:] {
		if token.Type == hclsyntax.TokenCQuote {
			return whole.String(), i + 2
		}
		if token.Type != hclsyntax.TokenQuotedLit {
			break
		}
		part, _ := hclsyntax.ParseStringLiteralToken(token)
		whole.WriteString(part)
	}
	return "", 0
}

func bodyOf(block hclsyntax.Tokens) hclsyntax.Tokens {
	for i, token := range block[:len(block)-1] {
		if token.Type == hclsyntax.TokenOBrace {
			return block[i+1 : len(block)-1]
		}
	}
	return nil
}

// Literal returns the value of a block's argument. ok is false unless there is one, and it is a plain string.
func (it Item) Literal(argument string) (text string, ok bool) {
	for _, inner := range it.Items {
		if inner.Name == argument {
			text, length := quoted(inner.value)
			return text, length > 0 && length == len(inner.value)
		}
	}
	return "", false
}

// Text spells the item without its layout and comments. Items that differ in meaning differ in it.
func (it Item) Text() string {
	var text strings.Builder
	lineEnded := false
	for _, token := range it.tokens {
		if token.Type == hclsyntax.TokenNewline {
			lineEnded = true
			continue
		}
		if lineEnded {
			text.WriteByte(1)
			lineEnded = false
		}
		text.Write(token.Bytes)
		text.WriteByte(0)
	}
	return text.String()
}

// Keyword returns an argument's value if that is one word, such as true, and otherwise "".
func (it Item) Keyword() string {
	if len(it.value) != 1 {
		return ""
	}
	return string(it.value[0].Bytes)
}

// Mentions returns the names that the item may refer to, and the functions that it calls. A name has at most its
// first three parts: module.db["a"].host gives {"module", "db"}, and local["x"] gives {"local", "x"}.
func (it Item) Mentions() (names [][]string, functions []string) {
	var tokens hclsyntax.Tokens
	for _, token := range it.tokens {
		if token.Type != hclsyntax.TokenNewline {
			tokens = append(tokens, token)
		}
	}
	for i, token := range tokens {
		if token.Type != hclsyntax.TokenIdent || i+1 == len(tokens) {
			continue
		}
		if tokens[i+1].Type == hclsyntax.TokenOParen {
			functions = append(functions, string(token.Bytes))
		} else if i == 0 || tokens[i-1].Type != hclsyntax.TokenDot {
			if name := nameAt(tokens[i:]); len(name) > 1 {
				names = append(names, name)
			}
		}
	}
	return names, functions
}

func nameAt(tokens hclsyntax.Tokens) []string {
	name := []string{string(tokens[0].Bytes)}
	for rest := tokens[1:]; len(name) < 3 && len(rest) > 1; {
		if rest[0].Type == hclsyntax.TokenDot && rest[1].Type == hclsyntax.TokenIdent {
			name = append(name, string(rest[1].Bytes))
			rest = rest[2:]
			continue
		}
		key, length := quoted(rest[1:])
		if rest[0].Type == hclsyntax.TokenOBrack && length > 0 && len(name) == 1 {
			name = append(name, key)
		}
		break
	}
	return name
}
