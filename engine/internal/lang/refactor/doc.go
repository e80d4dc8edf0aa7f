// Package refactor gives meaning to the moved and removed blocks of a graph: whether they are valid,
// and where they take each record. It knows only addresses.
package refactor
