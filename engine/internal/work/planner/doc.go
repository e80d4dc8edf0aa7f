// Package planner works out what an apply would change, and why.
//
// A plan starts from the nodes that a [Baseline] cannot vouch for, and visits them level by
// level in dependency order. A node whose value changes adds its dependents, so the walk
// stops where values stop changing. The planner changes nothing: it has no way to call
// Apply, and returns the records it read for the engine to write back.
package planner
