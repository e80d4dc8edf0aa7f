// Package resolver turns CUE source into outlines of nodes. It runs in the worker process.
//
// CUE cannot be asked what a value reads, and it gives wrong answers about values that are not
// known yet: a default takes their place. So the resolver follows the structure of the source
// itself. A vertex is a field with the conjuncts that are unified there; it is expanded only when
// something looks inside it, with loops unrolled and references followed. A reference that enters
// a node stops there and becomes an input.
//
// Any vertex can be printed as a term: a CUE expression in which each free reference is replaced
// by the term of its target. A term is the exact slice of the source that determines a value. Its
// inputs are what the value reads, its hash is the value's fingerprint, and CUE evaluates it
// without the rest of the estate. Where the resolver cannot be sure of a structure (a disjunction,
// a builtin, a loop over an input) it does not descend, and leaves the selection to CUE.
// Only literals and the plainest operations on them are computed here.
//
// The walk (walk.go) outlines each node that it meets. What no node's attribute covers is checked by
// CUE (checks.go); a constraint that must wait for an input becomes an assertion node (deferred.go).
//
// A Session keeps the parsed files and an index of which file declares and mentions which path.
// After an edit it resolves the changed declarations and those that mention them, and stops at a
// node whose type is unchanged, since its readers see nothing else of it.
package resolver
