// Package versions remembers the texts that a server has given out, so that a whole file which is made from one
// can be merged with what others have changed since.
package versions

import (
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Bounds on what is remembered.
const (
	mostBytes    = 64 << 20
	mostVersions = 1 << 14
	mostSent     = 8
)

// Memory holds texts by their hashes, and which of them each connection has.
// Its zero value is ready, and it is safe for concurrent use.
type Memory struct {
	mu     sync.Mutex
	texts  *simplelru.LRU[string, string]  // guarded by mu; by hash
	bytes  int                             // guarded by mu
	copies *simplelru.LRU[Copy, *heldCopy] // guarded by mu
}

// Copy names one connection's copy of one file.
type Copy struct{ Actor, Connection, Path string }

// heldCopy is what a connection knows of a file.
type heldCopy struct {
	// base is the hash of the version that it last read, or is known to have had written.
	base string
	// sent lists the whole texts that it has proposed since, oldest first.
	sent []sentText
}

type sentText struct{ planID, hash string }

func (m *Memory) lock() (unlock func()) {
	m.mu.Lock()
	if m.texts == nil {
		// They fail only for a size below one.
		m.texts, _ = simplelru.NewLRU(mostVersions, func(_, text string) { m.bytes -= len(text) })
		m.copies, _ = simplelru.NewLRU[Copy, *heldCopy](mostVersions, nil)
	}
	return m.mu.Unlock
}

func (m *Memory) add(hash, text string) {
	if _, known := m.texts.Get(hash); known {
		return
	}
	m.texts.Add(hash, text)
	m.bytes += len(text)
	for m.bytes > mostBytes {
		m.texts.RemoveOldest()
	}
}

// Keep notes a text whose hash a caller has seen, and may give as a base.
func (m *Memory) Keep(hash, text string) {
	defer m.lock()()
	m.add(hash, text)
}

// ByHash returns a version, with its text if that is still remembered.
func (m *Memory) ByHash(hash string) *snapshot.Version {
	defer m.lock()()
	version := &snapshot.Version{Hash: hash}
	if text, known := m.texts.Get(hash); known {
		version.Text = &text
	}
	return version
}

// NoteRead makes a text the base of the connection's next whole text for that file.
func (m *Memory) NoteRead(of Copy, hash, text string) {
	defer m.lock()()
	m.add(hash, text)
	m.copies.Add(of, &heldCopy{base: hash})
}

// NoteSent makes a whole text the connection's base once its plan has been applied. A nil text removes the file.
// A caller who goes on from its own text, without reading it back, then has no conflict with itself.
func (m *Memory) NoteSent(of Copy, planID string, text *string) {
	defer m.lock()()
	held, wasRead := m.copies.Get(of)
	if !wasRead {
		return
	}
	sent := sentText{planID: planID}
	if text != nil {
		sent.hash = snapshot.Hash([]byte(*text))
		m.add(sent.hash, *text)
	}
	held.sent = append(held.sent, sent)
	if len(held.sent) > mostSent {
		held.sent = slices.Delete(held.sent, 0, 1)
	}
}

// Base returns the version that the connection last read, or last had written. It is nil if it has never read one.
func (m *Memory) Base(of Copy, isApplied func(planID string) (bool, error)) (*snapshot.Version, error) {
	held, wasRead := m.copyOf(of)
	if !wasRead {
		return nil, nil
	}
	for _, sent := range slices.Backward(held.sent) {
		applied, err := isApplied(sent.planID)
		if err != nil {
			return nil, err
		}
		if applied {
			m.noteApplied(of, sent)
			return m.ByHash(sent.hash), nil
		}
	}
	return m.ByHash(held.base), nil
}

func (m *Memory) copyOf(of Copy) (_ heldCopy, wasRead bool) {
	defer m.lock()()
	held, wasRead := m.copies.Get(of)
	if !wasRead {
		return heldCopy{}, false
	}
	return heldCopy{base: held.base, sent: slices.Clone(held.sent)}, true
}

// noteApplied makes a text the base, so that later plans which are never applied cannot push it out of the list.
func (m *Memory) noteApplied(of Copy, applied sentText) {
	defer m.lock()()
	held, wasRead := m.copies.Get(of)
	if !wasRead {
		return
	}
	if at := slices.Index(held.sent, applied); at >= 0 {
		held.base = applied.hash
		held.sent = slices.Delete(held.sent, 0, at+1)
	}
}
