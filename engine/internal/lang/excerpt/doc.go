// Package excerpt quotes the source of nodes for a review: the expression of an attribute, the declarations that
// a node draws on, and how those differ from the ones it was last applied with.
//
// It follows names through the sketches that a [lang.Quoter] makes of files, and stops at other nodes. It reads only
// the files of the nodes that it is asked about. No text leaves it before its secret literals are masked.
package excerpt
