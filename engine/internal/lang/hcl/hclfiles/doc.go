// Package hclfiles says which files make up an OpenTofu root, and finds them again in its snapshot.
//
// The snapshot's paths start at the root, and those of a module above it with "../". Its bytes are those on disk.
// It holds the source files of every module that is called, the variable files that are read unasked, and the list
// of installed modules. A file that a function reads is added only when an evaluation asks for it: see [View].
package hclfiles
