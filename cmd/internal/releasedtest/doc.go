// Package releasedtest holds the lists of what was released, and fails a test when a line of one is no longer true.
//
// The lists are in testdata: the exported Go names, the tools with their arguments and results, and the commands
// with their flags. Additions pass. At a release, take them into the lists:
//
//	go test ./cmd/internal/releasedtest ./cmd/internal/cli -run Released -release
package releasedtest
