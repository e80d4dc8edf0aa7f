package state

import (
	"encoding/json"
	"time"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

// Tx is the state as one function of View or Update sees it. It is valid only
// within that function, and what it writes in a View is dropped.
type Tx struct {
	batch *batch
	kv    *kv.Buffer
	// changes holds what this function did to records and outputs.
	changes changes

	snapshot *Snapshot
	holders  *[]holder // Nil until read, and after a change.
}

// Now returns the time of the transaction; on PostgreSQL it is the database's.
func (tx *Tx) Now() time.Time { return tx.kv.Now() }

// batch is one transaction of the backend, which the functions of a group share.
type batch struct {
	store  *Store
	reader *countingReader
	buffer *kv.Buffer
	// head is the feed's when the transaction began, and earlier a snapshot from before that, or nil.
	head    feedHead
	earlier *Snapshot
	// changes holds what the functions that succeeded so far did.
	changes changes
}

func (s *Store) newBatch(r kv.Reader, earlier *Snapshot, keys []string) (*batch, error) {
	const beginAndEnd = 2
	s.calls.Add(beginAndEnd)
	b := &batch{store: s, reader: &countingReader{Reader: r, store: s}, earlier: earlier}
	b.buffer = kv.NewBuffer(b.reader)
	if _, err := b.buffer.Get(append(keys, metaKey, headKey, transcriptHeadKey)...); err != nil {
		return nil, err
	}
	current, err := loadMeta(b.buffer, s.Location())
	if err != nil {
		return nil, err
	}
	if current.Estate != s.meta.Estate {
		return nil, replaced(s.Location())
	}
	b.head, _, err = load[feedHead](b.newTx(), headKey)
	return b, err
}

func (b *batch) newTx() *Tx { return &Tx{batch: b, kv: b.buffer} }

// countingReader counts reads and explains their errors. It remembers a failure,
// so that a function that ignores one cannot get half of its work committed.
type countingReader struct {
	kv.Reader
	store   *Store
	failure error
}

func (r *countingReader) Get(keys ...string) ([][]byte, error) {
	values, err := r.Reader.Get(keys...)
	return values, r.note(len(keys), err)
}

func (r *countingReader) Scan(span kv.Range) ([]kv.Pair, error) {
	pairs, err := r.Reader.Scan(span)
	return pairs, r.note(len(pairs), err)
}

func (r *countingReader) note(keys int, err error) error {
	r.store.calls.Add(1)
	r.store.keysRead.Add(int64(keys))
	if err != nil {
		r.failure = r.store.explain(err)
	}
	return r.failure
}

func (tx *Tx) get(key string) ([]byte, error) {
	values, err := tx.kv.Get(key)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}

func (tx *Tx) put(key string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		tx.kv.Put(key, data)
	}
	return err
}

func (tx *Tx) damaged(key string) error { return tx.batch.store.explain(damaged(key)) }

func decode[T any](tx *Tx, pair kv.Pair) (value T, err error) {
	if json.Unmarshal(pair.Value, &value) != nil {
		return value, tx.damaged(pair.Key)
	}
	return value, nil
}

// load returns the zero value for a key that is not there.
func load[T any](tx *Tx, key string) (value T, found bool, err error) {
	data, err := tx.get(key)
	if err != nil || data == nil {
		return value, false, err
	}
	value, err = decode[T](tx, kv.Pair{Key: key, Value: data})
	return value, err == nil, err
}

func loadAll[T any](tx *Tx, prefix string) ([]T, error) {
	pairs, err := tx.kv.Scan(kv.Range{Prefix: prefix})
	if err != nil {
		return nil, err
	}
	all := make([]T, len(pairs))
	for i, pair := range pairs {
		all[i], err = decode[T](tx, pair)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
