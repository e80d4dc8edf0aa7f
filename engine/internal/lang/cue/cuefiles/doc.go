// Package cuefiles says which files make up a CUE specification: the root's package, the module's
// packages that it imports, and the files that they embed. The packages that init generates are not among them.
package cuefiles
