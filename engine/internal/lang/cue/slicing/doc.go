// Package slicing loads a specification with CUE's loader, and cuts it into slices that CUE can evaluate apart.
//
// A unit is a declaration that is reached through plain structs alone. The index knows which paths each unit
// writes and which it mentions. A site is a path that cannot be divided further: in
//
//	all: {port: #Port, conf: #File & {content: port.id}}
//
// all is a plain struct, and all.port and all.conf are sites. The slice of a site is its units and, transitively,
// those of what they mention, as the user wrote them and in the user's order.
//
// It runs in the worker process, one call at a time: a slice is made by hiding parts of the parsed files for a while.
package slicing
