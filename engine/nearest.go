package engine

import "github.com/plangate/plangate/engine/internal/suggest"

// Nearest returns the candidate that a misspelt name was meant to be, or "" if none is a likely slip.
func Nearest(name string, candidates []string) string { return suggest.Nearest(name, candidates) }
