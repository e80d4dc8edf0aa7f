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
	for _, attribute := range Attributes(data, "tag", "if") {
		name, body := attribute.Split()
		if name == "if" {
			found.Conditions = append(found.Conditions, word.FindAllString(body, -1)...)
			continue
		}
		found.Keys = append(found.Keys, word.FindString(body))
		if m := shorthand.FindStringSubmatch(body); m != nil {
			found.Shorthands = append(found.Shorthands, word.FindAllString(m[1], -1)...)
		}
	}
	return found
}

// Attributes returns those of a file that have one of the names. The file need not parse.
func Attributes(data []byte, names ...string) (found []*ast.Attribute) {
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
