// Package web serves the review pages: the plans that wait, each plan, drift and the log.
//
// The pages are rendered here, from templates that escape every text. One small script asks the browser for
// passkeys, and keeps a page current. Whether a ruling counts is not decided here, but by the engine's gate.
package web
