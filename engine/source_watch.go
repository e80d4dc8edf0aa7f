package engine

import (
	"reflect"
	"sync/atomic"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// SourceWatch tells whether what a call is made from has been edited since it began. It is safe for concurrent use.
type SourceWatch struct {
	engine *Engine
	began  sourceVersion
	// evaluated is the call's latest input, which holds the files that its functions have read so far.
	evaluated atomic.Pointer[evaluatedSource]
}

// sourceVersion has an empty member for whatever cannot be read.
type sourceVersion struct {
	files, providers string
	variables        []snapshot.Setting
}

type evaluatedSource struct {
	source *snapshot.Snapshot
	edits  []snapshot.Edit
}

// WatchSource notes how the root is now. Give the watch to one call, as [Caller.Source].
func (e *Engine) WatchSource() *SourceWatch {
	version, _ := e.sourceVersion()
	return &SourceWatch{engine: e, began: version}
}

func (e *Engine) sourceVersion() (version sourceVersion, src *snapshot.Snapshot) {
	src, err := e.root.Read()
	if err == nil {
		version.files = src.Digest
	}
	if catalog, err := e.catalogs.Catalog(); err == nil {
		version.providers = catalog.Digest
	}
	version.variables, _ = e.optionSettings() // The call itself reports a file that cannot be read.
	return version, src
}

// Changed reports whether the source, a variable file, a provider's pin or a file that a function read is different.
func (w *SourceWatch) Changed() bool {
	version, src := w.engine.sourceVersion()
	if !reflect.DeepEqual(version, w.began) {
		return true
	}
	evaluated := w.evaluated.Load()
	if evaluated == nil || src == nil {
		return false
	}
	now, err := w.engine.root.Extend(src, evaluated.edits, evaluated.source.Lookups())
	return err != nil || !reflect.DeepEqual(now.Answers(), evaluated.source.Answers())
}

// note does nothing on a nil watch.
func (w *SourceWatch) note(source *snapshot.Snapshot, edits []snapshot.Edit) {
	if w != nil {
		w.evaluated.Store(&evaluatedSource{source, edits})
	}
}
