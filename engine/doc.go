// Package engine offers plangate's use cases: plan, why, drift, reserve, approve and apply,
// and the operator's acts around them.
//
// Every door calls the same methods, so every door meets the same gate. Results and errors
// are already free of secrets, and every error is an [*Error]. An [Engine] is safe for
// concurrent use, and any number of them, in any number of processes, may share a state.
//
// The engine evaluates CUE and serves its built-in provider in child processes that run
// the program's own executable. A program that embeds it calls [RunChildProcess] first in main.
package engine
