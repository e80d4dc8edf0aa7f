// Package state holds everything that is stored about an estate, written once over package kv:
// records, locks, reservations, the log, plans, the gate's settings and the transcript.
//
// Any number of processes share a state. Work happens in short transactions,
// View and Update, which must not nest and must not wait for a provider or for
// CUE. Records are read from a Snapshot, which a change feed keeps warm.
//
// An apply writes through a Journal: an intent before each provider call, the
// result after it. Whatever ends the apply, an intent with no result becomes a
// record that is marked uncertain.
//
// Package sealed, between this one and the backends, encrypts a state that asks for it.
//
// The layout of the keys, in keys.go, and the encoding of their values make up
// the format. Changing either needs a new formatVersion.
package state
