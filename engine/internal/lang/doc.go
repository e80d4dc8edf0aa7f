// Package lang is what the engine knows of a specification, whatever its language: a [Graph]
// of plain nodes, and the [Evaluator] that makes it and gives each node's [Config].
package lang
