// Package evaluate is the [lang.Evaluator] for OpenTofu's language.
//
// It parses and evaluates nothing itself. That is done by package expand in a worker process, under a deadline
// and a memory limit. This side tells the worker which files changed, answers what it asks of providers,
// and keeps the graph that the worker's deltas add up to.
package evaluate
