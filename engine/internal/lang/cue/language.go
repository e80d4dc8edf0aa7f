package cue

import "strings"

// Language is the front end for CUE.
type Language struct{}

// IsSource reports whether path names a .cue file.
func (Language) IsSource(path string) bool { return strings.HasSuffix(path, ".cue") }
