package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
)

// SourceFile is one .cue file of the root.
type SourceFile struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Size int    `json:"size"`
	Text string `json:"-"`
}

// Source lists the root's .cue files, or only the one at path.
func (e *Engine) Source(ctx context.Context, caller Caller, path string) (files []SourceFile, err error) {
	arguments := struct {
		Path string `json:"path,omitempty"`
	}{path}
	err = e.call(ctx, caller, "source", arguments, func(*call) error {
		snapshot, err := e.reader.Read()
		if err != nil {
			return err
		}
		files = []SourceFile{}
		for _, file := range snapshot.Files {
			if rel := snapshot.Rel(file.Path); isRootFile(rel) {
				files = append(files, SourceFile{Path: rel, Hash: file.Hash, Size: len(file.Data), Text: string(file.Data)})
			}
		}
		if path != "" {
			files, err = pickFile(files, strings.TrimPrefix(path, "./"))
		}
		return err
	})
	return files, err
}

func isRootFile(rel string) bool {
	parts := strings.Split(rel, "/")
	return strings.HasSuffix(rel, ".cue") && parts[0] != "" && !slices.Contains(parts, "..") && parts[0] != "cue.mod"
}

func pickFile(files []SourceFile, path string) ([]SourceFile, error) {
	next := "Call source without a path for the list."
	if !isRootFile(path) {
		return nil, fault.New(fault.InvalidArgument, next, "path: %q is not a .cue file inside the root and outside cue.mod", path)
	}
	var paths []string
	for _, file := range files {
		if file.Path == path {
			return []SourceFile{file}, nil
		}
		paths = append(paths, file.Path)
	}
	if nearest := suggest.Nearest(path, paths); nearest != "" {
		next = "Did you mean " + nearest + "? " + next
	}
	return nil, fault.New(fault.NotFound, next, "the specification has no file %q", path)
}
