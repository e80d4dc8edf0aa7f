package kv_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/state/crypt"
	"github.com/plangate/plangate/engine/internal/state/kv"
	"github.com/plangate/plangate/engine/internal/state/kv/bolt"
	"github.com/plangate/plangate/engine/internal/state/kv/postgres"
	"github.com/plangate/plangate/engine/internal/state/kv/sealed"
)

// place opens one location, as often as a test likes.
type place func(create bool) (kv.DB, error)

var suite = map[string]func(t *testing.T, newPlace func() place){
	"a missing store is created only on request": testCreation,
	"reads agree with a map":                     testAgainstModel,
	"a failed update writes nothing":             testFailedUpdate,
	"writers take turns and readers see wholes":  testIsolation,
	"places do not share keys":                   testSeparation,
	"a waiting writer can give up":               testCancellation,
	"large values, long keys and many pages":     testSizes,
}

func TestBoltConforms(t *testing.T) {
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			test(t, func() place {
				dir := t.TempDir() + "/state"
				return func(create bool) (kv.DB, error) { return bolt.Open(t.Context(), dir, create, nil) }
			})
		})
	}
}

func TestPostgresConforms(t *testing.T) {
	server, estates := enginetest.Postgres(t), 0
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			test(t, func() place {
				estates++
				url := server.URL + "&estate=e" + strconv.Itoa(estates)
				return func(create bool) (kv.DB, error) { return postgres.Open(t.Context(), url, create, nil) }
			})
		})
	}
}

// layout has a group of each kind among the keys that the suite uses.
var layout = sealed.Layout{Header: "header", Ordered: []string{"b/"}, Nested: []string{"a/"}}

