package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// SourceFile is one source file of the root.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Size int    `json:"size"`
	Text string `json:"-"`
}

// Source lists the root's source files, or only the one at path.
func (e *Engine) Source(ctx context.Context, caller Caller, path string) (files []SourceFile, err error) {
	arguments := struct {
		Path string `json:"path,omitempty"`
	}{path}
	err = e.call(ctx, caller, "source", arguments, func(*state.Call) error {
		files, err = e.sourceFiles(path)
		return err
	})
	return files, err
}

func (e *Engine) sourceFiles(path string) ([]SourceFile, error) {
	src, err := e.root.Read()
	if err != nil {
		return nil, err
	}
	if path != "" {
		file, err := source.OwnFile(e.root.Language, src, path)
		if err != nil {
			return nil, err
		}
		return []SourceFile{describeSource(file)}, nil
	}
	files := []SourceFile{}
	for _, file := range source.OwnFiles(e.root.Language, src) {
		files = append(files, describeSource(file))
	}
	return files, nil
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
