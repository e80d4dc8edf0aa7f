package cuefiles

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"
)

// Tags lists the names that a file takes from the command line.
type Tags struct {
	// In @tag(env,short=prod) the key is env and the shorthand prod. In @if(debug) the condition is debug.
	Keys, Shorthands, Conditions []string
}

var (
	word      = regexp.MustCompile(`[\pL_$][\pL\pN_$]*`)
	shorthand = regexp.MustCompile(`,\s*short\s*=([^,]*)`)
)

// ScanTags finds the names in a file's @tag and @if attributes.
func ScanTags(data []byte) (found Tags) {
	for _, attribute := range attributes(data, "tag", "if") {
		found.add(attribute.Text)
	}
	return found
}

// attributes returns those of a file that have one of the names. The file need not parse.
func attributes(data []byte, names ...string) (found []*ast.Attribute) {
	if !slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(data, []byte("@"+name)) }) {
		return nil
	}
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(data)), data, func(token.Pos, string, []any) {}, 0)
	// depths holds, for each open interpolation, how many parentheses are open within it.
	var depths []int
	for {
		pos, tok, text := s.Scan()
		last := len(depths) - 1
		switch {
		case tok == token.EOF:
			return found
		case tok == token.ATTRIBUTE:
			if attribute := (&ast.Attribute{At: pos, Text: text}); slices.Contains(names, attribute.Name()) {
				found = append(found, attribute)
			}
		case tok == token.INTERPOLATION:
			depths = append(depths, 0)
		case tok == token.LPAREN && last >= 0:
			depths[last]++
		case tok == token.RPAREN && last >= 0:
			depths[last]--
			if depths[last] == 0 && !strings.HasSuffix(s.ResumeInterpolation(), "(") {
				depths = depths[:last]
			}
		}
	}
}

func (t *Tags) add(attribute string) {
	if body, ok := strings.CutPrefix(attribute, "@if("); ok {
		t.Conditions = append(t.Conditions, word.FindAllString(body, -1)...)
	}
	if body, ok := strings.CutPrefix(attribute, "@tag("); ok {
		t.Keys = append(t.Keys, word.FindString(body))
		if m := shorthand.FindStringSubmatch(body); m != nil {
			t.Shorthands = append(t.Shorthands, word.FindAllString(m[1], -1)...)
		}
	}
}
