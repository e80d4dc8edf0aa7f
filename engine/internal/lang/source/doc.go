// Package source reads a root's specification into immutable snapshots, and
// turns proposed files into edits that can be shown, checked and written.
//
// A snapshot is all that an evaluation can see. It holds the root's package, the
// module's packages that it imports and the files that they embed. It never holds
// the state, the packages that init generates, or anything outside the module.
package source
