package tools

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// leading returns the longest prefix of text whose JSON fits in room. It ends at a line's end if it can.
func leading(text string, room int) string {
	room -= len(`""`)
	for end, r := range text {
		room -= escapedLen(r)
		if room < 0 {
			if line := strings.LastIndexByte(text[:end], '\n') + 1; line > end/2 {
				end = line
			}
			return text[:end]
		}
	}
	return text
}

// escapedLen returns the most bytes that a character takes in a JSON string.
func escapedLen(r rune) int {
	switch {
	case r == '"' || r == '\\' || r == '\n' || r == '\t':
		return len(`\n`)
	case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError:
		return len(`\u0000`)
	default:
		return utf8.RuneLen(r)
	}
}

// boundary returns the greatest length up to most at which text can be split between characters.
func boundary(text string, most int) int {
	if most >= len(text) {
		return len(text)
	}
	for end := most; end > 0 && end > most-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return end
		}
	}
	return max(most, 0)
}

// clip shortens text to about most bytes, and marks the cut.
func clip(text string, most int) string {
	end := boundary(text, most)
	if end == len(text) {
		return text
	}
	return fmt.Sprintf("%s… [%d more bytes]", text[:end], len(text)-end)
}
