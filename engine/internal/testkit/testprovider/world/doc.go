// Package world is the directory in which the test provider keeps its objects and its ledger,
// and through which a test makes it fail or wait.
package world
