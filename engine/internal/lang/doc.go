// Package lang is what the engine knows of a specification, whatever its language: a [Graph]
// of plain nodes, and the [Evaluator] that makes it and gives each node's [Config].
//
// A front end implements [Language]. What does not depend on the language is here for it to use:
// a [Checker] conforms values to schemas, [Graph.CheckCycles] finds cycles, and [Invalid] words mistakes.
package lang
