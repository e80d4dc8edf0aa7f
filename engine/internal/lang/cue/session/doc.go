// Package session follows one specification from each version to the next. It runs in the worker process.
//
// It keeps the outcome of every site. After an edit it evaluates the sites whose units changed and those that
// mention them, and stops at a node whose type is unchanged, since its readers see nothing else of it.
package session
