package source

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// File is one file of a specification.
type File struct {
	// Path is relative to the CUE module's directory, with slashes.
	Path string
	// Hash is the SHA-256 of the bytes on disk, in hexadecimal.
	Hash string
	// Data is the content. For a .cue file it is UTF-8 with no byte-order mark and no CRLF.
	Data []byte
}

// Snapshot is a specification's source at one moment. It is immutable.
type Snapshot struct {
	// Dir is the root's place within the module, such as "." or "envs/prod".
	Dir string
	// Files is sorted by Path.
	Files  []File
	Digest string
}

// NewSnapshot returns the snapshot of those files, which may come in any order.
func NewSnapshot(dir string, files []File) *Snapshot {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	listing := fmt.Appendf(nil, "%s\x00", dir)
	for i, file := range files {
		if file.Hash == "" {
			files[i].Hash = hash(file.Data)
		}
		listing = fmt.Appendf(listing, "%s\x00%s\x00", file.Path, files[i].Hash)
	}
	return &Snapshot{Dir: dir, Files: files, Digest: hash(listing)}
}

// File returns the file at a path relative to the module.
func (s *Snapshot) File(path string) (File, bool) {
	i, ok := slices.BinarySearchFunc(s.Files, path, func(file File, path string) int { return strings.Compare(file.Path, path) })
	if !ok {
		return File{}, false
	}
	return s.Files[i], true
}

// Rel respells a path relative to the module as one relative to the root.
func (s *Snapshot) Rel(path string) string { return relative(s.Dir, path) }

func relative(dir, path string) string {
	if dir == "." {
		return path
	}
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(path))
	if err != nil {
		return path
	}
	return filepath.ToSlash(rel)
}

// ModuleDir returns the nearest directory at or above root that holds cue.mod, or else root.
// The result is absolute, with links resolved.
func ModuleDir(root string) string {
	root = realpath.Of(root)
	for dir := root; ; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, "cue.mod")); err == nil && info.IsDir() {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return root
		}
	}
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
