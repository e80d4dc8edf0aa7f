package tools

import _ "embed" // for the guide

//go:embed guide.md
var guide string

// Guide returns the short guide to the specification language, as Markdown.
func Guide() string { return guide }
