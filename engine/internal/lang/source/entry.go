package source

import (
	"io/fs"
	"time"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/ctime"
)

// Entry is a file with what was learnt from reading it.
type Entry struct {
	snapshot.File
	Head
	// Err says why a source file is not text.
	Err error

	style style
	// info and readAt tell whether the file on disk is still this one. A proposed file has neither.
	info   fs.FileInfo
	readAt time.Time
}

// NewEntry examines the content of the file at a module-relative path.
func (t *Tree) NewEntry(path string, data []byte) *Entry {
	e := &Entry{File: snapshot.File{Path: path, Hash: snapshot.Hash(data), Data: data}, style: styleOf(data)}
	if !t.layout.IsSource(path) {
		return e
	}
	if !t.open {
		e.Data, e.Err = cleanText(snapshot.Rel(t.dir, path), data)
	}
	e.Head = t.layout.Scan(e.Data)
	return e
}

// At returns the same file under another path, for a snapshot that keeps it elsewhere than the disk does.
func (e *Entry) At(path string) *Entry {
	moved := *e
	moved.Path = path
	return &moved
}

// current reports whether a file with that status must still hold what was read.
// Size and modification time can be put back after an edit; the change time cannot.
func (e *Entry) current(info fs.FileInfo) bool {
	_, known := ctime.Of(info)
	return known && ctime.Same(e.info, info) && ctime.Settled(info, e.readAt)
}
