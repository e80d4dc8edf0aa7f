// Package snapshot holds a specification's source files as plain data, whatever their language.
package snapshot
