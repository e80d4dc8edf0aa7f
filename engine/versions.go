package engine

import (
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Bounds on what a server remembers of the files that its callers have read.
const (
	mostVersionBytes = 64 << 20
	mostVersions     = 1 << 14
	mostSent         = 8
)

// versions remembers the texts that source has given out, so that a whole file which is made from one can be merged
// with what others have changed since. Its zero value is ready.
type versions struct {
	mu     sync.Mutex
	texts  *simplelru.LRU[string, string]     // guarded by mu; by hash
	bytes  int                                // guarded by mu
	copies *simplelru.LRU[copyKey, *heldCopy] // guarded by mu
}

// copyKey names one connection's copy of one file.
type copyKey struct{ actor, connection, path string }

// heldCopy is what a connection knows of a file.
type heldCopy struct {
	// read is the hash of the version that it last read.
	read string
	// sent lists the whole texts that it has proposed since, oldest first.
	sent []sentText
}

type sentText struct{ planID, hash string }

func (v *versions) lock() (unlock func()) {
	v.mu.Lock()
	if v.texts == nil {
		// They fail only for a size below one.
		v.texts, _ = simplelru.NewLRU(mostVersions, func(_, text string) { v.bytes -= len(text) })
		v.copies, _ = simplelru.NewLRU[copyKey, *heldCopy](mostVersions, nil)
	}
	return v.mu.Unlock
}

func (v *versions) add(hash, text string) {
	if _, known := v.texts.Get(hash); known {
		return
	}
	v.texts.Add(hash, text)
	v.bytes += len(text)
	for v.bytes > mostVersionBytes {
		v.texts.RemoveOldest()
	}
}

// keep notes files whose hashes a caller has seen, and may give as a base.
func (v *versions) keep(files []SourceFile) {
	defer v.lock()()
	for _, file := range files {
		v.add(file.Hash, file.Text)
	}
}

// noteRead makes a file the base of the caller's next whole text for it.
func (v *versions) noteRead(caller Caller, file SourceFile) {
	defer v.lock()()
	v.add(file.Hash, file.Text)
	v.copies.Add(copyKey{caller.Actor, caller.Connection, file.Path}, &heldCopy{read: file.Hash})
}

// noteSent makes the whole texts of a plan the caller's bases, once that plan has been applied.
// A caller who goes on from its own text, without reading it back, then has no conflict with itself.
func (v *versions) noteSent(caller Caller, planID string, files map[string]*string) {
	defer v.lock()()
	for path, text := range files {
		held, wasRead := v.copies.Get(copyKey{caller.Actor, caller.Connection, plainPath(path)})
		if !wasRead {
			continue
		}
		sent := sentText{planID: planID}
		if text != nil {
			sent.hash = snapshot.Hash([]byte(*text))
			v.add(sent.hash, *text)
		}
		held.sent = append(held.sent[max(0, len(held.sent)+1-mostSent):], sent)
	}
}

// copyOf returns what the caller's connection knows of a file. It reports false if it has never read it.
func (v *versions) copyOf(caller Caller, path string) (heldCopy, bool) {
	defer v.lock()()
	held, wasRead := v.copies.Get(copyKey{caller.Actor, caller.Connection, path})
	if !wasRead {
		return heldCopy{}, false
	}
	return heldCopy{read: held.read, sent: slices.Clone(held.sent)}, true
}

// byHash returns a version, with its text if that is still remembered.
func (v *versions) byHash(hash string) *snapshot.Version {
	defer v.lock()()
	version := &snapshot.Version{Hash: hash}
	if text, known := v.texts.Get(hash); known {
		version.Text = &text
	}
	return version
}
