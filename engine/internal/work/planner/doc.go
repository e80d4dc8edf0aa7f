// Package planner works out what an apply would change, and why.
//
// A plan starts from the nodes that a [Baseline] cannot vouch for, and visits them level by
// level in dependency order. A node whose value changes adds its dependents, so the walk
// stops where values stop changing. The planner changes nothing: its providers have no
// Apply, and it returns the records it read for its caller to write back.
package planner
