// Package values holds the marks that travel with cty values, and the paths that store them.
package values
