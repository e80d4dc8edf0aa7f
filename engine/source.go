package engine

import (
	"context"

	"github.com/plangate/plangate/engine/internal/lang/source"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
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
	err = e.call(ctx, caller, "source", arguments, func(*call) error {
		files, err = e.sourceFiles(path)
		return err
	})
	return files, err
}

func (e *Engine) sourceFiles(path string) ([]SourceFile, error) {
	src, err := e.reader.Read()
	if err != nil {
		return nil, err
	}
	if path != "" {
		file, err := source.OwnFile(e.language, src, path)
		if err != nil {
			return nil, err
		}
		return []SourceFile{describeSource(file)}, nil
	}
	files := []SourceFile{}
	for _, file := range source.OwnFiles(e.language, src) {
		files = append(files, describeSource(file))
	}
	return files, nil
}

func describeSource(file snapshot.File) SourceFile {
	return SourceFile{Path: file.Path, Hash: file.Hash, Size: len(file.Data), Text: string(file.Data)}
}
