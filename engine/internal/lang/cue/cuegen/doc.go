// Package cuegen writes CUE from provider schemas: the packages that editors and
// the cue command read, and skeletons to start a declaration from.
package cuegen
