package sealed

import (
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

// reader is one transaction. Its first read tells it whether the store is encrypted.
type reader struct {
	kv.Reader
	db *DB
	// earlier is what db.latest was before the transaction began.
	earlier *unlocked

	sawHeader bool
	unlocked  *unlocked
	// groups holds the groups that were read whole, decrypted and sorted.
	groups map[string][]kv.Pair
}

func (r *reader) needHeader() error {
	if r.sawHeader {
		return nil
	}
	values, err := r.Reader.Get(r.db.layout.Header)
	if err != nil {
		return err
	}
	return r.useHeader(values[0])
}

func (r *reader) useHeader(stored []byte) (err error) {
	r.unlocked, err = r.db.unlock(stored)
	if err != nil {
		return err
	}
	r.sawHeader = true
	// A slow reader of an old version must not undo what a later transaction has learned.
	r.db.latest.CompareAndSwap(r.earlier, r.unlocked)
	return nil
}

func (r *reader) Get(keys ...string) ([][]byte, error) {
	if r.sawHeader {
		return r.getUnder(r.unlocked, keys)
	}
	// The store is nearly always as it was, so the header comes along with the first keys and costs no round trip.
	guess := r.earlier
	names := storedKeys(guess, keys)
	values, err := r.Reader.Get(append(names, r.db.layout.Header)...)
	if err != nil {
		return nil, err
	}
	if err := r.useHeader(values[len(keys)]); err != nil {
		return nil, err
	}
	if r.unlocked != guess {
		return r.getUnder(r.unlocked, keys)
	}
	return r.openValues(names, values[:len(keys)])
}

func (r *reader) getUnder(u *unlocked, keys []string) ([][]byte, error) {
	if u == nil {
		return r.Reader.Get(keys...)
	}
	names := storedKeys(u, keys)
	values, err := r.Reader.Get(names...)
	if err != nil {
		return nil, err
	}
	return r.openValues(names, values)
}

func storedKeys(u *unlocked, keys []string) []string {
	names := slices.Clone(keys)
	if u != nil {
		for i, key := range keys {
			names[i] = u.storedKey(key)
		}
	}
	return names
}

func (r *reader) openValues(names []string, values [][]byte) ([][]byte, error) {
	if r.unlocked == nil {
		return values, nil
	}
	for i, value := range values {
		if value == nil {
			continue
		}
		pair, err := r.open(kv.Pair{Key: names[i], Value: value})
		if err != nil {
			return nil, err
		}
		values[i] = pair.Value
	}
	return values, nil
}

func (r *reader) open(stored kv.Pair) (kv.Pair, error) {
	if stored.Key == r.db.layout.Header {
		return kv.Pair{Key: stored.Key, Value: r.unlocked.header}, nil
	}
	return r.unlocked.open(stored)
}

func (r *reader) Scan(span kv.Range) ([]kv.Pair, error) {
	if err := r.needHeader(); err != nil {
		return nil, err
	}
	if r.unlocked == nil {
		return r.Reader.Scan(span)
	}
	if r.db.layout.isOrdered(span.Prefix) {
		return r.scanStored(span)
	}
	group, err := r.group(r.db.layout.visible(span.Prefix))
	if err != nil {
		return nil, err
	}
	return within(group, span), nil
}

func (r *reader) scanStored(span kv.Range) ([]kv.Pair, error) {
	pairs, err := r.Reader.Scan(span)
	if err != nil {
		return nil, err
	}
	for i, stored := range pairs {
		pairs[i], err = r.open(stored)
		if err != nil {
			return nil, err
		}
	}
	return pairs, nil
}

// group returns all the entries whose stored keys have a prefix. Hidden names are stored in no useful order.
func (r *reader) group(prefix string) ([]kv.Pair, error) {
	if pairs, ok := r.groups[prefix]; ok {
		return pairs, nil
	}
	pairs, err := r.scanStored(kv.Range{Prefix: prefix})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pairs, byKey)
	if r.groups == nil {
		r.groups = map[string][]kv.Pair{}
	}
	r.groups[prefix] = pairs
	return pairs, nil
}

// within returns a copy of the sorted pairs that a range selects.
func within(sorted []kv.Pair, span kv.Range) []kv.Pair {
	position := func(key string) int {
		at, _ := slices.BinarySearchFunc(sorted, key, func(pair kv.Pair, key string) int {
			return strings.Compare(pair.Key, key)
		})
		return at
	}
	low, high := span.Bounds()
	start := position(low)
	end := max(start, position(high))
	switch {
	case span.Limit == 0:
	case span.Reverse:
		start = max(start, end-span.Limit)
	default:
		end = min(end, start+span.Limit)
	}
	selected := slices.Clone(sorted[start:end])
	if span.Reverse {
		slices.Reverse(selected)
	}
	return selected
}
