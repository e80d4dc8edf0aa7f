// Package trace runs CUE on a slice, and finds out what each value reads. It runs in the worker process.
//
// CUE gives every value and every error, but it cannot say what a value reads, and it answers wrongly about
// values that are not known yet: `*p.id | "x"` is "x" while p has no id. So a tracer follows the syntax beside it.
// The tracer computes nothing. It asks CUE for the keys of loops, for labels, indexes and guards, and only to
// leave out what cannot matter. Where it is unsure it assumes a read.
//
// A place (place.go) is a field with the items that may be unified there. Opening it (expand.go) hands items to
// its fields. A reference that enters a node ends in a view of that node (resolve.go). A cell (cell.go) is the set
// of reads behind one question about a place (reads.go).
//
// A Run (run.go) builds a slice and traces it. If the trace shows that CUE needs a value, or that an unknown
// value keeps it from answering about known ones, the run feeds or mutes (feed.go, rewrite.go) and builds again.
// Then walk.go finds the nodes and the mistakes, and outline.go outlines each node.
package trace
