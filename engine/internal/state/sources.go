package state

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"path"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// filesPerList is the mean length of a list. A list ends where a path's hash says so,
// so an edit rewrites one file and one list however many files there are.
const filesPerList = 32

// sourceIndex names the blobs that list a plan's files.
type sourceIndex struct {
	Dir   string   `json:"dir"`
	Lists []string `json:"lists"`
}

type fileRef struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// blob names the file's data. Hash covers the bytes on disk, which are cleaned only for some extensions.
func (f fileRef) blob() string { return named("", f.Hash+path.Ext(f.Path)) }

func (tx *Tx) putSource(planID string, src *snapshot.Snapshot) error {
	if src == nil {
		return nil
	}
	index := sourceIndex{Dir: src.Dir}
	lists := map[string][]byte{}
	members := map[string][]snapshot.File{}
	for _, files := range splitFiles(src.Files) {
		refs := make([]fileRef, len(files))
		for i, file := range files {
			refs[i] = fileRef{file.Path, file.Hash}
		}
		list, err := json.Marshal(refs)
		if err != nil {
			return err
		}
		name := hashOf(list)
		index.Lists = append(index.Lists, name)
		lists[name] = list
		members[name] = files
	}
	added, err := tx.putBlobs(lists)
	if err != nil {
		return err
	}
	contents := map[string][]byte{}
	for _, name := range added { // A list that was there already has its files there too.
		for _, file := range members[name] {
			contents[fileRef{file.Path, file.Hash}.blob()] = file.Data
		}
	}
	if _, err := tx.putBlobs(contents); err != nil {
		return err
	}
	return tx.put(named(planSourcePrefix, planID), index)
}

func splitFiles(files []snapshot.File) (lists [][]snapshot.File) {
	start := 0
	for i, file := range files {
		if i == len(files)-1 || crc32.ChecksumIEEE([]byte(file.Path))%filesPerList == 0 {
			lists = append(lists, files[start:i+1])
			start = i + 1
		}
	}
	return lists
}

// putBlobs stores the blobs that are not there yet, and returns their names.
func (tx *Tx) putBlobs(blobs map[string][]byte) (added []string, err error) {
	var keys []string
	for name := range blobs {
		keys = append(keys, haveBlobPrefix+name)
	}
	present, err := tx.kv.Get(keys...)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		if present[i] == nil {
			name := strings.TrimPrefix(key, haveBlobPrefix)
			tx.kv.Put(key, nil)
			tx.kv.Put(blobPrefix+name, blobs[name])
			added = append(added, name)
		}
	}
	return added, nil
}

func (tx *Tx) getBlobs(names []string) ([]kv.Pair, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = blobPrefix + name
	}
	values, err := tx.kv.Get(keys...)
	if err != nil {
		return nil, err
	}
	blobs := make([]kv.Pair, len(keys))
	for i, key := range keys {
		if values[i] == nil {
			return nil, tx.damaged(key)
		}
		blobs[i] = kv.Pair{Key: key, Value: values[i]}
	}
	return blobs, nil
}

func (tx *Tx) listedFiles(lists []string) (files []fileRef, err error) {
	blobs, err := tx.getBlobs(lists)
	if err != nil {
		return nil, err
	}
	for _, blob := range blobs {
		refs, err := decode[[]fileRef](tx, blob)
		if err != nil {
			return nil, err
		}
		files = append(files, refs...)
	}
	return files, nil
}

// PlanSource returns the source that a plan was made from. Files that one of
// the snapshots at hand holds unchanged are taken from there and not read.
func (tx *Tx) PlanSource(id string, atHand ...*snapshot.Snapshot) (*snapshot.Snapshot, error) {
	index, found, err := load[sourceIndex](tx, named(planSourcePrefix, id))
	if !found {
		return nil, cmp.Or(err, noPlan(id))
	}
	refs, err := tx.listedFiles(index.Lists)
	if err != nil {
		return nil, err
	}
	files := make([]snapshot.File, len(refs))
	var names []string
	var places []int
	for i, ref := range refs {
		files[i], found = findFile(atHand, ref)
		if !found {
			names = append(names, ref.blob())
			places = append(places, i)
		}
	}
	blobs, err := tx.getBlobs(names)
	if err != nil {
		return nil, err
	}
	for n, i := range places {
		files[i] = snapshot.File{Path: refs[i].Path, Hash: refs[i].Hash, Data: blobs[n].Value}
	}
	return snapshot.New(index.Dir, files), nil
}

func findFile(snapshots []*snapshot.Snapshot, ref fileRef) (snapshot.File, bool) {
	for _, src := range snapshots {
		if src == nil {
			continue
		}
		if file, ok := src.File(ref.Path); ok && file.Hash == ref.Hash {
			return file, true
		}
	}
	return snapshot.File{}, false
}

// sweepSources deletes the blobs that no stored plan needs.
func (tx *Tx) sweepSources() error {
	indexes, err := loadAll[sourceIndex](tx, planSourcePrefix)
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	var lists []string
	for _, index := range indexes {
		for _, list := range index.Lists {
			if !needed[list] {
				needed[list] = true
				lists = append(lists, list)
			}
		}
	}
	files, err := tx.listedFiles(lists)
	if err != nil {
		return err
	}
	for _, file := range files {
		needed[file.blob()] = true
	}
	stored, err := tx.kv.Scan(kv.Range{Prefix: haveBlobPrefix})
	for _, pair := range stored {
		if name := strings.TrimPrefix(pair.Key, haveBlobPrefix); !needed[name] {
			tx.kv.Delete(pair.Key)
			tx.kv.Delete(blobPrefix + name)
		}
	}
	return err
}
