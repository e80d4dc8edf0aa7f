// Package cue evaluates a specification: CUE in, nodes and their configurations out.
//
// Load sends the files that changed to a worker process. There package slicing cuts the source, package trace
// has CUE evaluate each slice and outlines its nodes, and package session decides what an edit reaches.
// An outline has CUE's values as far as they read no node, and for the rest says what they read.
// This package checks the outlines against the providers' schemas and keeps them in an immutable Graph.
//
// Eval fills the outlines in. Unknown values and marks are decided here and never by CUE: a value
// is unknown if anything it reads is, and carries the marks of all it reads. A node goes back to the worker
// only if one of its gaps has all its inputs. A Graph carries its source, so any evaluator can evaluate it.
//
// docs/evaluation.md follows one example through all of this.
package cue
