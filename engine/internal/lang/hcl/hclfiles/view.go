package hclfiles

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// errNotFetched ends an expression whose result will be dropped.
var errNotFetched = errors.New("the snapshot does not hold the file yet")

// View is the disk as an evaluation sees it: through one snapshot. It is safe for concurrent use.
//
// It notes each question that the snapshot does not answer. An evaluation that leaves any in Wanted has no result,
// even if it seemed to succeed, as try(file("a"), "") does. It is run again on a snapshot that has the answers.
type View struct {
	src      *snapshot.Snapshot
	manifest Manifest
	answers  map[snapshot.Lookup]snapshot.Answer

	mu     sync.Mutex
	wanted map[snapshot.Lookup]bool // guarded by mu
}

// NewView returns the view of a snapshot.
func NewView(src *snapshot.Snapshot) *View {
	manifest, _ := src.File(ManifestPath)
	v := &View{
		src:      src,
		manifest: ParseManifest(manifest.Data),
		answers:  map[snapshot.Lookup]snapshot.Answer{},
		wanted:   map[snapshot.Lookup]bool{},
	}
	for _, answer := range src.Answers() {
		v.answers[answer.Lookup] = answer
	}
	return v
}

// Digest changes whenever an answer about a file would.
func (v *View) Digest() string {
	answers, _ := v.src.File(snapshot.AnswersPath)
	return answers.Hash
}

// Wanted returns the questions that found no answer since it was last called.
func (v *View) Wanted() []snapshot.Lookup {
	v.mu.Lock()
	defer v.mu.Unlock()
	wanted := slices.SortedFunc(maps.Keys(v.wanted), snapshot.Lookup.Compare)
	clear(v.wanted)
	return wanted
}

// ModuleDir returns the directory of the module that a call names. The key is the names of the calls that
// lead to it, such as "app.database".
func (v *View) ModuleDir(key, callerDir, source, versions string) (string, error) {
	dir := LocalDir(callerDir, source)
	if !IsLocal(source) {
		installed, err := v.manifest.Find(key, source, versions)
		if err != nil {
			return "", err
		}
		dir = installed.Dir
	}
	if len(ModuleFiles(v.src, dir)) > 0 {
		return dir, nil
	}
	// The directory is empty or missing, or the source is computed, so that no scan of the text has found it.
	_, err := v.ask(snapshot.Sources, dir, "")
	switch {
	case errors.Is(err, fs.ErrNotExist) && !IsLocal(source):
		return "", fmt.Errorf("the files of module %q are missing; %w", key, ErrNotInstalled)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("module %q: there is no directory %s", key, dir)
	}
	return dir, err
}

// ReadFile returns the content of a file. Its path is absolute, or starts at the root.
func (v *View) ReadFile(name string) ([]byte, error) {
	answer, err := v.ask(snapshot.Content, name, "")
	if err != nil {
		return nil, err
	}
	file, _ := v.src.File(snapshot.ContentPath(answer.Hash))
	return file.Data, nil
}

// Checksum returns the digest of a file by "md5", "sha1", "sha256" or "sha512". The snapshot does not hold the file.
func (v *View) Checksum(name, algorithm string) ([]byte, error) {
	answer, err := v.ask(snapshot.Checksum, name, algorithm)
	if err != nil {
		return nil, err
	}
	return hex.DecodeString(answer.Hash)
}

// Exists reports whether there is such a file. A directory is an error.
func (v *View) Exists(name string) (bool, error) {
	_, err := v.ask(snapshot.Presence, name, "")
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Glob returns the regular files that match a pattern, by their paths from dir.
func (v *View) Glob(dir, pattern string) ([]string, error) {
	answer, err := v.ask(snapshot.Listing, dir, pattern)
	return answer.Names, err
}

func (v *View) ask(kind snapshot.LookupKind, name, pattern string) (snapshot.Answer, error) {
	lookup := snapshot.Lookup{Kind: kind, Path: path.Clean(filepath.ToSlash(name)), Pattern: pattern}
	answer, ok := v.answers[lookup]
	switch {
	case !ok:
		v.mu.Lock()
		defer v.mu.Unlock()
		v.wanted[lookup] = true
		return answer, errNotFetched
	case answer.Missing:
		return answer, fs.ErrNotExist
	case answer.Problem != "":
		return answer, errors.New(answer.Problem)
	}
	return answer, nil
}
