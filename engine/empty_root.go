package engine

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// checkNotEmpty refuses a root without a .cue file. It is most likely the wrong
// directory, and as a specification it would ask for everything to be destroyed.
func (e *Engine) checkNotEmpty(src *snapshot.Snapshot) error {
	if slices.ContainsFunc(src.Files, func(file snapshot.File) bool {
		return path.Dir(file.Path) == src.Dir && path.Ext(file.Path) == ".cue"
	}) {
		return nil
	}
	dir := filepath.Clean(e.typedRoot)
	if dir == "." {
		dir = e.Root()
	}
	next := "Name the directory that holds the specification, or start one with plangate init --example. If you removed the last file on purpose, use plangate destroy."
	entries, _ := os.ReadDir(e.Root()) // Only the advice depends on it.
	if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".tf" }) {
		next = "It has .tf files, but plangate reads only CUE. " + next
	}
	return fault.New(fault.InvalidSpec, next, "no .cue files in %s; check -C", dir)
}

// checkRootNotEmpty is checkNotEmpty for a call that has not read the root, and may propose its first file.
func (e *Engine) checkRootNotEmpty(inputs Inputs) error {
	snapshot, _, err := e.reader.Propose(inputs.Files)
	if err != nil || inputs.mayBeEmpty {
		return nil //nolint:nilerr // The call reports it when it reads the root.
	}
	return e.checkNotEmpty(snapshot)
}

// blameEmptyRoot explains a missing state by an empty root, where there is one.
func (e *Engine) blameEmptyRoot(err error, inputs Inputs) error {
	if !fault.Is(err, fault.StateMissing) {
		return err
	}
	return cmp.Or(e.checkRootNotEmpty(inputs), err)
}
