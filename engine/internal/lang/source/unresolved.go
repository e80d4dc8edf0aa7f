package source

import (
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// NoteUnresolved says why a package that a file imports is not in the snapshot.
// That is no error yet: the root must be readable before init, and the file may be one that tags leave out.
func (t *Tree) NoteUnresolved(file *Entry, imported Import, why string) {
	t.unresolved = append(t.unresolved, fault.Diagnostic{
		Message: why, File: snapshot.Rel(t.dir, file.Path), Line: imported.Line, Column: imported.Column,
	})
}

// Unresolved lists the imports that a snapshot with those proposed files lacks, each with the reason.
// It lists none if the source cannot be read.
func (r *Reader) Unresolved(drafts []snapshot.Draft) []fault.Diagnostic {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.newTree()
	if _, err := t.propose(drafts); err != nil {
		return nil
	}
	if _, err := t.collect(); err != nil {
		return nil
	}
	return t.unresolved
}
