// Package shell spells the commands that a person will paste.
package shell

import (
	"path/filepath"
	"strings"
	"unicode"
)

// Word quotes text, where it must: a.plan stays, and two words becomes 'two words'.
func Word(word string) string {
	special := func(r rune) bool {
		plain := unicode.IsLetter(r) || unicode.IsDigit(r) || r == filepath.Separator
		return !plain && !strings.ContainsRune("_-./:@+,", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
