// Package web downloads from registries, and from wherever they point: with retries, bounds and a registry's token.
package web
