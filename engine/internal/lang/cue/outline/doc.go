// Package outline holds the plain data that passes between the evaluator and its worker:
// nodes whose values are known but for what they read from other nodes.
package outline
