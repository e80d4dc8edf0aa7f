// Package tofutest generates OpenTofu roots from a seed, and edits to them. They use only the test provider.
//
// A root is a list of declarations, each of which refers only to earlier ones, and a module of the same making.
// Some edits make it invalid, as a user's would: an index that is out of range, a count that is not known.
package tofutest
