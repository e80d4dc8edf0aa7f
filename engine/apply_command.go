package engine

import (
	"path/filepath"
	"strings"
	"unicode"
)

// ApplyCommand writes the shell command that applies a plan file or id under those policy files.
func ApplyCommand(program, source string, policies []string) string {
	words := []string{program, "apply", shellWord(source)}
	for _, policy := range policies {
		words = append(words, "--policy", shellWord(policy))
	}
	return strings.Join(words, " ")
}

// shellWord quotes text, where it must, for a command that a person will paste.
func shellWord(word string) string {
	special := func(r rune) bool {
		plain := unicode.IsLetter(r) || unicode.IsDigit(r) || r == filepath.Separator
		return !plain && !strings.ContainsRune("_-./:@+,", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
