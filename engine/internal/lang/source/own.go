package source

import (
	"os"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/suggest"
)

// OwnFiles returns the root's own source files, with paths relative to the root.
// It leaves out embedded data, and what the root imports from elsewhere in its module.
func OwnFiles(layout Layout, src *snapshot.Snapshot) []snapshot.File {
	var files []snapshot.File
	for _, file := range src.Files {
		file.Path = src.Rel(file.Path)
		if layout.OwnFileProblem(file.Path) == "" {
			files = append(files, file)
		}
	}
	return files
}

// NoSuchFile explains why a path that a caller named is not among the files that it may read.
func NoSuchFile(layout Layout, src *snapshot.Snapshot, path string) error {
	next := "Call source without a path for the list."
	path = strings.TrimPrefix(path, "./")
	if problem := layout.OwnFileProblem(path); problem != "" {
		next += " It has the files of data that the specification uses, but for any that may hold a secret."
		return fault.New(fault.InvalidArgument, next, "path: %q %s", path, problem)
	}
	var paths []string
	for _, file := range OwnFiles(layout, src) {
		paths = append(paths, file.Path)
	}
	if nearest := suggest.Nearest(path, paths); nearest != "" {
		next = "Did you mean " + nearest + "? " + next
	}
	return fault.New(fault.NotFound, next, "the specification has no file %q", path)
}

// IsRoot reports whether a directory holds a source file. One that cannot be read holds none.
func IsRoot(layout Layout, dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return layout.IsSource(entry.Name()) })
}
