package source

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// These bound what a snapshot takes in on demand, since every stored plan keeps it.
const (
	maxLookups     = 100_000
	maxContentSize = 256 << 20
)

var checksums = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New,
}

// Extend returns a snapshot that also answers the lookups. The edits are those that src was proposed with.
// A file that cannot be read is an answer too: it is a mistake only if the evaluation uses it.
func (r *Reader) Extend(
	src *snapshot.Snapshot, edits []snapshot.Edit, lookups []snapshot.Lookup,
) (*snapshot.Snapshot, error) {
	layout, open := r.layout.(OpenLayout)
	if !open || len(lookups) == 0 {
		return src, nil
	}
	t := r.treeHolding(src, edits)
	answers := src.Answers()
	answered := map[snapshot.Lookup]bool{}
	for _, answer := range answers {
		answered[answer.Lookup] = true
	}
	room := maxContentSize
	for _, lookup := range lookups {
		if answered[lookup] {
			continue
		}
		answered[lookup] = true
		found, err := r.answer(layout, t, lookup)
		if err != nil {
			return nil, err
		}
		answers = append(answers, found.Answer)
		room -= len(found.content)
		if room < 0 || len(answers) > maxLookups {
			return nil, fault.New(fault.LimitExceeded, "Give a resource a large file's path and hash, not its content.",
				"functions read more than %d files or %d MiB", maxLookups, maxContentSize>>20)
		}
		if lookup.Kind == snapshot.Content && found.Hash != "" {
			name := snapshot.ContentPath(found.Hash)
			t.kept[name] = snapshot.File{Path: name, Hash: found.Hash, Data: found.content}
		}
	}
	t.kept[snapshot.AnswersPath] = snapshot.AnswersFile(answers)
	return snapshot.New(src.Dir, t.files()), nil
}

// treeHolding returns a tree that has kept the files of a snapshot.
func (r *Reader) treeHolding(src *snapshot.Snapshot, edits []snapshot.Edit) *Tree {
	r.mu.Lock()
	t := r.newTree()
	r.mu.Unlock()
	for _, file := range src.Files {
		t.kept[file.Path] = file
	}
	t.overlay = map[string]*Entry{}
	for _, edit := range edits {
		if edit.Text == nil {
			t.overlay[edit.Path] = nil
		} else {
			t.overlay[edit.Path] = t.NewEntry(edit.Path, []byte(*edit.Text))
		}
	}
	return t
}

// found is an answer, with the content that goes with it.
type found struct {
	snapshot.Answer
	content []byte
}

func (r *Reader) answer(layout OpenLayout, t *Tree, lookup snapshot.Lookup) (found, error) {
	result := found{Answer: snapshot.Answer{Lookup: lookup}}
	location := realpath.Of(t.onDisk(lookup.Path))
	if proposed, isProposed := t.proposedAt(location); isProposed {
		return answerProposed(lookup, proposed), nil
	}
	info, err := os.Stat(location)
	switch {
	case lookup.Kind == snapshot.Listing && absent(err) && !t.hidden(location):
		result.Names, err = t.withProposed(nil, location, lookup.Pattern), nil
	case t.hidden(location):
		err = errors.New("it belongs to a state, a policy or version control")
	case absent(err):
		result.Missing = true
		return result, nil
	case err != nil:
	case lookup.Kind == snapshot.Sources && !info.IsDir():
		result.Missing = true
	case lookup.Kind == snapshot.Sources:
		return result, layout.CollectDir(t, lookup.Path)
	case lookup.Kind == snapshot.Listing:
		result.Names, err = t.list(location, lookup.Pattern)
		result.Names = t.withProposed(result.Names, location, lookup.Pattern)
	case info.IsDir():
		err = errors.New("it is a directory")
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case lookup.Kind != snapshot.Presence:
		result, err = r.lookedUp.read(lookup, location, info)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err // The path may hold a secret.
	}
	if err != nil {
		return found{Answer: snapshot.Answer{Lookup: lookup, Problem: "the path cannot be read: " + err.Error()}}, nil
	}
	return result, nil
}

// readFile answers a lookup of a regular file's content or checksum.
func readFile(lookup snapshot.Lookup, location string) (found, error) {
	result := found{Answer: snapshot.Answer{Lookup: lookup}}
	file, err := os.Open(location)
	if err != nil {
		return result, err
	}
	defer file.Close()
	if newSum, ok := checksums[lookup.Pattern]; ok {
		sum := newSum()
		_, err := io.Copy(sum, file)
		result.Hash = hex.EncodeToString(sum.Sum(nil))
		return result, err
	}
	result.content, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(result.content) > maxFileSize {
		return result, fmt.Errorf("it is larger than %d MiB; give a resource its path and its hash", maxFileSize>>20)
	}
	result.Hash = snapshot.Hash(result.content)
	return result, err
}
