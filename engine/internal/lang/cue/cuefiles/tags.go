package cuefiles

import (
	"bytes"
	"regexp"
	"strings"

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
	if !bytes.Contains(data, []byte("@tag(")) && !bytes.Contains(data, []byte("@if(")) {
		return found
	}
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(data)), data, func(token.Pos, string, []any) {}, 0)
	// depths holds, for each open interpolation, how many parentheses are open within it.
	var depths []int
	for {
		_, tok, text := s.Scan()
		last := len(depths) - 1
		switch {
		case tok == token.EOF:
			return found
		case tok == token.ATTRIBUTE:
			found.add(text)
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
