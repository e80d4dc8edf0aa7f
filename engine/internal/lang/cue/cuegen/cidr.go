package cuegen

import _ "embed"

//go:embed cidr.cue
var cidr string

// CIDR returns the package pravo.dev/pravo/cidr.
func CIDR() []byte { return []byte(cidr) }
