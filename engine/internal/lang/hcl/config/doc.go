// Package config reads the files of an OpenTofu module into its declarations. It evaluates nothing
// but what must be written as a constant, and refuses by name what plangate does not run.
//
// [ParseFile] reads one file, and [Assemble] joins those of one directory, override files included.
// A declaration keeps its identity for as long as its text and place stay the same, so that
// comparing pointers tells what an edit has touched.
package config
