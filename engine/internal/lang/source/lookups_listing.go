package source

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A listing runs in the server and not in a worker, so it has bounds of its own.
const (
	maxListingSteps = 500_000
	maxAlternatives = 1000
)

// list returns the regular files beneath a directory that match a pattern, sorted.
func (t *Tree) list(location, pattern string) ([]string, error) {
	if alternatives(pattern) > maxAlternatives {
		return nil, errors.New("the pattern has too many alternatives")
	}
	dir := &listedDir{FS: os.DirFS(location), tree: t, location: location}
	matches, err := doublestar.Glob(dir, pattern)
	if err != nil {
		return nil, err
	}
	if dir.steps > maxListingSteps {
		return nil, errors.New("the pattern visits too many files; begin it with a directory")
	}
	slices.Sort(matches)
	return slices.DeleteFunc(slices.Compact(matches), func(name string) bool {
		info, err := fs.Stat(dir.FS, name)
		return err != nil || !info.Mode().IsRegular()
	}), nil
}

// alternatives returns at least the number of ways to choose within a pattern's braces: 6 for "{a,b}/*.{c,d,e}".
func alternatives(pattern string) int {
	ways := 1
	for group := range strings.SplitSeq(pattern, "{") {
		ways = min(ways*(strings.Count(group, ",")+1), maxAlternatives+1)
	}
	return ways
}

// listedDir is a directory without its hidden files, which turns empty once a listing has taken too many steps.
type listedDir struct {
	fs.FS
	tree     *Tree
	location string
	steps    int
}

func (d *listedDir) shows(name string) bool {
	d.steps++
	return d.steps <= maxListingSteps && !d.tree.hidden(filepath.Join(d.location, filepath.FromSlash(name)))
}

// Stat implements fs.StatFS.
func (d *listedDir) Stat(name string) (fs.FileInfo, error) {
	if !d.shows(name) {
		return nil, fs.ErrNotExist
	}
	return fs.Stat(d.FS, name)
}

// ReadDir implements fs.ReadDirFS.
func (d *listedDir) ReadDir(name string) ([]fs.DirEntry, error) {
	if !d.shows(name) {
		return nil, fs.ErrNotExist
	}
	entries, err := fs.ReadDir(d.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !d.shows(name + "/" + entry.Name()) }), err
}
