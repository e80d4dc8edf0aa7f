// Package judge asks policies about a plan, and decides what their answers mean.
//
// A [Judge] evaluates each policy in a worker process, and so is never called inside a storage
// transaction. [Decide] is a pure function from their answers to a verdict.
package judge
