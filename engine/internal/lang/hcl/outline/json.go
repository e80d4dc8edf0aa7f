package outline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// labelCounts says how many levels of a JSON object are a block's labels.
var labelCounts = map[string]int{
	"resource": 2, "data": 2, "ephemeral": 2,
	"variable": 1, "output": 1, "module": 1, "provider": 1, "check": 1,
}

// member is a name and its value. A name may be repeated, so an object is no map.
type member struct {
	name  string
	value json.RawMessage
}

// ofJSON finds nothing in a text that is invalid, or is nested deeper than encoding/json reads.
func ofJSON(text []byte) []Item {
	var blocks []Item
	for _, top := range members(text) {
		blocks = append(blocks, jsonBlocks(top.name, nil, top.value)...)
	}
	return blocks
}

// members returns those of an object, or of all the objects in a list.
func members(text []byte) []member {
	var objects []json.RawMessage
	if json.Unmarshal(text, &objects) != nil {
		objects = []json.RawMessage{text}
	}
	var all []member
	for _, object := range objects {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if opening, _ := decoder.Token(); opening != json.Delim('{') {
			continue
		}
		for decoder.More() {
			name, _ := decoder.Token()
			found := member{name: fmt.Sprint(name)}
			if decoder.Decode(&found.value) != nil {
				return all
			}
			all = append(all, found)
		}
	}
	return all
}

func jsonBlocks(kind string, labels []string, text []byte) []Item {
	if len(labels) < labelCounts[kind] {
		var blocks []Item
		for _, labelled := range members(text) {
			longer := append(slices.Clone(labels), labelled.name)
			blocks = append(blocks, jsonBlocks(kind, longer, labelled.value)...)
		}
		return blocks
	}
	block := Item{Name: kind, Labels: labels, Line: 1, tokens: jsonTokens(text)}
	for _, inner := range members(text) {
		value := jsonTokens(inner.value)
		name := hclsyntax.Token{Type: hclsyntax.TokenQuotedLit, Bytes: []byte(inner.name)}
		tokens := append(hclsyntax.Tokens{name}, value...)
		block.Items = append(block.Items, Item{Name: inner.name, Line: 1, tokens: tokens, value: value})
	}
	return []Item{block}
}

// jsonTokens spells a JSON value as HCL's tokens. Each string in it is a template.
func jsonTokens(text []byte) hclsyntax.Tokens {
	var tokens hclsyntax.Tokens
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for {
		next, err := decoder.Token()
		if err != nil {
			return tokens
		}
		if template, ok := next.(string); ok {
			tokens = append(tokens, templateTokens(template)...)
		} else {
			tokens = append(tokens, hclsyntax.Token{Type: hclsyntax.TokenNumberLit, Bytes: fmt.Append(nil, next)})
		}
	}
}

func templateTokens(template string) hclsyntax.Tokens {
	tokens := hclsyntax.Tokens{{Type: hclsyntax.TokenOQuote, Bytes: []byte(`"`)}}
	inner, _ := hclsyntax.LexTemplate([]byte(template), "", hcl.InitialPos)
	for _, token := range inner {
		switch token.Type {
		case hclsyntax.TokenEOF, hclsyntax.TokenComment:
			continue
		case hclsyntax.TokenStringLit:
			token.Type = hclsyntax.TokenQuotedLit
			token.Bytes = bytes.ReplaceAll(token.Bytes, []byte(`\`), []byte(`\\`))
		default:
		}
		tokens = append(tokens, token)
	}
	return append(tokens, hclsyntax.Token{Type: hclsyntax.TokenCQuote, Bytes: []byte(`"`)})
}

// Readable reports whether Of can find all that HCL would find in a file.
func Readable(text []byte) bool {
	return !isJSON(text) || json.Valid(text)
}

// isJSON needs no file name: a file in the native syntax cannot begin with a brace or a bracket.
func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("["))
}
