package cuegen

import (
	_ "embed"
	"strings"

	"golang.org/x/mod/semver"
)

//go:embed cidr.cue
var cidr string

// CIDR returns the package pravo.dev/pravo/cidr, for a module of that language version. "" is the newest.
func CIDR(language string) []byte {
	if language != "" && semver.Compare(language, "v0.14.0") < 0 {
		// There is no error builtin yet. A conflict with null fails too, and quotes the message.
		return []byte(strings.ReplaceAll(cidr, "{error(", "{null & ("))
	}
	return []byte(cidr)
}
