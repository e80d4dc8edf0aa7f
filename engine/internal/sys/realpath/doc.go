// Package realpath says where a path really leads, for the checks that keep files inside or outside a directory.
package realpath
