// Package builtin is the provider plangate/builtin, which needs no download because plangate's own
// binary serves it: a file inside the root, a random id and a plain value.
package builtin
