package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"go.etcd.io/bbolt"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

type reader struct {
	bucket *bbolt.Bucket
	now    time.Time
}

func (r *reader) Now() time.Time { return r.now }

func (r *reader) Get(keys ...string) ([][]byte, error) {
	values := make([][]byte, len(keys))
	return values, guard(func() (err error) {
		for i, name := range keys {
			key := []byte(name)
			if sealed := r.bucket.Get(key); sealed != nil {
				values[i], err = unseal(key, sealed)
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r *reader) Scan(span kv.Range) (pairs []kv.Pair, err error) {
	low, high := span.Bounds()
	err = guard(func() error {
		cursor := r.bucket.Cursor()
		next := cursor.Next
		key, sealed := cursor.Seek([]byte(low))
		if span.Reverse {
			next = cursor.Prev
			key, sealed = seekBefore(cursor, high)
		}
		for ; key != nil && (span.Limit == 0 || len(pairs) < span.Limit); key, sealed = next() {
			if string(key) < low || string(key) >= high {
				// A damaged key must not pass for the end of the range.
				return verify(key, sealed)
			}
			value, err := unseal(key, sealed)
			if err != nil {
				return err
			}
			pairs = append(pairs, kv.Pair{Key: string(key), Value: value})
		}
		return nil
	})
	return pairs, err
}

func seekBefore(cursor *bbolt.Cursor, high string) (key, value []byte) {
	key, _ = cursor.Seek([]byte(high))
	if key == nil {
		return cursor.Last()
	}
	return cursor.Prev()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func seal(key, value []byte) []byte {
	sealed := make([]byte, 0, crc32.Size+len(value))
	return append(binary.BigEndian.AppendUint32(sealed, checksum(key, value)), value...)
}

func verify(key, sealed []byte) error {
	if len(sealed) < crc32.Size || binary.BigEndian.Uint32(sealed) != checksum(key, sealed[crc32.Size:]) {
		return fmt.Errorf("%w: an entry of %s fails its checksum", kv.ErrDamaged, fileName)
	}
	return nil
}

// unseal returns a copy, since bbolt's bytes go away with the transaction.
func unseal(key, sealed []byte) ([]byte, error) {
	if err := verify(key, sealed); err != nil {
		return nil, err
	}
	return bytes.Clone(sealed[crc32.Size:]), nil
}
