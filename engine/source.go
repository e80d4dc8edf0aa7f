package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// SourceFile is one source file of the root, or a file of data that it embeds or reads.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Size int    `json:"size"`
	Text string `json:"-"`
}

// Source lists the root's source files, and the files of data that a proposal may edit, or only the one at path.
// That one becomes the base of the next whole text that the caller's connection proposes for it.
func (e *Engine) Source(ctx context.Context, caller Caller, path string) (files []SourceFile, err error) {
	ctx = caller.evaluating(ctx, Inputs{})
	err = e.call(ctx, caller, "source", SourceQuery{Path: path}, func(c *state.Call) error {
		files, err = e.sourceFiles(ctx, c.Store, path)
		return err
	})
	if err == nil && path != "" {
		e.versions.noteRead(caller, files[0])
	}
	e.versions.keep(files)
	return files, err
}

func (e *Engine) sourceFiles(ctx context.Context, store *state.Store, path string) ([]SourceFile, error) {
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	var data []snapshot.File
	if !e.root.IsSource(path) {
		if data, err = e.dataFiles(ctx, store); err != nil {
			return nil, err
		}
	}
	files := []SourceFile{}
	for _, file := range append(source.OwnFiles(e.root.Language, src), data...) {
		if path == "" || file.Path == plainPath(path) {
			files = append(files, describeSource(file))
		}
	}
	if path != "" && len(files) == 0 {
		return nil, source.NoSuchFile(e.root.Language, src, path)
	}
	return files, nil
}

// dataFiles returns none for a root that cannot be read.
func (e *Engine) dataFiles(ctx context.Context, store *state.Store) ([]snapshot.File, error) {
	input, err := e.rootInput()
	if err != nil {
		return nil, nil //nolint:nilerr // A proposal may be what mends it, and says so if it does not.
	}
	return e.gate.DataFiles(ctx, store, input)
}

func describeSource(file snapshot.File) SourceFile {
	return SourceFile{Path: file.Path, Hash: file.Hash, Size: len(file.Data), Text: string(file.Data)}
}

// Format rewrites the root's source files in the standard layout, and returns the paths of those that changed.
// With check it only returns them. If one does not parse, it writes none. Only a direct caller may use it.
func (e *Engine) Format(_ context.Context, caller Caller, check bool) ([]string, error) {
	if err := caller.atGate().RequireOperator("fmt"); err != nil {
		return nil, err
	}
	return e.root.Format(e.root.Language, check)
}
