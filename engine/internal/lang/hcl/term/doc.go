// Package term finds what an expression reads, and evaluates it once that is known.
//
// An [Expr] is an expression as it is written. Binding it in a [Scope], which is one instance of one block, gives
// a [Term]: the same expression with each reference replaced by the term that it names. A term needs no scope any
// more. It knows which attributes of which nodes it reads, and has a digest of all else that decides its value.
//
// HCL computes every value. This package only narrows what is read. With
//
//	locals { ids = { for k, v in random_pet.all : k => v.id } }
//
// the term of local.ids["a"] reads the id of random_pet.all["a"], and nothing of the other instances.
//
// Nothing here is safe for concurrent use: a worker does one thing at a time.
package term
