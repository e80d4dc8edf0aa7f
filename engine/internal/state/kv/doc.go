// Package kv is the ordered key-value store beneath the state.
//
// A backend offers consistent reads and one writer at a time, across
// processes. Writes are collected in a Buffer and handed over whole, so a
// backend needs neither savepoints nor a round trip for each of them.
// Transactions must not nest: the inner one would wait for the outer.
package kv
