// Package trace runs CUE on a slice, and finds out what each value reads. It runs in the worker process.
//
// CUE gives every value and every error, but it cannot say what a value reads, and it answers wrongly about
// values that are not known yet: `*p.id | "x"` is "x" while p has no id. So a tracer follows the syntax beside it.
// The tracer computes nothing. It asks CUE for the keys of loops, for labels, indexes and guards, and only to
// leave out what cannot matter. Where it is unsure it assumes a read.
//
// # Places and items
//
// Take this, where p is a node:
//
//	#T: {n: int, if n > 1 {size: n}}
//	w:  #T & {n: p.result}
//
// A place (place.go) is a field, with the items (item.go) that may be unified there. w has one, its expression.
// Opening w (expand.go) takes that apart: the reference #T is resolved (resolve.go), and its items are copied in.
// What cannot be taken apart is an atom; here those are the two structs. They hand items on to the fields:
//
//	w.n     int, and p.result
//	w.size  n, under the guard n > 1
//
// As in CUE, n now means w.n. A reference that enters a node does not copy its source. It ends in a view
// (views.go), which stands for the recorded value: the atoms of w.n are int and a link to the view p.result.
//
// # Cells
//
// A cell (cell.go) is the answer to one question about a place (reads.go): a set of facts, mostly reads of views.
// What does w.size wholly read? What its guard and its atoms do, which is what w.n does, which is p.result.
// A guard counts even when CUE finds it false, unless it reads nothing (guards.go).
//
// # Runs
//
// A Run (run.go) builds a slice and traces it. If the trace shows that CUE needs a value, or that an unknown
// value keeps it from answering about known ones, the run builds again with a small change (rewrite.go).
// Then walk.go finds the nodes and the mistakes, and outline.go outlines each node.
package trace
