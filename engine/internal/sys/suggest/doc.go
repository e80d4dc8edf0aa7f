// Package suggest finds the name that a misspelt one was meant to be.
package suggest
