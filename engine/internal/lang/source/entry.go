package source

import (
	"io/fs"
	"strings"
	"time"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/ctime"
)

// ModuleFile is the file that names a CUE module.
const ModuleFile = "cue.mod/module.cue"

// entry is a file with what was learnt from reading it.
type entry struct {
	snapshot.File
	head
	embeddings []embedding
	modulePath string
	// err says why a .cue file is not text.
	err error

	// info and readAt tell whether the file on disk is still this one. A proposed file has neither.
	info   fs.FileInfo
	readAt time.Time
}

// newEntry examines the content of the file at a module-relative path, for the root at dir.
func newEntry(dir, path string, data []byte) *entry {
	e := &entry{File: snapshot.File{Path: path, Hash: snapshot.Hash(data), Data: data}}
	if !strings.HasSuffix(path, ".cue") {
		return e
	}
	e.Data, e.err = cleanText(snapshot.Rel(dir, path), data)
	if path == ModuleFile {
		e.modulePath = ModulePath(e.Data)
		return e
	}
	e.head, e.embeddings = scanHead(e.Data), scanEmbeddings(e.Data)
	return e
}

// current reports whether a file with that status must still hold what was read.
// Size and modification time can be put back after an edit; the change time cannot.
func (e *entry) current(info fs.FileInfo) bool {
	_, known := ctime.Of(info)
	return known && ctime.Same(e.info, info) && ctime.Settled(info, e.readAt)
}
