package kv

import (
	"slices"
	"time"
)

// Buffer is a Reader that shows its own pending writes, and asks the backend for a key only once.
type Buffer struct {
	base   Reader
	read   map[string][]byte
	writes map[string][]byte
	undo   []overwritten
}

type overwritten struct {
	Pair
	pending bool
}

// NewBuffer returns a Buffer with no writes.
func NewBuffer(base Reader) *Buffer {
	return &Buffer{base: base, read: map[string][]byte{}, writes: map[string][]byte{}}
}

// Now returns the backend's time.
func (b *Buffer) Now() time.Time { return b.base.Now() }

// Get returns a value for each key, in at most one call to the backend.
func (b *Buffer) Get(keys ...string) ([][]byte, error) {
	var unknown []string
	for _, key := range keys {
		if _, ok := b.known(key); !ok {
			unknown = append(unknown, key)
		}
	}
	if len(unknown) > 0 {
		fetched, err := b.base.Get(unknown...)
		if err != nil {
			return nil, err
		}
		for i, key := range unknown {
			b.read[key] = fetched[i]
		}
	}
	values := make([][]byte, len(keys))
	for i, key := range keys {
		values[i], _ = b.known(key)
	}
	return values, nil
}

func (b *Buffer) known(key string) ([]byte, bool) {
	if value, ok := b.writes[key]; ok {
		return value, true
	}
	value, ok := b.read[key]
	return value, ok
}

// Scan merges the backend's pairs with the pending writes.
func (b *Buffer) Scan(r Range) ([]Pair, error) {
	low, high := r.Bounds()
	var pending []Pair
	wider := r
	for key, value := range b.writes {
		switch {
		case key < low || key >= high:
		case value != nil:
			pending = append(pending, Pair{key, value})
		case r.Limit > 0:
			wider.Limit++ // This delete may hide one of the backend's pairs.
		}
	}
	pairs, err := b.base.Scan(wider)
	if err != nil || len(b.writes) == 0 {
		return pairs, err
	}
	pairs = slices.DeleteFunc(pairs, func(pair Pair) bool {
		_, written := b.writes[pair.Key]
		return written
	})
	pairs = append(pairs, pending...)
	slices.SortFunc(pairs, r.compare)
	if r.Limit > 0 && len(pairs) > r.Limit {
		pairs = pairs[:r.Limit]
	}
	return pairs, nil
}

// Put stores a value, which may be empty.
func (b *Buffer) Put(key string, value []byte) {
	if value == nil {
		value = []byte{}
	}
	b.set(key, value)
}

// Delete removes a key, if it is there.
func (b *Buffer) Delete(key string) { b.set(key, nil) }

// Write adds writes in the form that DB.Update takes.
func (b *Buffer) Write(writes []Pair) {
	for _, pair := range writes {
		b.set(pair.Key, pair.Value)
	}
}

func (b *Buffer) set(key string, value []byte) {
	old, pending := b.writes[key]
	b.undo = append(b.undo, overwritten{Pair{key, old}, pending})
	b.writes[key] = value
}

// Savepoint returns a function that takes back every write made from now on.
func (b *Buffer) Savepoint() (rollback func()) {
	mark := len(b.undo)
	return func() {
		for _, old := range slices.Backward(b.undo[mark:]) {
			if old.pending {
				b.writes[old.Key] = old.Value
			} else {
				delete(b.writes, old.Key)
			}
		}
		b.undo = b.undo[:mark]
	}
}

// Writes returns the pending writes in the form that DB.Update takes.
func (b *Buffer) Writes() []Pair {
	pairs := make([]Pair, 0, len(b.writes))
	for key, value := range b.writes {
		pairs = append(pairs, Pair{key, value})
	}
	slices.SortFunc(pairs, Range{}.compare)
	return pairs
}
