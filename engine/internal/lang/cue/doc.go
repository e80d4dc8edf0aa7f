// Package cue evaluates a specification: CUE in, nodes and their configurations out.
//
// Load sends the files that changed to a worker process, where package resolver outlines each
// node: its values as far as they are constant, and for the rest a reference, a template or a
// closed CUE expression over other nodes. This package checks the outlines against the providers'
// schemas and keeps them in an immutable Graph.
//
// Eval fills the outlines in. Unknown values and marks are decided here and never by CUE: a value
// is unknown if anything it reads is, and carries the marks of all it reads. Only an expression
// whose inputs are all known goes back to the worker, complete in itself, so that any Graph can be
// evaluated at any time, whatever the worker has seen since.
package cue
