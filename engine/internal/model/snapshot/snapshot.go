package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// File is one file of a specification.
type File struct {
	// Path is relative to the module's directory, with slashes.
	Path string
	// Hash is the SHA-256 of the bytes on disk, in hexadecimal.
	Hash string
	// Data is the content. For a source file it is UTF-8 with no byte-order mark and no CRLF.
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

// Edit is a proposed change to one file.
type Edit struct {
	// Path is relative to the root.
	Path string `json:"path"`
	// BaseHash is the Hash of the file that the edit replaces, or "" for a new file.
	BaseHash string `json:"base_hash"`
	// BaseText is the content of that file. It is nil for a new one, and in a plan of the first release.
	BaseText *string `json:"base_text,omitempty"`
	// Text is the new content, or nil to remove the file.
	Text *string `json:"text"`
	Diff string  `json:"diff"`
}

// New returns the snapshot of those files, which may come in any order.
func New(dir string, files []File) *Snapshot {
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	listing := fmt.Appendf(nil, "%s\x00", dir)
	for i, file := range files {
		if file.Hash == "" {
			files[i].Hash = Hash(file.Data)
		}
		listing = fmt.Appendf(listing, "%s\x00%s\x00", file.Path, files[i].Hash)
	}
	return &Snapshot{Dir: dir, Files: files, Digest: Hash(listing)}
}

// File returns the file at a path relative to the module.
func (s *Snapshot) File(path string) (File, bool) {
	i, ok := slices.BinarySearchFunc(s.Files, path, func(file File, path string) int {
		return strings.Compare(file.Path, path)
	})
	if !ok {
		return File{}, false
	}
	return s.Files[i], true
}

// Since returns the files that are new or changed since an earlier snapshot, and the paths of those that are gone.
func (s *Snapshot) Since(earlier *Snapshot) (changed []File, removed []string) {
	old := earlier.Files
	for _, f := range s.Files {
		for ; len(old) > 0 && old[0].Path < f.Path; old = old[1:] {
			removed = append(removed, old[0].Path)
		}
		known := len(old) > 0 && old[0].Path == f.Path
		if !known || old[0].Hash != f.Hash {
			changed = append(changed, f)
		}
		if known {
			old = old[1:]
		}
	}
	for _, f := range old {
		removed = append(removed, f.Path)
	}
	return changed, removed
}

// Rel respells a path relative to the module as one relative to the root.
func (s *Snapshot) Rel(path string) string { return Rel(s.Dir, path) }

// Rel respells a path relative to the module as one relative to the root at dir:
// for the root "envs/prod", "lib/a.cue" is "../../lib/a.cue".
func Rel(dir, path string) string {
	if dir == "." {
		return path
	}
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(path))
	if err != nil {
		return path
	}
	return filepath.ToSlash(rel)
}

// Hash returns what File.Hash is for those bytes on disk.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
