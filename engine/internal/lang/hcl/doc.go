// Package hcl is the front end for OpenTofu's language. It joins these parts into a lang.Language:
//
//	hclfiles    which files make up a root
//	config      their declarations
//	evaluate    the graph and its values, in a worker
//	functions   the built-in functions
//	modules     what init downloads
//	audit       what the gate must know of a proposal before it is evaluated, found from an outline
package hcl