func TestAnEncryptedStoreConforms(t *testing.T) {
	key := enginetest.NewAgeKey(t)
	for name, test := range suite {
		t.Run(name, func(t *testing.T) {
			test(t, func() place {
				dir := t.TempDir() + "/state"
				var encrypt sync.Once
				return func(create bool) (kv.DB, error) {
					backend, err := bolt.Open(t.Context(), dir, create, nil)
					if err != nil {
						return nil, err
					}
					db := sealed.New(backend, layout, crypt.NewIdentity(key.File))
					encrypt.Do(func() {
						err = db.Rewrite(t.Context(), crypt.Recipients{key.Public}, func(kv.Reader) ([]kv.Pair, error) {
							return []kv.Pair{{Key: layout.Header, Value: []byte("{}")}}, nil
						})
					})
					return db, err
				}
			})
		})
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p place) open(t *testing.T) kv.DB {
	t.Helper()
	db, err := p(true)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func update(ctx context.Context, db kv.DB, change func(*kv.Buffer) error) error {
	return db.Update(ctx, func(r kv.Reader) ([]kv.Pair, error) {
		buffer := kv.NewBuffer(r)
		err := change(buffer)
		return buffer.Writes(), err
	})
}

func put(t *testing.T, db kv.DB, key, value string) {
	t.Helper()
	check(t, update(t.Context(), db, func(b *kv.Buffer) error { b.Put(key, []byte(value)); return nil }))
}

func get(t *testing.T, db kv.DB, key string) []byte {
	t.Helper()
	var values [][]byte
	check(t, db.View(t.Context(), func(r kv.Reader) (err error) {
		values, err = r.Get(key)
		return err
	}))
	return values[0]
}

func testCreation(t *testing.T, newPlace func() place) {
	p := newPlace()
	if _, err := p(false); !errors.Is(err, kv.ErrMissing) {
		t.Fatalf("opening nothing: %v", err)
	}
	var creators sync.WaitGroup
	for i := range 4 {
		creators.Go(func() { put(t, p.open(t), strconv.Itoa(i), "kept") })
	}
	creators.Wait()
	db, err := p(false)
	check(t, err)
	defer db.Close()
	for i := range 4 {
		if got := get(t, db, strconv.Itoa(i)); string(got) != "kept" {
			t.Errorf("the write of creator %d is %q", i, got)
		}
	}
	check(t, db.View(t.Context(), func(r kv.Reader) error {
		if off := time.Since(r.Now()).Abs(); off > time.Hour {
			t.Errorf("the clock is off by %s", off)
		}
		return nil
	}))
}

func testAgainstModel(t *testing.T, newPlace func() place) {
	db, model, random := newPlace().open(t), map[string]string{}, rand.New(rand.NewPCG(1, 2))
	put(t, db, layout.Header, "{}")
	model[layout.Header] = "{}"
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	prefix := func() string { return pick("", "a/", "a/é", "a/n/", "b/", "c/", "c/d/", "\U0010ffff") }
	key := func(prefix string) string { return prefix + pick("x", "x\x00", "X", "y", "y.z", "é", "%", "_") }
	compare := func(r kv.Reader) error {
		span := kv.Range{Prefix: prefix(), Reverse: random.IntN(2) == 0, Limit: random.IntN(5)}
		span.After = pick("", key(span.Prefix))
		return compareWithModel(r, model, span, key(prefix()))
	}
	for range 40 {
		check(t, update(t.Context(), db, func(b *kv.Buffer) error {
			for range 3 {
				before, rollback := maps.Clone(model), b.Savepoint()
				for range 4 {
					if k := key(prefix()); random.IntN(3) == 0 {
						b.Delete(k)
						delete(model, k)
					} else {
						model[k] = pick("", "v", "\x00\xff")
						b.Put(k, []byte(model[k]))
					}
				}
				if random.IntN(3) == 0 {
					rollback()
					model = before
				}
				if err := compare(b); err != nil {
					return err
				}
			}
			return nil
		}))
		check(t, db.View(t.Context(), compare))
	}
}

func compareWithModel(r kv.Reader, model map[string]string, span kv.Range, key string) error {
	keys := slices.Sorted(maps.Keys(model))
	if span.Reverse {
		slices.Reverse(keys)
	}
	var want, got []string
	for _, k := range keys {
		beyond := span.After == "" || span.Reverse && k < span.After || !span.Reverse && k > span.After
		if strings.HasPrefix(k, span.Prefix) && beyond && (span.Limit == 0 || len(want) < span.Limit) {
			want = append(want, k+"="+model[k])
		}
	}
	pairs, err := r.Scan(span)
	for _, pair := range pairs {
		got = append(got, pair.Key+"="+string(pair.Value))
	}
	if err != nil || !slices.Equal(got, want) {
		return errors.Join(err, fmt.Errorf("Scan(%+v) = %q, want %q", span, got, want))
	}
	values, err := r.Get("absent", key, key)
	if err != nil {
		return err
	}
	value, present := model[key]
	if values[0] != nil || (values[1] != nil) != present || string(values[1]) != value || string(values[2]) != value {
		return fmt.Errorf("Get(%q) = %q; want %q, present %v", key, values, value, present)
	}
	return nil
}

func testFailedUpdate(t *testing.T, newPlace func() place) {
	db, refusal := newPlace().open(t), errors.New("refused")
	err := update(t.Context(), db, func(b *kv.Buffer) error { b.Put("k", []byte("v")); return refusal })
	if !errors.Is(err, refusal) || get(t, db, "k") != nil {
		t.Errorf("the update gave %v and left %q", err, get(t, db, "k"))
	}
	put(t, db, "k", "later")
}

func testIsolation(t *testing.T, newPlace func() place) {
	const writers, rounds = 4, 20
	p := newPlace()
	increment := func(b *kv.Buffer) error {
		values, err := b.Get("left")
		if err == nil {
			b.Put("left", append(slices.Clone(values[0]), 1))
			b.Put("right", append(slices.Clone(values[0]), 1))
		}
		return err
	}
	compare := func(r kv.Reader) error {
		left, leftErr := r.Get("left")
		right, err := r.Get("right")
		if err = errors.Join(leftErr, err); err == nil && len(left[0]) != len(right[0]) {
			err = errors.New("a reader saw half of a commit")
		}
		return err
	}
	var all sync.WaitGroup
	for range writers {
		db := p.open(t)
		all.Go(func() {
			for range rounds {
				if err := errors.Join(update(t.Context(), db, increment), db.View(t.Context(), compare)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if n := len(get(t, p.open(t), "left")); n != writers*rounds {
		t.Errorf("%d of %d increments were kept", n, writers*rounds)
	}
}

func testSeparation(t *testing.T, newPlace func() place) {
	one, other := newPlace().open(t), newPlace().open(t)
	check(t, update(t.Context(), one, func(b *kv.Buffer) error {
		b.Put("k", []byte("one"))
		put(t, other, "k", "other") // Nor does one's writer hold up the other's.
		return nil
	}))
	if a, b := get(t, one, "k"), get(t, other, "k"); string(a) != "one" || string(b) != "other" {
		t.Errorf("the places hold %q and %q", a, b)
	}
}

func testCancellation(t *testing.T, newPlace func() place) {
	p := newPlace()
	holder, waiter := p.open(t), p.open(t)
	check(t, update(t.Context(), holder, func(*kv.Buffer) error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		err := update(ctx, waiter, func(*kv.Buffer) error { return errors.New("two writers at once") })
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the waiting writer got %v", err)
		}
		return nil
	}))
	put(t, waiter, "k", "no lock was left behind")
}

func testSizes(t *testing.T, newPlace func() place) {
	const count = 6000
	db, longKey, large := newPlace().open(t), strings.Repeat("k", 2000), strings.Repeat("0123456789", 300_000)
	put(t, db, longKey, large)
	if string(get(t, db, longKey)) != large {
		t.Error("a large value came back changed")
	}
	check(t, update(t.Context(), db, func(b *kv.Buffer) error {
		for i := range count {
			b.Put(fmt.Sprintf("n/%05d", i), nil)
		}
		return nil
	}))
	left := count
	check(t, db.View(t.Context(), func(r kv.Reader) error {
		return kv.Each(r, kv.Range{Prefix: "n/", Reverse: true}, func(pair kv.Pair) (bool, error) {
			left--
			return pair.Key == fmt.Sprintf("n/%05d", left), nil
		})
	}))
	if left != 0 {
		t.Errorf("the walk went wrong at key %d", left)
	}
}
