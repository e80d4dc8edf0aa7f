package kv

import (
	"context"
	"errors"
	"strings"
	"time"
)

// The failures that callers tell apart.
var (
	ErrMissing = errors.New("there is no state")
	ErrDamaged = errors.New("the state is damaged")
)

// DB is a store. It is safe for concurrent use.
type DB interface {
	// View runs read against one consistent version. It may run read more than once.
	View(ctx context.Context, read func(Reader) error) error
	// Update runs change while no other Update runs, and makes the writes it returns
	// durable, all or none. They are sorted by key, without repeats, and a nil value deletes.
	// It may run change more than once, but commits it at most once.
	Update(ctx context.Context, change func(Reader) ([]Pair, error)) error
	// String says where the data is, without any password.
	String() string
	Close() error
}

// Backend is a DB that can also be rid of what it once held.
type Backend interface {
	DB
	// Replace is Update, except that the pairs it is given are all that the store holds afterwards.
	Replace(ctx context.Context, change func(Reader) ([]Pair, error)) error
	// Purge removes what the backend's files still hold from before a Replace.
	Purge(ctx context.Context) error
}

// Reader reads within a transaction. The bytes it returns outlive it and must not be changed.
type Reader interface {
	// Get returns a value for each key, nil where there is none.
	Get(keys ...string) ([][]byte, error)
	Scan(Range) ([]Pair, error)
	// Now is the backend's clock when the transaction began.
	Now() time.Time
}

// Pair is a key of at most 2,000 bytes with its value.
type Pair struct {
	Key   string
	Value []byte
}

// Range selects keys in byte order.
type Range struct {
	Prefix string
	// After, if set, is a key with the prefix; the scan starts just beyond it.
	After   string
	Reverse bool
	// Limit is the most pairs to return; zero means all.
	Limit int
}

// Bounds returns the range as the keys from low up to, but without, high.
// No key holds the byte 0xff, because keys are UTF-8.
func (r Range) Bounds() (low, high string) {
	low = r.Prefix
	high = r.Prefix + "\xff"
	switch {
	case r.After == "":
	case r.Reverse:
		high = r.After
	default:
		low = r.After + "\x00"
	}
	return low, high
}

func (r Range) compare(a, b Pair) int {
	if r.Reverse {
		a, b = b, a
	}
	return strings.Compare(a.Key, b.Key)
}

// Each visits the whole range in growing pages, until visit returns false or an error.
func Each(reader Reader, r Range, visit func(Pair) (bool, error)) error {
	const firstPage, largestPage = 64, 16384
	for r.Limit = firstPage; ; r.Limit = min(8*r.Limit, largestPage) {
		page, err := reader.Scan(r)
		if err != nil {
			return err
		}
		for _, pair := range page {
			if more, err := visit(pair); !more || err != nil {
				return err
			}
		}
		if len(page) < r.Limit {
			return nil
		}
		r.After = page[len(page)-1].Key
	}
}
