// Package plan holds a plan as the engine keeps it, secrets included, and its stored forms.
// Callers and policies see only the document that is derived from it.
package plan
