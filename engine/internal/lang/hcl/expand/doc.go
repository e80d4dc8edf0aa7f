// Package expand is the worker's half of the evaluator for OpenTofu's language. A [Session] turns a tree of
// modules into nodes, one for each instance of each block, and evaluates those on the values of others.
//
// Each step is a cell: one local of one module instance, the keys of one for_each, one instance of a resource.
// A cell remembers what it looked at. The next load computes it again only if one of those things has changed,
// and its readers only if its result has. So an edit to one entry of a map binds only that entry's instances.
package expand
