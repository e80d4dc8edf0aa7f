// Package source reads a root's specification into immutable snapshots, and
// turns proposed files into edits that can be shown, checked and written.
//
// A snapshot is all that an evaluation can see. A language's [Layout] picks its files.
// Whatever that picks, a snapshot never holds the state or anything outside the module.
// Only an [OpenLayout], whose language has no such directory, reaches further.
package source
