// Package activity finds what has happened to an estate that its people want to hear of.
//
// It reads only the state, so it learns of what any process does, and every process learns the same.
// A [Deliverer] sees to it that only one of them passes it on.
package activity
